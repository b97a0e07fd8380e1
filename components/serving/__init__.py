"""Whether a resource works for its users right now.

It is judged after the steps, from the live children and never from the spec, so it holds wherever the steps stop.
"""

import contextlib

from components.plan.ownership import Owner
from components.plan.result import Plan
from components.plan.view import Namespace, ReadError, View
from components.serving.agent import agent_verdict
from components.serving.api import api_verdict
from components.serving.checked import note_last_check
from components.serving.verdict import put, unreachable
from kube.kinds import NEUTRON, Json


def with_serving(planned: Plan, resource: Json, view: View, stack: str) -> Plan:
    owner = Owner.of(resource, stack)
    if why := view.unavailable(owner.cluster):
        return put(planned, resource, view.now, unreachable(why))
    home = Namespace(view, owner.cluster, owner.key.namespace)
    try:
        if owner.key.kind == NEUTRON.name:
            with contextlib.suppress(ReadError):  # the last result stands
                note_last_check(planned, resource, owner, home)
            verdict = api_verdict(planned, owner, home)
        else:
            verdict = agent_verdict(planned, owner, home)
    except ReadError as error:
        verdict = unreachable(str(error))
    return put(planned, resource, view.now, verdict)
