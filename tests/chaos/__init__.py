"""The chaos run. `uv run python -m tests.chaos` is the long one."""
