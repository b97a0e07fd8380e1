"""Annotations that more than one module reads. Their names are stored data."""

RESTART = "neutron.c5c3.io/restart"
"""On a resource: each new value restarts its pods. The pod templates repeat it."""
POD_SPEC_HASH = "cobaltcore.c5c3.io/pod-spec-hash"
"""On a Job: what it was made from."""
ACCEPT = "neutron.c5c3.io/accept"
"""On a resource: a revision to work towards, with any text after a `#`. Each new value is acted on once."""
