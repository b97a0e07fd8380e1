"""Running `neutronctl` as a user does."""

import subprocess
import sys


def neutronctl(*arguments, check=0, **options):
    """The finished process, with text output. `check` is the expected exit status, or None for any."""
    command = [sys.executable, "-m", "neutronctl", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert check in (None, result.returncode), f"exit status {result.returncode}\n{result.stdout}\n{result.stderr}"
    assert "Traceback" not in result.stderr, result.stderr
    return result
