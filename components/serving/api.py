"""`Serving` of a Neutron: an API pod is ready, and reaches Keystone and the database."""

from components.neutron.api.health import probe_of
from components.neutron.context import deployments
from components.neutron.database.backup.state import RESTORED
from components.plan.ownership import Owner
from components.plan.result import Plan
from components.plan.view import Namespace, Probe
from components.serving.checked import outage_found
from components.serving.verdict import NOT_ASKED, NOT_INSTALLED, STOPPED_FOR_RESTORE, Verdict, has_served, verdict_in
from components.workloads.status import count
from kube.kinds import DEPLOYMENT, Json
from kube.objects import condition, dig, text_at

_REFUSED_BY_THE_PROXY = (401, 403, 429)


def api_verdict(planned: Plan, owner: Owner, home: Namespace) -> Verdict:
    """Its messages hold no count, address or time, so that a lasting state costs no write."""
    status, live = planned.status, home.get(DEPLOYMENT, owner.key.name)
    if owner.objection(live) or not count(live, "readyReplicas"):
        return _without_pods(status, owner, home)
    probe = home.view.last_answer(probe_of(owner, home))
    if probe is None or probe.doubted:
        return verdict_in(status) or NOT_ASKED
    fault = _fault(probe)
    if fault and fault.status is False:
        return fault
    if other := outage_found(status) or fault:
        return other
    if probe.database is None:
        blind = "its pods are an earlier operator's, and cannot be asked about the database until they restart"
        return Verdict(True, "Serving", f"The API answers and reaches Keystone; {blind}")
    return Verdict(True, "Serving", "The API answers, and reaches Keystone and the database")


def _without_pods(status: Json, owner: Owner, home: Namespace) -> Verdict:
    restoring = text_at(condition({"status": status}, RESTORED), "reason") == "RestoreInProgress"
    if restoring and dig(status, "restore", "phase") not in ("Checking", "BackingUp"):
        return Verdict(False, STOPPED_FOR_RESTORE, "The API is stopped for a restore")
    # The workers are made once the API has been available, and outlive a lost status.
    worker = home.get(*deployments(owner.key.name)[1])
    if has_served(status) or status.get("endpoint") or (worker and not owner.objection(worker)):
        return Verdict(False, "NoAPIPod", "No API pod is ready")
    return Verdict(False, NOT_INSTALLED, "No API pod has been ready yet")


def _fault(probe: Probe) -> Verdict | None:
    if probe.database:
        nor = "" if probe.healthy else ", nor check a token with Keystone"
        return Verdict(False, "DatabaseUnavailable", f"The API cannot read the database ({probe.database}){nor}")
    if probe.healthy:
        return None
    if probe.to_token:
        cause = "Keystone is down, or refuses the service user's login"
        return Verdict(False, "KeystoneUnavailable", f"The API cannot check a token: {cause}")
    if probe.status in _REFUSED_BY_THE_PROXY:
        cause = f"the request is refused with HTTP {probe.status}; check that services/proxy is granted"
        return Verdict(None, NOT_ASKED.reason, f"The API cannot be asked: {cause}")
    return Verdict(False, "APINotAnswering", "An API pod is ready, but the Service gives no good answer")
