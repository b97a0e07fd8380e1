"""The options and mounted files that a spec names, and what the running workloads were given."""

from collections.abc import Iterable, Sequence

from components.plan.child import pod_template
from components.plan.context import AnyContext
from components.plan.digests import framed_digest
from crds.agent import AgentSpec
from crds.annotations import digest_annotation
from crds.config import owned_keys
from crds.config.owned_keys import as_read
from crds.config.settings import catalog_of, name_of
from crds.faults import Node
from crds.neutron import NeutronSpec
from crds.shared import SecretRef
from kube.kinds import DAEMON_SET, DEPLOYMENT, Json
from kube.objects import annotation


def user_options(spec: NeutronSpec | AgentSpec) -> set[tuple[str, str]]:
    """The options that a spec sets, inline or from a Secret, as oslo.config reads their names."""
    inline = {as_read(section, key) for section, options in (spec.extra_config or {}).items() for key in options}
    return inline | {as_read(entry.section, entry.option) for entry in spec.extra_config_from or ()}


def set_by_old_name(ctx: AnyContext) -> Json:
    """The operator's options that the spec sets by an old name, each as None. The present name would win."""
    given, found = user_options(ctx.spec), dict[str, Json]()
    known = catalog_of(Node({"openStackRelease": ctx.spec.open_stack_release})) if given else None
    for name in {name_of(known, *each) for each in given} - given:
        if (owned := owned_keys.find(ctx.owner.key.kind, *name)) and not owned.refused:
            found.setdefault(owned.section, {})[owned.key] = None
    return found


def workloads_with(ctx: AnyContext, what: str, digests: Iterable[str]) -> list[Json]:
    """The workloads whose template has one of these digests of an input already."""
    kinds = (kind for kind in (DEPLOYMENT, DAEMON_SET) if kind in ctx.children.kinds)
    workloads = (live for kind in kinds for live in ctx.children.related(kind))
    known = {form for each in digests for form in (each, ctx.key.digest(each))}
    return [live for live in workloads if annotation(pod_template(live), digest_annotation(what)) in known]


SecretKeys = tuple[str, Sequence[str]]
"""A Secret's name, and the keys of it that become files."""

IDENTITY = ("tls.crt", "tls.key", "ca.crt")


def bundle(ref: SecretRef | None) -> list[SecretKeys]:
    return [(ref.name, [ref.key or "ca.crt"])] if ref else []


def files_digest(ctx: AnyContext, sources: Iterable[SecretKeys]) -> str | None:
    """Of what has passed the guard on certificates. None while one of the files is missing."""
    files: dict[str, bytes] = {}
    for name, keys in sources:
        values = ctx.readings.files.get((name, tuple(keys))) or ctx.input_secret(name) or {}
        if not all(map(values.get, keys)):
            return None
        files |= {f"{name}/{key}": values[key] for key in keys}
    return framed_digest(files)
