"""The one Kubernetes client. Objects are plain JSON."""
