"""The check that each Neutron and agent serves."""

from kube.client import Client
from kube.kinds import CHILD_KINDS, Json, kind_of
from kube.objects import dig, is_terminating
from neutronctl.common.formatting import title
from neutronctl.doctor.findings import Diagnoses, Diagnosis
from neutronctl.status import serving
from neutronctl.status.reading import Homes, Query, Reading


async def clouds(client: Client, query: Query, resources: list[Json]) -> Diagnoses:
    """One that is stopped for a restore, or whose pods are starting, is only a warning."""
    readings = [Reading(each) for each in resources if kind_of(each) in CHILD_KINDS and _should_serve(each)]
    await Homes(client, query).read(readings)
    answers = [(each.resource, serving.answer(each)) for each in readings]
    for resource, answer in answers:
        fix = "`neutronctl status -n {namespace} {name}` has the cause".format(**resource["metadata"])
        if answer.status == "False":
            failed = answer.is_outage or answer.reason == "NotInstalled"
            text = f"{title(resource)} does not serve ({answer.reason}): {answer.message}"
            yield Diagnosis("fail" if failed else "warn", "serving", text, fix)
        elif answer.status != "True":
            yield Diagnosis("warn", "serving", f"not known of {title(resource)}: {answer.message}", fix)
    if well := sum(answer.status == "True" for _, answer in answers):
        yield Diagnosis("ok", "serving", f"{well} of {len(answers)} Neutrons and agents")


def _should_serve(resource: Json) -> bool:
    held_back = dig(resource, "spec", "suspend") and not dig(resource, "status", "installedImage")
    return not (held_back or is_terminating(resource))
