"""Warnings about an annotation of ours that would not do what its author meant. No annotation is refused."""

import difflib
import re
from collections.abc import Iterator

from crds import annotations
from crds.annotations import PREFIX, SET_BY_USERS, Request
from crds.blocks.workloads import Image
from crds.faults import Caution, Node, nearest, shown, suggestion
from crds.rules.labels import subdomain_problem
from crds.rules.spelling import near_miss
from crds.values import rehearsal_request
from crds.values.dump_request import DumpRequest

_NAMES = [key.removeprefix(PREFIX) for key in SET_BY_USERS]


def cautions(root: Node) -> Iterator[Caution]:
    for key, field in root["metadata"]["annotations"].entries():
        if problem := _problem(root, key, field):
            yield field.caution(f"{field.path}: {problem}")
    for key, field in root["metadata"]["labels"].entries():
        if key in SET_BY_USERS:
            yield field.caution(f"{field.path}: ignored as a label; move it to metadata.annotations")


def _problem(root: Node, key: str, field: Node) -> str:
    kind = root["kind"].text
    if key not in SET_BY_USERS:
        return _unknown(kind, key) if key not in annotations.ALSO_ON_RESOURCES and _is_meant_for_us(key) else ""
    grammar = SET_BY_USERS[key]
    if kind not in (kinds := [each.name for each in grammar.kinds]):
        return f"ignored on a {kind}; it is only read on: {', '.join(kinds)}"
    if not isinstance(field.value, str):
        return ""  # the API server refuses it
    if not re.fullmatch(grammar.pattern, field.text, re.DOTALL):
        return f"{shown(field.text)}: write {grammar.expected}"
    try:
        if field.text:
            _check_subject(key, field.text, root["spec"])
    except ValueError as error:
        return str(error)[:400]
    return ""


def _split(key: str) -> tuple[str, str]:
    """The prefix and the name, also if a dot stands for the slash."""
    prefix, _, name = key.lower().rpartition("/" if "/" in key else ".")
    return prefix, name


def _is_meant_for_us(key: str) -> bool:
    """Other operators have annotations under c5c3.io too, so there the name must be ours."""
    prefix, name = _split(key)
    if difflib.get_close_matches(prefix[:80], [PREFIX.rstrip("/")], cutoff=0.85):
        return True
    return "c5c3" in prefix and near_miss(name, _NAMES) is not None


def _unknown(kind: str, key: str) -> str:
    if name := nearest(_split(key)[1], _NAMES):
        return f'unknown annotation, which is ignored; did you mean "{PREFIX}{name}"?'
    taken = (name for name in _NAMES if any(each.name == kind for each in SET_BY_USERS[PREFIX + name].kinds))
    return f"unknown annotation, which is ignored; under {PREFIX} a {kind} takes {', '.join(taken)}"


def _check_subject(key: str, value: str, spec: Node) -> None:
    """What a pattern cannot tell. Raises ValueError."""
    subject = Request.parse(value).subject
    if key == annotations.RESTORE or (key == annotations.INSPECT_BACKUPS and subject):
        DumpRequest.parse(value)
    elif key == annotations.REHEARSE:
        rehearsal_request.parse(value)
    elif key in annotations.APPROVALS and not Image.parse(subject).is_valid:
        raise ValueError(f"{shown(value)}: write the whole image of the spec, as in registry.example/neutron:2026.2")
    elif key == annotations.CLUSTER_DOMAIN and (domain := value.strip().strip(".").lower()):
        if problem := subdomain_problem(domain):
            raise ValueError(f"{shown(value)}: {problem}")
    elif key == annotations.RETRY and spec["patches"].mapping:
        raise ValueError("a rollout with patches has no rounds; delete it and create it again")
    elif key == annotations.PROMOTE:
        waves = [wave["name"].text for wave in spec["waves"].items()]
        for name in (Request.parse(word.strip()).subject for word in value.split(",")):
            if name and name not in waves:
                raise ValueError(f"the rollout has no wave {shown(name)}{suggestion(name, waves)}")
