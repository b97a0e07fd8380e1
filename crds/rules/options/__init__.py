"""The rules for Neutron's own options in a spec."""
