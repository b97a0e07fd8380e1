import pytest

from sandbox import Sandbox
from tests.standalone.stack import Site, Stack


@pytest.fixture(scope="package")
def bare():
    """A cluster with no CRD at all."""
    with Sandbox("bare", crds=False, neighbour_crds=False) as cluster:
        yield cluster


@pytest.fixture
def site(sandbox, namespace):
    return Site(sandbox, namespace)


@pytest.fixture
def bare_site(bare, namespace):
    """The namespace of the same name on the bare cluster."""
    return Site(bare, bare.create_namespace(namespace))


@pytest.fixture
def stack(tmp_path, site):
    return Stack(tmp_path, site).create()
