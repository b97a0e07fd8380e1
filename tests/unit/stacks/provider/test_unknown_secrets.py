"""A preview in which the program makes a Secret whose values are not known yet."""

import asyncio
from types import SimpleNamespace

import pytest

from components import urns
from components.forecast import forecast
from kube.kinds import SECRET
from stacks.internals.plugin import Resolved
from stacks.provider import dependencies
from tests.planner.bench import NAMESPACE, neutron

REFERENCE = {"name": "made", "key": "token"}
SPECS = {
    "a field": {"serviceUser": {"secretRef": REFERENCE}},
    "two keys": {"serviceUser": {"secretRef": None, "applicationCredentialSecretRef": {"name": "made", "idKey": "a"}}},
    "a paste file": {
        "extraMounts": [{"mountPath": "/etc/paste", "secretRef": {"name": "made"}}],
        "apiServer": {"pasteFile": "/etc/paste/api.ini"},
    },
    "a list": {"extraConfigFrom": [{"section": "designate", "option": "password", "secretKeyRef": REFERENCE}]},
}


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_an_unknown_secret_is_taken_to_have_the_key_that_the_spec_names(spec, monkeypatch):
    async def urn():
        return f"urn:pulumi:prod::cloud::{urns.token_of(SECRET)}::made"

    async def state_of(urn):
        return Resolved({"metadata": {"name": "made", "namespace": NAMESPACE}}, unknown=["data", "stringData"])

    monkeypatch.setattr(dependencies, "state_of", state_of)
    bench, secret = neutron("minimal", **spec), SimpleNamespace(urn=SimpleNamespace(future=urn))
    view = asyncio.run(dependencies.laid_over(bench.view, bench.resource, [secret]))
    assert not forecast(bench.resource, view, bench.settings).stop
