"""What the Jobs of backups and restores report, about claims that exist only here. No data is dumped or loaded."""

import time
from collections import defaultdict
from typing import NamedTuple

from kube.kinds import Json
from kube.objects import dig, entries
from sandbox.kubelet.status import COMPLETED, State

_SIZE = 48 * 1024


class _Dump(NamedTuple):
    cloud: str
    release: str
    expanded_to: str
    image: str


class Claims:
    def __init__(self) -> None:
        self._dumps: defaultdict[tuple[str, str], dict[str, _Dump]] = defaultdict(dict)
        self.endings: dict[str, State] = {}
        """By the pod's UID, so that a second look at a pod writes no second dump."""

    def ending(self, pod: Json, container: Json) -> State:
        """Any other Job's container just completes."""
        given = {each["name"]: each.get("value", "") for each in entries(container, "env")}
        if not given.keys() >= {"CLAIM", "CLOUD", "REPORT"}:
            return COMPLETED
        if (uid := dig(pod, "metadata", "uid")) not in self.endings:
            self.endings[uid] = _run(self._dumps[pod["metadata"]["namespace"], given["CLAIM"]], given)
        return self.endings[uid]


def _run(dumps: dict[str, _Dump], given: dict[str, str]) -> State:
    cloud = given["CLOUD"]

    def described(name: str) -> str:
        dump = dumps[name]
        other = "" if dump.cloud == cloud else dump.cloud
        return f"dump|{name}|{other}|{dump.release}|{dump.expanded_to}|{_SIZE}|{dump.image}"

    if "KEEP" in given:
        return State(exit_code=0, message=described(_write(dumps, given)))
    if "DUMP" not in given:
        return State(exit_code=0, message="\n".join([*map(described, reversed(dumps)), f"total|{len(dumps)}"]))
    if (name := given["DUMP"]) not in dumps:
        # A restore that is asked for by annotation may name a dump from before this sandbox.
        absent = State(exit_code=1, message=f"error|claim {given['CLAIM']} has no dump {name}")
        return COMPLETED if given.get("REQUEST") else absent
    fits = not given.get("REQUEST") or dumps[name].release in ("", given.get("RELEASE"))
    return State(exit_code=int(not fits), message=described(name))


def _write(dumps: dict[str, _Dump], given: dict[str, str]) -> str:
    cloud, now = given["CLOUD"], time.time()
    while (name := f"{cloud}_{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(now))}.sql.gz") in dumps:
        now += 1
    dumps[name] = _Dump(cloud, given["RELEASE"], given["EXPANDED_TO"], given["IMAGE"])
    own = [each for each, dump in dumps.items() if dump.cloud == cloud]
    for old in set(own[: -int(given["KEEP"])] if given["KEEP"] else ()) - set(given["PROTECTED"].split()):
        del dumps[old]
    return name
