"""`uv run python -m benchmarks`: the real operator process on a sandbox, beside two Pulumi references."""
