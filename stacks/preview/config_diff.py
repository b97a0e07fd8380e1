"""The config files that the pods have now against those that they would get, line by line."""

from collections import Counter, deque
from collections.abc import Iterator

from components.masking import masked_config
from components.plan.child import ChildId, pod_spec
from components.plan.result import Plan
from components.plan.view import View
from components.planner import PIPELINES
from crds.annotations import RECORD_LABEL
from kube.kinds import CONFIG_MAP, Json
from kube.objects import dig, label, text_at
from stacks.preview.report import FileDiff

_Line = tuple[str, str]
"""With the heading of its section."""


def config_diffs(final: Plan, view: View) -> list[FileDiff]:
    """A way back to an earlier ConfigMap creates none, so the comparison starts from the workload."""
    workload = ChildId(*PIPELINES[final.owner.key.kind].workloads(final.owner.key.name)[0])
    manifests = {child.id: child.manifest for child in final.children.values() if child.manifest}
    declared = {id_.name: each for id_, each in manifests.items() if id_.kind == CONFIG_MAP and _is_config(each)}
    if not declared:
        return []
    after = (declared.get(_config_name(manifests.get(workload))) or list(declared.values())[-1])["data"]
    before = dig(_in_use(final, view, workload), "data") or {}
    return [
        FileDiff(name, name not in before, list(line_diff(before.get(name, ""), after.get(name, ""))))
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]


def _is_config(config_map: Json) -> bool:
    return not label(config_map, RECORD_LABEL)


def _config_name(workload: Json | None) -> str:
    volumes = pod_spec(workload).get("volumes") or ()
    return next((text_at(volume, "configMap", "name") for volume in volumes if volume["name"] == "config"), "")


def _in_use(plan: Plan, view: View, workload: ChildId) -> Json | None:
    owner = plan.owner
    if mounted := _config_name(view.get(owner.cluster, workload.kind, owner.key.namespace, workload.name)):
        return view.get(owner.cluster, CONFIG_MAP, owner.key.namespace, mounted)
    published = filter(_is_config, filter(owner.owns, view.related(owner.cluster, CONFIG_MAP, owner.key)))
    return max(published, key=lambda live: live["metadata"]["creationTimestamp"], default=None)


def line_diff(before: str, after: str) -> Iterator[str]:
    """The lines that differ, each run under the heading of its section."""
    heading = ""
    for sign, (section, line) in _differing(deque(_in_sections(before)), deque(_in_sections(after))):
        if section not in (heading, line):
            yield f" {section}"
        heading = section
        yield sign + masked_config(line, section.strip("[]"))


def _differing(old: deque[_Line], new: deque[_Line]) -> Iterator[tuple[str, _Line]]:
    """One walk over both files, since difflib's time grows with the square of their length.

    Our files are sorted, so this is the shortest diff unless the lines of a repeated option changed places.
    """
    in_old, in_new = Counter(old), Counter(new)
    while old or new:
        if old and new and old[0] == new[0]:
            in_old[old.popleft()] -= 1
            in_new[new.popleft()] -= 1
        elif old and (not in_new[old[0]] or in_old[new[0]]):
            in_old[old[0]] -= 1
            yield "-", old.popleft()
        else:
            in_new[new[0]] -= 1
            yield "+", new.popleft()


def _in_sections(text: str) -> list[_Line]:
    lines, section = [], ""
    for line in filter(None, text.split("\n")):
        section = line if line.startswith("[") else section
        lines.append((section, line))
    return lines
