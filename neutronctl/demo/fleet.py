"""Two clusters: a placed Neutron, a preview before a change, and one commit that upgrades everything in two waves."""

import yaml

from kube.kinds import AGENT, CLUSTER_ROLLOUT, DEPLOYMENT, NEUTRON, Json
from kube.objects import condition, merged, text_at
from neutronctl.common.options import CLUSTERS_NAMESPACE
from neutronctl.demo.environment import EXAMPLES, NAMESPACE, Environment, require
from reconcile_loop.runtime.registration import LABEL
from sandbox import Sandbox
from sandbox.manifests import read
from sandbox.waiting import until

TARGET = "region-b"


def play(environment: Environment, target: Sandbox) -> None:
    _place(environment, target)
    _preview(environment)
    _roll_out(environment)


def _place(environment: Environment, target: Sandbox) -> None:
    target.apply(EXAMPLES / "minimal" / "inputs.yaml")
    metadata, data = {"name": TARGET, "labels": {LABEL: "true"}}, {"kubeconfig": target.kubeconfig.read_text()}
    environment.sandbox.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}, CLUSTERS_NAMESPACE
    )
    environment.sandbox.apply(EXAMPLES / "placed")
    environment.follow((NEUTRON, TARGET), show=False)
    there = target.client.list(DEPLOYMENT, NAMESPACE)
    require(len(there) == 3 and not environment.get(DEPLOYMENT, TARGET), "the children are not on the target alone")
    environment.story.line(
        f"Its {len(there)} Deployments are on {TARGET}, and none is on the management cluster", "green"
    )
    environment.neutronctl("status")


def _preview(environment: Environment) -> None:
    environment.story.heading("A change is previewed, and then applied")
    (neutron,) = read(EXAMPLES / "cobaltcore" / "neutron.yaml")
    changed = merged(neutron, {"spec": {"extraConfig": {"quotas": {"quota_network": "200"}}}})
    (environment.sandbox.processes.folder / "neutron.yaml").write_text(yaml.safe_dump(changed))
    said = environment.neutronctl("preview", "-f", "neutron.yaml", status=2)
    started = len(environment.started_pods())
    environment.sandbox.apply(changed)
    environment.follow((NEUTRON, "neutron"), show=False)
    pods = environment.started_pods()[started:]
    require(pods and all(owner in said for owner in pods), "the preview did not name the pods that started")
    environment.story.line(f"{len(pods)} pods started, of {', '.join(dict.fromkeys(pods))}", "green")


def _roll_out(environment: Environment) -> None:
    environment.story.heading(
        f"One commit upgrades everything to 2026.2. A rollout takes it to {TARGET} first, and checks it"
    )
    targets = {(NEUTRON, TARGET): "canary", (NEUTRON, "neutron"): "main", (AGENT, "agent"): "main"}
    client = environment.sandbox.client
    for (kind, name), ring in targets.items():
        held: Json = {"metadata": {"labels": {"fleet": "prod", "ring": ring}}, "spec": {"changePolicy": "Held"}}
        client.patch(kind, NAMESPACE, name, held)
    (rollout,) = read(EXAMPLES / "gitops")
    rollout["spec"]["settle"] = rollout["spec"]["waves"][0]["soak"] = "1s"
    environment.sandbox.apply(rollout)
    for kind, name in targets:
        client.patch(kind, NAMESPACE, name, {"spec": {"openStackRelease": "2026.2", "image": {"tag": "2026.2"}}})
    generations = [environment.get(*target)["metadata"]["generation"] for target in targets]
    name = rollout["metadata"]["name"]
    said = [""]

    def reaches(phase: str) -> bool:
        status = (client.get(CLUSTER_ROLLOUT, None, name) or {}).get("status") or {}
        require(status.get("phase") not in ("Failed", "RolledBack"), f"the rollout failed: {status.get('message')}")
        for kind, target in targets:
            upgrade = text_at(environment.get(kind, target), "status", "upgradePhase")
            if upgrade and (line := f"… {target:<9} {upgrade}") != said[-1]:
                said.append(line)
                environment.story.line(line, "yellow")
        return status.get("phase") == phase

    until(lambda: reaches("AwaitingApproval"), "the canary wave", 300)
    waiting = text_at(condition(environment.get(NEUTRON, "neutron"), "RolledOut"), "reason")
    require(waiting == "ChangeHeld", f"the second wave did not hold the commit: {waiting}")
    environment.neutronctl("status", "-A")
    environment.neutronctl("rollout", "status", name)
    environment.neutronctl("rollout", "promote", name)
    until(lambda: reaches("Succeeded"), "the second wave", 300)
    environment.neutronctl("rollout", "status", name)
    images = {text_at(environment.get(*target), "status", "installedImage") for target in targets}
    require(all(image.endswith(":2026.2") for image in images), f"not everything was upgraded: {images}")
    moved = generations != [environment.get(*target)["metadata"]["generation"] for target in targets]
    require(not moved, "the rollout wrote a spec")
    environment.story.line("The rollout wrote no spec, so Git had nothing to put back", "green")
    environment.neutronctl("history", "neutron")
