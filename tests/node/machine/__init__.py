"""A one-node cluster with a real kubelet and container runtime, in namespaces and cgroups of its own. It needs root."""
