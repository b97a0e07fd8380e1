import pytest

from tests.support.cloud import Cloud


@pytest.fixture(scope="module")
def shared_cloud(sandbox, request):
    """An empty namespace and an operator, for all the tests of a module."""
    name = sandbox.create_namespace("contract-" + request.module.__name__.rpartition(".test_")[2].replace("_", "-"))
    with Cloud(sandbox, name) as cloud:
        yield cloud
    sandbox.kubelet.release_all(name)


@pytest.fixture(scope="module")
def installed(shared_cloud):
    """The minimal example, Ready and quiet. Each test leaves it so."""
    shared_cloud.install()
    return shared_cloud
