"""Passes, status, finalizers, rollouts and webhook routes."""
