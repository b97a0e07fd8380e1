"""Keys, queue, watch caches, Lease, cluster registry and servers. Nothing here knows about Neutron."""
