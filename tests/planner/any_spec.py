"""Any admitted resource, with every input that it may name."""

from hypothesis import HealthCheck, settings

from crds.annotations import ALLOWED_NAMESPACES
from tests.admission.strategies import agents, neutrons
from tests.planner.bench import NAMESPACE, Bench
from tests.support import examples
from tests.support.certificates import bundle, identity
from tests.support.examples import patched, secret

resources = neutrons() | agents()


def seeded(count):
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def _inputs(cluster):
    known = {obj["kind"]: obj for obj in examples.inputs("cobaltcore")}
    placed = {"spec": {"targetClusterRef": {"name": cluster}}} if cluster else {}
    central = patched(known["OVNCentral"], {"metadata": {"annotations": {ALLOWED_NAMESPACES: NAMESPACE}}})
    url = "rabbit://neutron:password@broker.example:5671/"
    return [
        *examples.inputs("cobaltcore"),
        patched(known["ClusterSecretStore"], {"metadata": {"name": "store"}}),
        examples.store("store"),
        patched(known["OVNChassis"], {"metadata": {"name": "chassis"}, **placed}),
        *(patched(central, {"metadata": {"namespace": name}, **placed}) for name in (NAMESPACE, "ovn")),
        patched(secret("ovn-client", **identity()), {"metadata": {"namespace": "ovn"}}),
        secret("ovn-tls", **identity()),
        secret("neutron-transport", transport_url=url, custom=url),
        *(secret(name, password="plain", custom="with$sign") for name in ("neutron-keystone", "neutron-nova")),
        secret("keystone-admin", password="plain", custom="with$sign"),
        secret("nova-metadata", shared_secret="plain", custom="with$sign"),
        *(secret(name, custom=bundle(), **{"ca.crt": bundle()}) for name in ("nova-metadata-ca", "keystone-ca")),
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "policy"}, "data": {"policy.yaml": "{}"}},
    ]


def as_admitted(resource):
    return Bench(resource, _inputs(resource["spec"].get("targetClusterRef", {}).get("name")))


def installed(resource):
    """Run to Ready, without the two things that are admitted and yet stop an install."""
    spec = resource["spec"]
    image = {"tag": spec["openStackRelease"]} if spec["image"].get("tag", "").startswith("20") else {}
    bench = as_admitted(patched(resource, {"spec": {"suspend": None, "image": image}})).run()
    assert bench.ready, bench.says("Ready")
    return bench
