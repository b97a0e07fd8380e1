"""The rules of a `Neutron`."""

import contextlib
import re

from crds.faults import DUPLICATE, FORBIDDEN, REQUIRED, Findings, Node, shown
from crds.rules import addresses, both_kinds, inputs, labels, mounts, pod_metadata, pods, scaling
from crds.rules.both_kinds import exactly_one, one_line
from crds.rules.options import extra_config
from crds.values import cron, quantity
from kube.kinds import NEUTRON

LONGEST_NAME = 40
_LONGEST_BACKED_UP = 42
_FILE = "neutron.conf"
_FILE_NAME = re.compile(r"[-._a-zA-Z0-9]+")
_ACCOUNT_NAMES = ("username", "projectName", "userDomainName", "projectDomainName")


def pod_blocks(spec: Node) -> tuple[Node, ...]:
    return spec["deployment"], spec["workers"]["deployment"], spec["jobs"], spec["rpc"]["deployment"]


def findings(root: Node, old: Node, priority_class: pods.PriorityClasses | None) -> Findings:
    spec = root["spec"]
    if not old:
        why = "the CronJob is named <name>-ovn-db-sync, and Kubernetes caps that at 52"
        yield from both_kinds.name_length(root["metadata"], LONGEST_NAME, why)
        yield from _service_name(root["metadata"])
    yield from both_kinds.findings(spec, old, _FILE)
    yield from _backends(spec)
    yield from _managed_database(spec["database"], old["database"])
    yield from _identity(spec, old)
    yield from _registration(spec)
    yield from _ovn(spec["ovn"])
    yield from _schedule(spec["ovnDBSync"]["schedule"])
    yield from _schedule(spec["checkSchedule"])
    yield from _backup(spec["backup"], root["metadata"])
    yield from _pods(spec, root["metadata"]["name"].text, priority_class)
    yield from _uwsgi(spec["apiServer"]["uwsgi"], spec["deployment"])
    yield from scaling.autoscaling(spec)
    yield from scaling.budget(spec)
    yield from _paste_file(spec["apiServer"]["pasteFile"], spec["extraMounts"])
    yield from _service(spec)
    yield from _network(spec)
    yield from _approvals(spec["approvals"])
    yield from mounts.findings(NEUTRON.name, spec["extraMounts"], secret_options=bool(spec["extraConfigFrom"].items()))
    yield from inputs.findings(root, old)
    yield from extra_config.findings(NEUTRON.name, spec, old, keep_stored=True)


def _service_name(metadata: Node) -> Findings:
    name = metadata["name"].text or metadata["generateName"].text
    if name[:1].isdigit() or "." in name:
        why = "the API's Service has this name, and Kubernetes allows a Service no other"
        yield metadata["name"].invalid(f"name must start with a letter and hold no dot: {why}")


def _managed_database(database: Node, stored: Node) -> Findings:
    if not (database["clusterRef"] and stored["clusterRef"]):
        return
    pairs = ((database["clusterRef"]["name"], stored["clusterRef"]["name"]), (database["database"], stored["database"]))
    for field, before in pairs:
        if before.text and field.text != before.text:
            yield field.invalid(
                "is immutable for a managed database, which mariadb-operator cannot move; it was "
                f"{shown(before.text)}. To move, copy the data and point database.host at the copy"
            )


def _backends(spec: Node) -> Findings:
    database, cache = spec["database"], spec["cache"]
    yield from exactly_one(database, "clusterRef", "host")
    yield from addresses.host(database["host"], underscores=True)
    yield from addresses.cache_servers(cache["servers"])
    if database["credentialsMode"].text == "Dynamic" and not database["clusterRef"]:
        yield database["credentialsMode"].invalid("credentialsMode Dynamic requires clusterRef")
    if cache and bool(cache["clusterRef"]) == (cache["servers"].value not in (None, [])):
        yield cache.invalid("exactly one of clusterRef or servers must be set")
    yield from one_line(_FILE, cache["clusterRef"]["name"])
    if spec["requireSecretStore"].value is False and (store := spec["secretStoreRef"]):
        yield store.caution("spec.secretStoreRef is not used while spec.requireSecretStore is false")


def _identity(spec: Node, old: Node) -> Findings:
    for name in ("keystoneEndpoint", "keystonePublicEndpoint"):
        yield from addresses.http_url(spec[name], old[name])
    for block in filter(None, (spec, spec["nova"])):
        account = block["serviceUser"]
        yield from one_line(_FILE, block["region"], *(account[name] for name in _ACCOUNT_NAMES))
        yield from both_kinds.reference_or(account, "secretRef", "applicationCredentialSecretRef")


def _registration(spec: Node) -> Findings:
    if not (block := spec["keystoneRegistration"]):
        return
    if not spec["region"].text:
        yield spec["region"].fault(REQUIRED, "spec.keystoneRegistration needs the region of its endpoints")
    for name in ("publicEndpoint", "internalEndpoint"):
        yield from addresses.http_url(block[name], Node(None))
    references = ("secretRef", "applicationCredentialSecretRef")
    yield from both_kinds.reference_or(block["admin"], *references)
    secrets = {block["admin"][each]["name"].text for each in references} - {""}
    for mount in spec["extraMounts"].items():
        if (field := mount["secretRef"]["name"]).text in secrets:
            yield field.invalid(
                "every pod would get the login of Keystone's administrator; give it a Secret of its own"
            )


