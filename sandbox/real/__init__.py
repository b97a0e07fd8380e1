"""A sandbox whose pods really run, next to real MariaDB, OVN, Keystone and memcached."""
