"""No update and no destroy drops a managed schema, or migrates a used one unasked."""

import re
import shlex

from components.neutron.database.job_guards import Finding
from kube.kinds import CONFIG_MAP, DATABASE, DEPLOYMENT, GRANT, SQL_KINDS
from tests.support import examples
from tests.support.schemas import schema_is

PASSWORD = "planted-inline-password"


def test_a_used_schema_waits_for_approval_and_outlives_the_stack(stack, site):
    def uids():
        return [site.get(kind)["metadata"]["uid"] for kind in SQL_KINDS]

    site.apply(examples.inputs("cobaltcore"))
    stack.declare(examples.neutron("cobaltcore", extraConfig={"designate": {"password": PASSWORD}}))
    stack.configure(unprotect=f"{site.namespace}/neutron")  # stored configs have it
    with schema_is(site, Finding.OLDER):
        output = stack.up(fails=True)
        assert "older than the image" in output and not site.get(DEPLOYMENT)
        stack.pulumi(*shlex.split(re.search(r"DBSync with \S+ waits for approval; run `pulumi (.*?)`", output)[1]))
        stack.up()
    assert PASSWORD not in str([site.list(CONFIG_MAP), stack.state(), stack.said])

    site.delete(GRANT)
    stack.pulumi("up", "--yes")
    before = uids()

    # With an external database no step declares the three any more. They stay.
    stack.declare(examples.neutron("cobaltcore", database={"clusterRef": None, "host": "mariadb.example.com"}))
    stack.up()
    assert uids() == before

    stack.pulumi("destroy", "--yes", "--skip-preview")
    assert site.get(DATABASE) is None
    assert site.sandbox.neighbours.server(site.namespace).schemas == {"neutron"}