def _ovn(ovn: Node) -> Findings:
    yield from both_kinds.reference_or(ovn, "centralRef", "external")
    yield from one_line("ml2_conf.ini", ovn["centralRef"]["name"], ovn["centralRef"]["namespace"])
    northbound, southbound = ovn["external"]["northbound"], ovn["external"]["southbound"]
    yield from addresses.ovn_remotes(northbound)
    yield from addresses.ovn_remotes(southbound)
    yield from addresses.client_secret(ovn["external"], "northbound", "southbound")
    if northbound.text and northbound.text == southbound.text:
        yield southbound.caution(
            f"{southbound.path} equals northbound; the two databases usually listen on ports 6641 and 6642"
        )


def _schedule(schedule: Node) -> Findings:
    if "TZ" in schedule.text:
        yield schedule.invalid("TZ and CRON_TZ are not allowed in the schedule: a CronJob refuses them")
    elif schedule.text:
        try:
            cron.check(schedule.text)
        except ValueError as error:
            yield schedule.invalid(f"invalid cron expression: {error}")


def _backup(backup: Node, metadata: Node) -> Findings:
    yield from _schedule(backup["schedule"])
    if backup["schedule"].text:
        why = "the CronJob is named <name>-db-backup, and Kubernetes caps that at 52"
        yield from both_kinds.name_length(metadata, _LONGEST_BACKED_UP, why)
    yield from both_kinds.tag_or_digest(backup["image"])
    with contextlib.suppress(ValueError):  # the schema says what is wrong with it
        if (size := backup["scratchSize"]) and not 2**26 <= quantity.parse(str(size.value)) <= 2**44:
            yield size.invalid("must be from 64Mi to 16Ti")


def _pods(spec: Node, name: str, priority_class: pods.PriorityClasses | None) -> Findings:
    api, workers, jobs, rpc = pod_blocks(spec)
    for block in filter(None, (api, workers, rpc)):
        yield from pods.deployment(block)
    for block in filter(None, (api, workers, jobs, rpc)):
        yield from pods.requests_within_limits(block["resources"])
        yield from pods.priority_class(block["priorityClassName"], priority_class)
        yield from pods.placement(block)
    yield from pods.api_spread(api["topologySpreadConstraints"], name)
    yield from pods.api_spread(rpc["topologySpreadConstraints"], name, "rpc-server")
    if (spread := workers["topologySpreadConstraints"]).items():
        why = "the block serves two Deployments, and no one selector fits both; only [] is accepted"
        yield spread.fault(FORBIDDEN, f"topologySpreadConstraints is not supported here: {why}")


def _uwsgi(uwsgi: Node, deployment: Node) -> Findings:
    if uwsgi["httpKeepAliveTimeout"] and uwsgi["httpKeepAlive"].value is False:
        yield uwsgi["httpKeepAliveTimeout"].invalid("httpKeepAliveTimeout may only be set when httpKeepAlive is true")
    grace, pause = pods.stop_times(deployment)
    if (harakiri := uwsgi["harakiri"]).number is not None and harakiri.number_or(0) >= grace - pause:
        rule = "must be strictly less than terminationGracePeriodSeconds - preStopSleepSeconds"
        yield harakiri.invalid(f"harakiri {rule} ({grace - pause})")


def _paste_file(file: Node, extra: Node) -> Findings:
    folders = [mount["mountPath"].text.removesuffix("/") for mount in mounts.compared(extra)]
    folder, _, name = file.text.rpartition("/")
    if file.text and not (folder in folders and _FILE_NAME.fullmatch(name)):
        yield file.invalid("must be the mountPath of an entry of spec.extraMounts, then / and one of that entry's keys")


def _service(spec: Node) -> Findings:
    annotations, type = spec["service"]["annotations"], spec["service"]["type"]
    yield from labels.annotation_map(annotations)
    yield from pod_metadata.reserved(annotations)
    if type.text in ("NodePort", "LoadBalancer") and spec["networkPolicy"]:
        yield type.caution(
            f"spec.service.type is {type.text}, but spec.networkPolicy admits only pods. "
            "Add a NetworkPolicy of your own with an ipBlock for the callers outside the cluster."
        )


def _network(spec: Node) -> Findings:
    if both_kinds.breaks_line((hostname := spec["gateway"]["hostname"]).text):
        yield hostname.invalid(f"value {both_kinds.NO_LINE_BREAK}")
    elif hostname.text and labels.subdomain_problem(hostname.text.removeprefix("*.")):
        yield hostname.caution(f"{hostname.path} must be a lower-case host name alone, or no HTTPRoute can be created")
    if (path := spec["gateway"]["path"]).text and (not path.text.startswith("/") or "//" in path.text):
        yield path.caution(f"{path.path} must start with / and hold no //, or no HTTPRoute can be created")
    policy = spec["networkPolicy"]
    if policy and not policy["ingress"].items():
        yield policy["ingress"].invalid("at least one ingress source must be specified")
    if policy and spec["nova"] and not policy["additionalEgress"].items():
        yield policy.caution(
            "spec.nova is set, but spec.networkPolicy has no additionalEgress: the policy blocks the notifications to "
            "the Nova API, and instances time out waiting for their ports. Add an egress rule for that API."
        )


def _approvals(approvals: Node) -> Findings:
    seen = set()
    for phase in approvals.items():
        if phase.text in seen:
            yield phase.fault(DUPLICATE, shown(phase.value))
        seen.add(phase.text)
