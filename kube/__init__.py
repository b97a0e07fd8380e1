"""Kubernetes itself: the kinds, reading their objects, and the one client. Objects are plain JSON."""
