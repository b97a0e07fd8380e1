import pytest

from sandbox.real.virtualenvs import OLDER_RELEASES
from tests.importing.test_real_options import broken_promises, read

__all__ = ["read"]

pytestmark = pytest.mark.long


def test_import_lists_every_option_that_an_older_neutron_reads_differently(read, tmp_path):
    found = {seed: list(broken_promises(seed, tmp_path / str(seed), read, OLDER_RELEASES)) for seed in range(24)}
    assert {seed: texts for seed, texts in found.items() if texts} == {}
