"""The real servers that Neutron depends on."""
