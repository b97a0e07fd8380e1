"""Running the check on a real cloud, and reading its report."""

import re

from sandbox.real.cloud import NAME
from tests.support.cli import neutronctl


def states_in(report):
    """The state of each part."""
    return dict(re.findall(r"^(\w+) +(ok|warning|failed|not checked|not used) ", report, re.M))


def failed_in(report):
    return [part for part, state in states_in(report).items() if state == "failed"]


def check(cloud, status):
    """What `neutronctl check` prints."""
    where = ("--kubeconfig", cloud.sandbox.kubeconfig, "-n", cloud.namespace)
    return neutronctl("check", NAME, *where, check=status).stdout
