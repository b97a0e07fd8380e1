"""The check of a running cloud: one Job that tries each part, and follows a port into OVN."""
