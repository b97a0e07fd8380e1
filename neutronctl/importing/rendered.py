"""The options that the operator would render for a draft, from the planner itself."""

from components.forecast import forecast
from components.plan.child import pod_spec
from components.plan.memory import MemoryView
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT
from crds.admission import review
from crds.config.catalog import Catalog
from crds.faults import Node
from crds.rules import envelope
from kube.kinds import CONFIG_MAP, SECRET, Json
from kube.objects import merged
from neutron_base.errors import UserError
from neutron_base.redact import printable
from neutronctl.importing.config_files import Value, Values, effective
from neutronctl.importing.draft import Draft
from stacks.preview.applying import as_stored

# No password changes a config file, and this one passes every gate.
_ANY_VALUE = "rabbit://host/"
_OTHER_FILES = ("uwsgi.ini", "logging.conf")


def check(draft: Draft) -> None:
    """Raises UserError unless the resource is admitted."""
    resource = draft.resource()
    if faults := [*envelope.faults(Node(resource)), *review(resource).faults]:
        lines = [printable(str(fault)) for fault in faults]
        raise UserError("\n  ".join(["the manifest would be refused:", *lines]))


def by_the_operator(draft: Draft, known: Catalog) -> Values:
    check(draft)
    where = {"namespace": draft.namespace or "default"}
    head = {"apiVersion": SECRET.api_version, "kind": SECRET.name}
    mounted = {mount["secretRef"]["name"] for mount in draft.spec.get("extraMounts", ())}
    content = {name: dict.fromkeys(keys, _ANY_VALUE) for name, keys in (*draft.secrets.items(), *draft.awaited.items())}
    content |= {name: files for name, files in draft.secrets.items() if name in mounted}
    secrets = [
        as_stored({**head, "metadata": {"name": name, **where}, "stringData": content[name]}) for name in content
    ]
    view = MemoryView()
    view.add(secrets, MANAGEMENT)
    resource = merged(draft.resource(), {"metadata": {"uid": draft.name, **where}, "status": {}})
    result = forecast(resource, view, Settings())
    if result.stop:
        raise UserError(f"the operator would not run the manifest: {result.stop}")
    files = [
        (name, text)
        for child in result.plan.children.values()
        if child.manifest and child.id.kind == CONFIG_MAP and child.id.name.startswith(f"{draft.name}-config-")
        for name, text in child.manifest["data"].items()
        if name not in _OTHER_FILES
    ]
    manifests = [child.manifest for child in result.plan.children.values() if child.manifest]
    return _from_variables(manifests, known) | effective(files, known, limited=False)


def _from_variables(manifests: list[Json], known: Catalog) -> Values:
    """The options that pods get from Secrets, as variables. Their values are not known here."""
    containers = (each for manifest in manifests for each in pod_spec(manifest).get("containers", ()))
    variables = {entry["name"] for container in containers for entry in container.get("env", ())}
    return {
        option[:2]: Value(option[:2], "", option[:2], [], option, lines=[_ANY_VALUE], secret=True)
        for section in known.values()
        for option in section.details.values()
        if f"OS_{option.section}__{option.name}".upper() in variables
    }
