"""The HTTPS server by itself: certificates, and requests that no API server would send."""

import json
import socket
import ssl
import urllib.error
import urllib.request
from contextlib import AsyncExitStack

import pytest

from crds import limits
from kube.blocking import run
from kube.client import Client
from kube.credentials import load
from kube.kinds import NEUTRON
from neutron_base.errors import UserError
from reconcile_loop.controllers import webhooks
from reconcile_loop.runtime.tls_server import serve_tls
from sandbox.pki import Authority
from tests.admission.resources import agent, neutron

AUTHORITY = Authority("webhooks")
TRUST = ssl.create_default_context(cadata=AUTHORITY.certificate)


def identity():
    return AUTHORITY.issue("webhooks", "127.0.0.1", "webhooks.example")


@pytest.fixture
def serve(tmp_path):
    """Starts a server whose API server refuses connections, and gives its port."""
    stack = AsyncExitStack()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config = {
            "clusters": [{"name": "a", "cluster": {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}}],
            "users": [{"name": "a", "user": {"token": "a"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "current-context": "a",
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        client = run(stack.enter_async_context(Client(load(str(tmp_path / "kubeconfig"), None))))
        yield lambda folder, port=0: run(
            stack.enter_async_context(serve_tls(webhooks.application(client), "127.0.0.1", port, folder))
        )
        run(stack.aclose())


@pytest.fixture
def post(serve, tmp_path):
    port = serve(identity().write(tmp_path / "tls"))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=TRUST))

    def send(body, verb="validate"):
        try:
            with opener.open(f"https://127.0.0.1:{port}{webhooks.path(verb, NEUTRON)}", body, timeout=60) as answer:
                return answer.status, json.load(answer)
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    return send


def request(obj, old=None):
    return json.dumps({"request": {"uid": "1", "object": obj, "oldObject": old}}).encode()


def served(port, name):
    with (
        socket.create_connection(("127.0.0.1", port), 60) as plain,
        TRUST.wrap_socket(plain, server_hostname=name) as tls,
    ):
        return ssl.DER_cert_to_PEM_cert(tls.getpeercert(binary_form=True))


@pytest.mark.parametrize("name", ["127.0.0.1", "webhooks.example"], ids=["by address", "by name"])
def test_a_new_certificate_serves_as_soon_as_its_key_is_there(serve, tmp_path, name):
    first, second = identity(), identity()
    folder = first.write(tmp_path / "tls")
    port = serve(folder)
    assert served(port, name) == first.certificate
    (folder / "tls.crt").write_text(second.certificate)
    assert served(port, name) == first.certificate
    (folder / "tls.key").unlink()
    assert served(port, name) == first.certificate
    (folder / "tls.key").write_text(second.key)
    assert served(port, name) == second.certificate


def test_the_webhook_server_follows_the_certificate_link_that_a_kubelet_swaps(serve, tmp_path):
    first, second = identity(), identity()
    (tmp_path / "..data").symlink_to(first.write(tmp_path / "one"))
    for name in ("tls.crt", "tls.key"):
        (tmp_path / name).symlink_to(f"..data/{name}")
    port = serve(tmp_path)
    (tmp_path / "next").symlink_to(second.write(tmp_path / "two"))
    (tmp_path / "next").replace(tmp_path / "..data")
    assert served(port, "webhooks.example") == second.certificate


def test_a_failed_start_of_the_webhook_server_names_the_cause(serve, tmp_path):
    with pytest.raises(UserError, match=r"No such file or directory; name their folder with --webhook-cert-dir"):
        serve(tmp_path)
    folder = identity().write(tmp_path / "tls")
    with pytest.raises(UserError, match=r"cannot serve the webhooks on 127.0.0.1:\d+: .*already in use"):
        serve(folder, serve(folder))
    (folder / "tls.key").write_text(identity().key)
    with pytest.raises(UserError, match="key values mismatch"):
        serve(folder)


def test_a_priority_class_that_cannot_be_read_is_an_internal_error(post):
    _, review = post(request(neutron({"deployment.priorityClassName": "high"})))
    assert review["response"]["allowed"] is False
    assert "spec.deployment.priorityClassName: Internal error: cannot read" in review["response"]["status"]["message"]


@pytest.mark.parametrize(
    "state", [{}, {"/metadata.deletionTimestamp": "2026-01-02T03:04:05Z"}], ids=["live", "deleted"]
)
def test_an_edit_of_only_an_annotation_is_admitted_with_its_warning(post, state):
    edited = neutron({**state, "/metadata.annotations": {"neutron.c5c3.io/orphan": "True"}})
    response = post(request(edited, neutron(state)))[1]["response"]
    assert response["allowed"]
    assert 'write "true"' in response["warnings"][0]


@pytest.mark.parametrize("verb", ["mutate", "validate"])
def test_a_malformed_or_oversized_request_is_refused_and_the_next_is_served(post, verb):
    for body in (b"", b"[]", b'{"request": 1}', b"[" * 10**6, request(None), request(agent())):
        assert post(body, verb)[0] == 400
    assert post(b" " * (limits.REQUEST_BYTES + 1), verb)[0] == 413
    _, review = post(request(neutron({"region": "x" * 4 * limits.MIB})), verb)
    assert "the spec is larger than 3 MiB" in review["response"]["status"]["message"]
    status, review = post(request(neutron()), verb)
    assert (status, review["response"]["uid"], review["response"]["allowed"]) == (200, "1", True)


def test_the_webhooks_have_the_go_operators_names_and_paths():
    hooks = [hook for each in webhooks.configurations("https://a", "") for hook in each["webhooks"]]
    assert {hook["name"]: hook["clientConfig"]["url"] for hook in hooks} == {
        f"{verb[0]}{kind}.kb.io": f"https://a/{verb}-neutron-openstack-c5c3-io-v1alpha1-{kind}"
        for verb in ("mutate", "validate")
        for kind in ("neutron", "neutronmetadataagent", "neutronrollout", "clusterneutronrollout")
    }
