import base64

import pytest
import yaml

from neutron_base.errors import UserError
from reconcile_loop.runtime.registration import parse

TOKEN = "a-token-that-no-error-shows"


def registration(user=None, cluster=None, **keys):
    """The extra entries are not those of the current context."""
    kubeconfig = {
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
        "clusters": [
            {"name": "main", "cluster": {"server": "https://site.example"}},
            {"name": "x", "cluster": cluster},
        ],
        "users": [{"name": "main", "user": {"token": TOKEN}}, {"name": "x", "user": user}],
    }
    values = {"kubeconfig": yaml.safe_dump(kubeconfig), **keys}
    return {"data": {key: base64.b64encode(text.encode()).decode() for key, text in values.items()}}


def test_a_registrations_namespaces_are_optional_and_trimmed():
    assert parse(registration()).namespaces is None
    assert parse(registration(namespaces=" a, b ")).namespaces == {"a", "b"}


@pytest.mark.parametrize(
    ("secret", "cause"),
    [
        *((registration({key: "x"}), key) for key in ("exec", "auth-provider", "tokenFile", "client-certificate")),
        (registration({"client-key": "x"}), "client-key"),
        (registration(cluster={"certificate-authority": "x"}), "certificate-authority"),
        *((registration(namespaces=text), "not the name of a namespace") for text in ("", "a,", "A")),
        (registration(kubeconfig=""), "missing or empty"),
        (registration(kubeconfig=f"token: [{TOKEN}"), "not valid YAML"),
        (registration(kubeconfig=TOKEN), "not a YAML map"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_no_credential(secret, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        parse(secret)
    assert TOKEN not in str(refusal.value)
