"""Stands in for the scheduler and for the kubelet of every node."""
