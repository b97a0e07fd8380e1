"""The operator process: a generic runtime, and the controllers that run on it."""
