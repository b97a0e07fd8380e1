"""A cluster with real kubelets and container runtimes, in namespaces and cgroups of its own. It needs root."""
