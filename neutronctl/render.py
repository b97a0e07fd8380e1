"""`neutronctl render`."""

from collections.abc import Iterator

import click
import yaml

from components.forecast import Forecast, Overlay, forecast
from components.masking import masked_manifest
from components.plan.memory import MemoryView
from components.plan.missing import ALSO
from components.plan.result import PlanStop
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT, View, cluster_of, describe_cluster
from crds import documents
from crds.reading.sources import Source, named
from kube.kinds import CLUSTER_SECRET_STORE, SECRET, SECRET_STORE, Json, kind_of
from kube.objects import merged
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.common.files import inputs_among, placed_in, resources_among
from neutronctl.common.options import PULL_POLICIES, file_options
from stacks.preview.applying import as_stored


class _BlockDumper(yaml.SafeDumper):
    """Config files and scripts as blocks, and no anchors."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_BlockDumper.add_representer(str, _BlockDumper.represent_text)


@click.command("render")
@file_options(required=True)
@click.option("-n", "--namespace", help="The namespace of objects that name none.  [default: default]")
@click.option("--default-image-pull-policy", type=click.Choice(PULL_POLICIES), help="As the operator's flag.")
@click.option("--operator-namespace", default="", help="Where the operator runs; a NetworkPolicy lets it in.")
def command(
    paths: tuple[Source, ...],
    recursive: bool,
    namespace: str | None,
    default_image_pull_policy: str | None,
    operator_namespace: str,
) -> None:
    """Print the children of the resources in files as YAML, without a cluster.

    The files also hold the inputs: the Secrets, and any store, MariaDB, RabbitmqCluster or OVN resource with the
    status that it reports. Secret values and their digests are masked, so the output is to read, not to apply.
    """
    found, warnings = documents.load(paths, recursive=recursive)
    for warning in warnings:
        click.echo(f"warning: {printable(str(warning))}", err=True)
    resources = list(placed_in(resources_among(found), namespace, "default"))
    if not resources:
        raise UserError(f"no Neutron or NeutronMetadataAgent in {named(paths)}")
    inputs = [as_stored(obj) for _, obj in placed_in(inputs_among(found), namespace, "default")]
    files = MemoryView(unserved={CLUSTER_SECRET_STORE, SECRET_STORE} - set(map(kind_of, inputs)))
    for cluster in {MANAGEMENT, *(cluster_of(resource) for _, resource in resources)}:
        files.add(inputs, cluster)
    view, settings = Overlay(files), Settings(default_image_pull_policy or "", operator_namespace)
    texts, obstacles = list[str](), []
    for document, resource in resources:
        result = forecast(_newly_created(resource), view, settings)
        view.take_up(result.view)
        if result.stop:
            obstacles.append(
                f"{document.file}:{document.line}: {result.plan.owner.key}: {_obstacle(result.stop, view)}"
            )
        texts += _children(result, known_uid="uid" in resource["metadata"])
    if obstacles:
        raise UserError("\n  ".join(["the files are not enough to render from:", *map(printable, obstacles)]))
    click.echo("---\n".join(texts), nl=False)


def _newly_created(resource: Json) -> Json:
    uid = resource["metadata"].get("uid") or f"{resource['kind']}/{resource['metadata']['name']}"
    return merged(resource, {"metadata": {"uid": uid}, "spec": {"suspend": False}}) | {"status": {}}


def _obstacle(stop: PlanStop, view: View) -> str:
    needs = (
        [f"it needs {', '.join(map(str, stop.absent))}; add {'those' if stop.absent[1:] else 'that'} to the files"]
        if stop.absent
        else []
    )
    first = view.get(*stop.missing) if stop.missing else None
    if first and first["kind"] == SECRET.name:
        keys = ", ".join(sorted(first.get("data", ()))) or "none"
        needs.append(f"{stop.missing} lacks a key or a valid value (its keys: {keys})")
    elif first:
        needs.append(f"{stop.missing} needs the status that it reports when ready")
    if not needs:
        return str(stop)
    all_said = not first and stop.message.count(ALSO) < len(stop.absent)
    return "; ".join(needs if all_said else [*needs, f"the operator would say {stop}"])


def _children(result: Forecast, *, known_uid: bool) -> Iterator[str]:
    owner = result.plan.owner
    origin = f"# Of {owner.key}" + (f", on {describe_cluster(owner.cluster)}" if owner.cluster else "")
    for child in result.plan.children.values():
        if child.manifest:
            shown = masked_manifest(child.manifest)
            if not known_uid:
                shown["metadata"].pop("ownerReferences", None)
            yield f"{origin}\n{yaml.dump(shown, Dumper=_BlockDumper, sort_keys=False, allow_unicode=True, width=120)}"
