"""The catalogs of options are what each release of Neutron reports."""

import pytest

from crds.config import catalog
from sandbox.real.virtualenvs import RELEASES
from scripts import catalogs

pytestmark = pytest.mark.real


@pytest.mark.parametrize("version", RELEASES)
def test_the_catalog_is_what_neutron_reports(version):
    assert (catalog.FOLDER / f"{version}.json").read_text() == catalogs.generated(version)
