"""`doctor` warns where a refused commit would make Flux delete a resource."""

import pytest

from neutronctl.doctor import flux
from tests.support import examples

FORCE = "kustomize.toolkit.fluxcd.io/force"


@pytest.mark.parametrize(
    ("spec", "metadata", "fixes"),
    [
        ({"force": False}, {"annotations": {FORCE: "disabled"}}, []),
        ({"force": True}, {}, ["remove spec.force from Kustomization flux-system/cloud"]),
        ({}, {"annotations": {FORCE: "Enabled"}}, [f"remove {FORCE} from its manifest"]),
        ({}, {"labels": {FORCE: "enabled"}}, [f"remove {FORCE} from its manifest"]),
    ],
)
def test_force(spec, metadata, fixes):
    kustomization = {"kind": "Kustomization", "metadata": {"namespace": "flux-system", "name": "cloud"}, "spec": spec}
    assert [finding.fix for finding in flux.forced(examples.neutron("minimal", metadata), kustomization)] == fixes
