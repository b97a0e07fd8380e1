"""Rehearsals: a change tried on a copy of the newest dump, in a pod that can reach nothing."""
