"""A kubeconfig that acts as someone else does so in every call, as it does for kubectl."""

import pytest
import yaml

from kube import credentials
from kube.blocking import BlockingClient

FIELDS = {"as": "deployer", "as-uid": "7", "as-groups": ["one", "two"], "as-user-extra": {"example.com/team": ["net"]}}


@pytest.mark.parametrize("source", ["file", "registration"])
def test_the_api_server_sees_the_user_that_the_kubeconfig_names(sandbox, tmp_path, source):
    document = yaml.safe_load(sandbox.kubeconfig.read_text())
    document["users"][0]["user"] |= FIELDS
    (file := tmp_path / "kubeconfig").write_text(yaml.safe_dump(document))
    login = credentials.load(file) if source == "file" else credentials.from_document(document)
    with BlockingClient(login) as client:
        review = client.create({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview", "metadata": {}})
    assert review["status"]["userInfo"] == {
        "username": "deployer",
        "uid": "7",
        "groups": ["one", "two", "system:authenticated"],
        "extra": {"example.com/team": ["net"]},
    }
