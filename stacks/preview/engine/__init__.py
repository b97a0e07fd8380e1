"""Pulumi's own preview, on a stack that lives for one run."""
