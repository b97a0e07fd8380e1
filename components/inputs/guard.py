"""The guard on certificates: a bad one rolls no pod, and the pods keep the last good one.

The kubelet passes any change of a Secret on to the pods that mount it. So they mount a copy, which takes only good
certificates. Only a change is refused: what the pods have already, or get at a first install, is only named.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from components.inputs import certificates
from components.inputs.certificates import Files, Roles
from components.inputs.credentials import derive_secret, retire_secret
from components.inputs.references import SecretKeys
from components.inputs.rotations import noted_digests, short_digest
from components.plan.child import ChildId, mounted
from components.plan.context import AnyContext, Trouble
from components.plan.digests import digest, framed_digest
from components.plan.outcome import Wait
from components.plan.view import ObjectRef
from components.workloads.volumes import extra_sources, is_copy, missing_mounts
from crds.names import Derived
from kube.kinds import DAEMON_SET, DEPLOYMENT, SECRET, Json
from kube.objects import secret_data

_EXTRA = "extra-mounts"
_OTHERS = ""
"""The key under which the files of a folder are noted that are no certificates."""
_CERTIFICATE_OPTION = re.compile(r"(ca|cert|certificate)_?(file|cert)$|certificate$")
_KEY_OPTION = re.compile(r"(^|ssl_|tls_)key_?file$")


class Guarded(NamedTuple):
    """Keys of Secrets that one volume mounts."""

    what: str
    """The name of their digest."""
    volume: str
    sources: Sequence[SecretKeys]


def guard_mounts(ctx: AnyContext, volumes: Sequence[Guarded]) -> Wait | None:
    """These volumes, and those of `spec.extraMounts`. Their content rolls the pods: Neutron reads most files once."""
    if waiting := next(missing_mounts(ctx), None):
        return waiting
    waits = [_guard_keys(ctx, each, place) for each in volumes for place in range(len(each.sources))]
    if waiting := next(filter(None, waits), None) or _guard_folders(ctx):
        return waiting
    for name in (live["metadata"]["name"] for live in ctx.children.owned(SECRET)):
        if is_copy(ctx, name) and name not in ctx.readings.copies.values():
            retire_secret(ctx, name)
    return None


def _guard_keys(ctx: AnyContext, guarded: Guarded, place: int) -> Wait | None:
    name, keys = guarded.sources[place]
    source, values = ctx.home.ref(SECRET, name), ctx.input_secret(name) or {}
    files, copy = {key: values.get(key, b"") for key in keys}, _copy_of(ctx, source, keys)
    roles, kept = certificates.of_keys(keys), _kept_in(ctx, copy)
    passed: Files | Wait | None = None
    if kept or all(files.values()):
        passed = screen(ctx, guarded.what, source, files, roles, kept)
    else:
        _hold(ctx, guarded.what, source, keys)  # the kubelet waits for it
    if isinstance(passed, Wait):
        return passed
    _keep_copy(ctx, (guarded.volume, place), copy, passed, roles)
    if passed:
        ctx.readings.files[name, tuple(keys)] = passed
    return None


def _guard_folders(ctx: AnyContext) -> Wait | None:
    digests = {}
    for volume, folder, source, files in extra_sources(ctx):
        copy = _copy_of(ctx, source, ())
        kept = _kept_in(ctx, copy)
        roles = certificates.of_folder(files, kept, _named_in(ctx, folder))
        if isinstance(passed := screen(ctx, _EXTRA, source, files, roles, kept), Wait):
            return passed
        if roles.names:
            _keep_copy(ctx, (volume, 0), copy, passed, roles)
        mounts = files if passed is None else passed
        others = {name: b"" if name in roles.names else content for name, content in mounts.items()}
        ctx.readings.note(_EXTRA, source, {_OTHERS: framed_digest(others).encode()})
        digests[folder] = framed_digest(mounts).encode()
    if digests:
        ctx.roll_on(_EXTRA, framed_digest(digests))
    return None


def _named_in(ctx: AnyContext, folder: str) -> Roles:
    """The files of the folder that options of `extraConfig` take for a certificate, or for a key."""
    options = (option for section in (ctx.spec.extra_config or {}).values() for option in section.items())
    paths = [(key, *value.rpartition("/")[::2]) for key, value in options if isinstance(value, str) and "/" in value]
    within = [(key, name) for key, parent, name in paths if parent == folder.rstrip("/")]
    patterns = (_CERTIFICATE_OPTION, _KEY_OPTION)
    return Roles(*(frozenset(name for key, name in within if each.search(key)) for each in patterns))


def _copy_of(ctx: AnyContext, source: ObjectRef, keys: Sequence[str]) -> str:
    parts = (ctx.owner.key.kind, source.kind.name, source.name, *keys)
    return ctx.derived(Derived.CERTIFICATES, digest(" ".join(parts).encode()))


def _kept_in(ctx: AnyContext, copy: str) -> dict[str, bytes]:
    """One that has lost its owner in a restore is not among the related ones."""
    live = next((each for each in ctx.children.related(SECRET) if each["metadata"]["name"] == copy), None)
    live = live or (ctx.children.live(SECRET, copy) if _is_mounted(ctx, ChildId(SECRET, copy)) else None)
    return secret_data(live) if live and ctx.owner.owns_or_inherits(live) else {}


def _keep_copy(ctx: AnyContext, slot: tuple[str, int], copy: str, passed: Files | None, roles: Roles) -> None:
    """What has never been a certificate gets no copy."""
    sound = passed is not None and all(fault.dated for fault in certificates.faults(passed, roles, ctx.view.now))
    if passed is not None and sound:
        derive_secret(ctx, copy, passed)
    if sound or _is_mounted(ctx, ChildId(SECRET, copy)):
        ctx.readings.copies[slot] = copy


def _workloads(ctx: AnyContext) -> list[Json]:
    kinds = (kind for kind in (DEPLOYMENT, DAEMON_SET) if kind in ctx.children.kinds)
    return [live for kind in kinds for live in ctx.children.related(kind)]


def _is_mounted(ctx: AnyContext, source: ChildId) -> bool:
    return any(source in mounted(live) for live in _workloads(ctx))


def _hold(ctx: AnyContext, what: str, source: ObjectRef, names: Sequence[str]) -> None:
    """The pods keep the digest that they have."""
    ctx.readings.held.add(what)
    ctx.readings.note(what, source, dict.fromkeys(names, b""))


def screen(
    ctx: AnyContext, what: str, source: ObjectRef, files: Files, roles: Roles, kept: Files, mirror: str = ""
) -> Files | Wait | None:
    """What the pods are to have: `files`, or else the certificates and keys that are `kept` in the copy.

    None if those are refused and there is no copy. A `Wait` if no pod has had this source yet, itself or
    through the Secret `mirror`.
    """
    now = ctx.view.now
    faults = list(certificates.faults(files, roles, now))
    noted = noted_digests(ctx, source, [*roles.names, *([_OTHERS] if what == _EXTRA else [])]) if faults else {}
    if any(short_digest(ctx, digest(kept.get(name, b""))) != noted[name] for name in noted.keys() - {_OTHERS}):
        kept = {}  # someone has changed the copy
    mounted_as = ChildId(SECRET, mirror) if mirror else ChildId(source.kind, source.name)
    new = _new_files(ctx, mounted_as, files, noted, kept) if faults else ()
    if refused := [fault for fault in faults if any(name in new or name not in files for name in fault.files)]:
        for fault in (each for each in refused if each.passes_at):
            ctx.look_again(fault.passes_at - now)
        causes = f"In {source}, {', and '.join(fault.text for fault in refused)}"
        if not (kept or noted):
            return Wait("CertificateRefused", f"{causes}. No pod is given it", missing=source)
        ctx.readings.troubles.append(Trouble("refused", f"{causes}. No pod rolls for it"))
        if not kept:
            _hold(ctx, what, source, roles.names)
            return None
        others = {name: content for name, content in files.items() if name not in roles.names}
        files = others | {name: kept[name] for name in roles.names if name in kept}
        roles = Roles(*(names.intersection(files) for names in roles))
        faults = list(certificates.faults(files, roles, now))
    _note(ctx, what, source, files, roles, faults)
    return files


def _new_files(ctx: AnyContext, source: ChildId, files: Files, noted: Mapping[str, str], kept: Files) -> set[str]:
    """Those that the pods do not have yet. At a first install none is."""
    if noted:
        return {name for name, content in files.items() if short_digest(ctx, digest(content)) != noted.get(name)}
    if kept:
        return {name for name, content in files.items() if content != kept.get(name)}
    return set() if not _workloads(ctx) or _is_mounted(ctx, source) else set(files)


def _note(
    ctx: AnyContext, what: str, source: ObjectRef, files: Files, roles: Roles, faults: Sequence[certificates.Fault]
) -> None:
    readings, now = ctx.readings, ctx.view.now
    readings.note(what, source, {name: files.get(name, b"") for name in roles.names})
    if faults:
        causes = f"In {source}, {', and '.join(fault.text for fault in faults)}"
        real = certificates.has_pem(files, roles)
        readings.troubles.append(Trouble("in use", f"{causes}. The pods have it") if real else Trouble("none", causes))
    for name in sorted(roles.certificates):
        if period := certificates.validity(files, roles, name, now):
            readings.periods[str(source), name] = period
            for moment in (each for each in (period.start - certificates.CLOCK_SKEW_SECONDS, period.end) if each > now):
                ctx.look_again(moment - now)
