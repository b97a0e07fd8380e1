"""Neutron's own options: which exist, which the operator owns, and how a spec sets them."""
