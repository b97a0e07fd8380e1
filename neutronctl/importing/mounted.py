"""The policy and the paste file, which Neutron finds beside its config files. The pods get them as mounts."""

import configparser
import os
import re
from collections.abc import Sequence
from pathlib import Path

from crds.config import catalog
from crds.config.settings import Name
from crds.values.release import parse
from kube.kinds import Json
from neutronctl.importing.draft import Draft, Outcome, text_of

_POLICY_FILE, _POLICY_DIRS = ("oslo_policy", "policy_file"), ("oslo_policy", "policy_dirs")
_PASTE = ("DEFAULT", "api_paste_config")
_USUAL_FOLDER = "/etc/neutron"
_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")


def carry(draft: Draft, folders: Sequence[Path]) -> None:
    _policy_file(draft, folders)
    _policy_dirs(draft, folders)
    _paste_file(draft, folders)


def _find(name: str, folders: Sequence[Path]) -> Path | None:
    """The files may be a copy of /etc/neutron, so a path into that folder is also tried beside them."""
    relative = name.removeprefix(f"{_USUAL_FOLDER}/")
    candidates = [*([Path(name)] if name.startswith("/") else []), *(folder / relative for folder in folders)]
    return next((path for path in candidates if name and os.path.exists(path)), None)  # noqa: PTH110, it never raises


def _mount(draft: Draft, folder: str, reference: Json) -> str:
    draft.spec.setdefault("extraMounts", []).append({"mountPath": folder, "secretRef": reference})
    return folder


def _copied(draft: Draft, suffix: str, option: Name, path: Path | None, files: dict[str, Path | None]) -> Json:
    content = {key: text for key, file in files.items() if file and (text := text_of(file)) is not None}
    if not path or content.keys() != files.keys():
        return draft.await_secret(suffix, list(files), option, "what it names cannot be read on this machine")
    reference = draft.secret(suffix, **content)
    draft.note(Outcome.CHANGED, option, f"{path} went into the Secret {reference['name']}")
    return reference


def _policy_file(draft: Draft, folders: Sequence[Path]) -> None:
    name = draft.take_secret(_POLICY_FILE) if _POLICY_FILE in draft.values else "policy.yaml"
    path = _find(name, folders)
    if path or name not in ("", "policy.yaml"):
        reference = _copied(draft, "policy", _POLICY_FILE, path, {"policy.yaml": path})
        draft.write(_POLICY_FILE, [f"{_mount(draft, '/etc/neutron-policy', reference)}/policy.yaml"])
    elif not name:
        draft.taken.discard(_POLICY_FILE)
    elif old := _find("policy.json", folders):
        draft.note(
            Outcome.CHECK, str(old), "it was not copied; if it is in force, name it in [oslo_policy] policy_file"
        )


def _policy_dirs(draft: Draft, folders: Sequence[Path]) -> None:
    names = draft.values[_POLICY_DIRS].lines if _POLICY_DIRS in draft.values else ["policy.d"]
    mounts: list[str] = []
    for name in filter(None, names):
        path, suffix = _find(name, folders), f"-{len(mounts) + 1}" if mounts else ""
        listed = sorted(each for each in path.glob("*") if each.is_file() and each.name[0] != ".") if path else []
        if not listed and (path or name == "policy.d"):
            continue
        # oslo.policy reads them in the order of their names, which a Secret's keys may be unable to hold.
        keys = [each.name for each in listed]
        keys = keys if all(map(_KEY.fullmatch, keys)) else [f"{number:04}.yaml" for number in range(len(keys))]
        files: dict[str, Path | None] = dict(zip(keys, listed, strict=True)) or {"policy.yaml": None}
        reference = _copied(draft, f"policy-d{suffix}", _POLICY_DIRS, path, files)
        mounts.append(_mount(draft, f"/etc/neutron-policy.d{suffix}", reference))
    if mounts:
        draft.write(_POLICY_DIRS, mounts)
    elif names != ["policy.d"]:
        draft.note(Outcome.DROPPED, _POLICY_DIRS, "its folders hold no file")
    draft.taken.add(_POLICY_DIRS)


def _paste_file(draft: Draft, folders: Sequence[Path]) -> None:
    path = _find(draft.peek(_PASTE) or "api-paste.ini", folders)
    text = text_of(path) if path else None
    try:
        if text and not catalog.is_shipped_paste_file(parse(draft.spec["openStackRelease"]), text):
            reference = _copied(draft, "paste", _PASTE, path, {"api-paste.ini": path})
            file = f"{_mount(draft, '/etc/neutron-paste', reference)}/api-paste.ini"
            draft.spec.setdefault("apiServer", {})["pasteFile"] = file
            draft.note(
                Outcome.CHECK, _PASTE, "it is not Neutron's own; the pods need the middleware and files it names"
            )
        elif text:
            draft.note(Outcome.CHANGED, _PASTE, "the pods read the same file from the image")
        elif path or _PASTE in draft.values:
            advice = "the pods use the image's, and spec.apiServer.pasteFile takes another"
            draft.note(Outcome.DROPPED, _PASTE, f"the file cannot be read on this machine; {advice}")
        else:
            return
    except configparser.Error:
        draft.note(Outcome.DROPPED, _PASTE, f"{path} is no INI file; the pods use the image's")
    draft.taken.add(_PASTE)
