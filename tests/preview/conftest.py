import pytest

from tests.preview.previewing import Previewing


@pytest.fixture(scope="module")
def cloud(sandbox, request, tmp_path_factory):
    name = sandbox.create_namespace("preview-" + request.module.__name__.rpartition(".test_")[2].replace("_", "-"))
    with Previewing(sandbox, name, tmp_path_factory.mktemp("files")) as running:
        yield running
