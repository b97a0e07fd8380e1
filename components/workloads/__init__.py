"""Pods, Deployments and DaemonSets: what both kinds of resource build them from, and how their rollout is judged."""
