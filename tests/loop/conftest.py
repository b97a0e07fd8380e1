import pytest

from tests.support import examples
from tests.support.cloud import Cloud


@pytest.fixture(scope="module")
def installed(sandbox, request):
    """The CobaltCore example, Ready and quiet, with a store of its own. Each test leaves it so."""
    name = sandbox.create_namespace(request.module.__name__.rpartition(".")[2].replace("_", "-"))
    with Cloud(sandbox, name, "--zap-log-level=debug") as cloud:
        cloud.apply(examples.store("own"))
        cloud.install("cobaltcore", agent=True, secretStoreRef={"kind": "SecretStore", "name": "own"})
        yield cloud
