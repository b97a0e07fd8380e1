"""The main job: an install, its Pulumi trees, a rotation, a repair and a backup."""

import json
from collections import Counter
from collections.abc import Iterator

from kube.kinds import AGENT, CLAIM, DEPLOYMENT, NEUTRON, SECRET, SERVICE, Json
from neutronctl.demo.environment import EXAMPLES, NAMESPACE, Environment, require
from sandbox.waiting import until

_NEUTRON = (NEUTRON, "neutron")


def play(environment: Environment) -> None:
    environment.story.heading("A Neutron and its metadata agent, from examples/cobaltcore")
    environment.sandbox.apply(EXAMPLES / "cobaltcore")
    environment.follow(_NEUTRON, (AGENT, "agent"))

    environment.story.heading("Their Pulumi stacks")
    for checkpoint in sorted(environment.operator.state_dir.glob("backend/.pulumi/stacks/*/*.json"), reverse=True):
        resources = json.loads(checkpoint.read_bytes())["checkpoint"]["latest"]["resources"]
        (root,) = (resource for resource in resources if resource.get("parent") == resources[0]["urn"])
        environment.story.plain("\n".join(" " * 8 + line for line in _tree(root, resources)))
    _rotate(environment)
    _repair(environment)
    _back_up(environment)


def _tree(node: Json, resources: list[Json]) -> Iterator[str]:
    name = node["urn"].rpartition("::")[2]
    below = [r for r in resources if r.get("parent") == node["urn"] and not r["type"].startswith("pulumi:")]
    if node.get("custom"):
        yield f"{node['type'].rpartition(':')[2]} {name.partition('/')[2]}"
    elif all(resource.get("custom") for resource in below):
        yield f"{node['type']}: {', '.join(sorted(next(_tree(leaf, resources)) for leaf in below))}"
    else:
        yield f"{node['type']} {name}"
        for branch in below:
            yield from (f"{'└─' if branch is below[-1] else '├─'} {line}" for line in _tree(branch, resources))


def _rotate(environment: Environment) -> None:
    def deployments() -> set[str]:
        return {obj["metadata"]["uid"] for obj in environment.sandbox.client.list(DEPLOYMENT, NAMESPACE)}

    environment.story.heading("The Keystone password is rotated")
    before, started = deployments(), len(environment.started_pods())
    environment.sandbox.client.patch(
        SECRET, NAMESPACE, "neutron-keystone", {"stringData": {"password": "another-password"}}
    )
    until(lambda: len(set(environment.started_pods()[started:])) == len(before), "new pods of every Deployment", 120)
    environment.follow(_NEUTRON, show=False)
    require(deployments() == before, "a Deployment was replaced")
    rolled = ", ".join(
        f"{count} of {owner}" for owner, count in sorted(Counter(environment.started_pods()[started:]).items())
    )
    environment.story.line(f"Pods rolled, and no object was replaced: {rolled}", "green")


def _repair(environment: Environment) -> None:
    environment.story.heading("Someone deletes the Service")
    started = environment.started_pods()
    require(environment.sandbox.client.delete(SERVICE, NAMESPACE, "neutron"), "there was no Service to delete")
    until(lambda: environment.get(SERVICE, "neutron"), "the Service to come back", 120)
    environment.follow(_NEUTRON, show=False)
    require(environment.started_pods() == started, "the repair restarted a pod")
    environment.story.line("The Service is back, and no pod was restarted", "green")


def _back_up(environment: Environment) -> None:
    environment.story.heading("A backup is taken. Its Job is simulated, so the dump holds nothing")
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": CLAIM.api_version, "kind": CLAIM.name, "metadata": {"name": "backups"}, "spec": size}
    environment.sandbox.apply(claim, NAMESPACE)
    block = {"claimName": "backups", "image": {"repository": "docker.io/library/mariadb", "tag": "11.4"}}
    environment.sandbox.client.patch(NEUTRON, NAMESPACE, "neutron", {"spec": {"backup": block}})
    environment.follow(_NEUTRON, show=False)
    dump = environment.neutronctl("backup", "neutron").split()[-1]
    require(dump in environment.neutronctl("backup", "list", "neutron"), "the claim does not list the new dump")
