import pytest

from sandbox import Sandbox
from tests.targets.placing import Placing


@pytest.fixture(scope="package")
def target():
    with Sandbox("site-b", crds=False) as cluster:
        yield cluster


@pytest.fixture
def placing(sandbox, target, namespace):
    with Placing(sandbox, target, namespace) as cloud:
        yield cloud
