"""Real Kubernetes control planes on loopback, with stand-ins for the kubelet and the neighbouring operators."""

from sandbox.cluster import Sandbox

__all__ = ["Sandbox"]
