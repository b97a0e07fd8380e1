"""The Neutron pipeline, with a file per step."""
