"""A cluster is known by its identity, not by its registration's name."""

from kube.kinds import IDENTITY_ANNOTATION, NEUTRON
from sandbox.waiting import until
from tests.support import examples
from tests.support.cli import neutronctl
from tests.targets.registering import grants, registration


def test_a_registration_that_leads_elsewhere_stops_its_resources(placing):
    """The management cluster plays the other one. The tokens have only what the released access chart grants."""
    namespace, other = placing.namespace, placing.sandbox
    placing.place()
    written = placing.there.writes()

    def lead_elsewhere():
        placing.apply(registration("site-b", other.kubeconfig_for("default", namespace), namespace))
        return placing.shows("SecretsReady", "TargetClusterChanged")["message"]

    other.apply(grants(namespace, namespace, privileged=True))
    placing.apply(examples.inputs())
    assert f"remove the annotation {IDENTITY_ANNOTATION}" in lead_elsewhere()
    where = ("-n", namespace, "--clusters-namespace", namespace, "--kubeconfig", other.kubeconfig)
    assert "site-b now leads to another cluster" in neutronctl("preview", *where, check=None).stdout

    placing.register("another-account")
    placing.ready()
    assert placing.there.writes() == written

    lead_elsewhere()
    placing.operator.restart()
    placing.delete(NEUTRON)
    placing.shows("SecretsReady", "TargetClusterChanged")
    assert (placing.children(), placing.there.writes()) == ({}, written)

    placing.register()
    placing.gone(NEUTRON)
    until(lambda: not placing.there.children(), "the children to go")
