"""The documents of `examples/`, to start a test from."""

import copy
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"

PLACEHOLDER = "registry.example/neutron"
REPOSITORY = "ghcr.io/c5c3/neutron"
"""Takes the placeholder's place, since the golden files and the stored recordings were made with it."""

SECRET_VALUES = [
    "example-database-password",
    "example-keystone-password",
    "example-broker-password",
    "example-ovn-private-key",
    "example-metadata-secret",
]
RELEASE_2 = {"openStackRelease": "2026.2", "image": {"tag": "2026.2"}}
REBUILT = {"image": {"tag": "2026.1-p1"}}
RELEASE_1 = {"openStackRelease": "2026.1", "image": {"tag": "2026.1"}}


def patched(base, patch):
    """A JSON merge patch: None removes a field."""
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = patched(result.get(key), value)
    return result


@cache
def _documents(example, file):
    text = (EXAMPLES / example / f"{file}.yaml").read_text()
    return list(yaml.safe_load_all(text.replace(PLACEHOLDER, REPOSITORY)))


def inputs(example="minimal"):
    return copy.deepcopy(_documents(example, "inputs"))


def neutron(example="minimal", metadata=None, **spec):
    """The example's Neutron, called `neutron`, with merge patches for its metadata and spec."""
    return patched(copy.deepcopy(_documents(example, "neutron")[0]), {"metadata": metadata or {}, "spec": spec})


def agent(example="minimal", metadata=None, **spec):
    """The example's agent, called `agent`."""
    return patched(copy.deepcopy(_documents(example, "agent")[0]), {"metadata": metadata or {}, "spec": spec})


def secret(name, **values):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}


def store(name):
    """A SecretStore that is ready."""
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    return {"apiVersion": "external-secrets.io/v1", "kind": "SecretStore", "metadata": {"name": name}, "status": ready}
