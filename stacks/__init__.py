"""Running Pulumi: the toolchain, engine workers, state upkeep, the standalone program and diffs."""
