"""The long chaos run."""

import sys
import time

import click

from tests.chaos.faults import FAULTS
from tests.chaos.run import Chaos


@click.command()
@click.option("--seed", default=1, show_default=True, help="Fixes the order of faults and edits.")
@click.option("--rounds", default=1, show_default=True, type=click.IntRange(1), help="Each has 100 faults.")
def main(seed, rounds):
    """Hit two operator replicas on two control planes with faults. Exits with 1 if an invariant breaks."""
    started = time.monotonic()
    with Chaos(seed, placed=True, progress=click.echo) as chaos:
        chaos.start()
        chaos.inflict([name for name, (_, share) in FAULTS.items() for _ in range(share * rounds)])
        calm = time.monotonic()
        violations = chaos.settle()
        times = {"seconds": round(time.monotonic() - started), "after the last fault": round(time.monotonic() - calm)}
        for name, figure in (chaos.figures() | times | {"violations": len(violations)}).items():
            click.echo(f"{name}: {figure}")
    click.echo("\n".join(violations))
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()
