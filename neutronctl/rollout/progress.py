"""Drawing a rollout's progress by wave and cluster, and the list of rollouts."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.text import Text

from components.rollouts import rollout_status
from components.rollouts.rollout_status import Entry, TargetState
from kube.kinds import Json
from kube.objects import dig, text_at
from neutron_base.redact import printable, redact
from neutronctl.common.formatting import age, column_widths
from neutronctl.common.tables import Cell, table

_BAR = 20
_LONGEST_MESSAGE = 120
_PHASE_STYLES = {"Succeeded": "green", "Progressing": "cyan", "Pending": "yellow", "AwaitingApproval": "yellow"}
_STATE_STYLES = {
    TargetState.WAITING: "dim",
    **dict.fromkeys((TargetState.PASSED, TargetState.RESTORED), "green"),
    **dict.fromkeys(
        (TargetState.BLOCKED, TargetState.AWAITING_APPROVAL, TargetState.UNVERIFIED, TargetState.KEPT), "yellow"
    ),
    **dict.fromkeys((TargetState.FAILED, TargetState.RESTORE_FAILED), "red"),
}


def draw(rollout: Json) -> Text:
    """From the rollout alone, as the API server returns it."""
    phase, entries = rollout_status.phase_of(rollout), rollout_status.entries_of(rollout)
    title = rollout_status.full_title(rollout) + (
        "" if rollout_status.has_patches(rollout) else f", round {rollout_status.round_of(rollout)}"
    )
    lines = [Text.assemble((f"{title}: ", "bold"), (printable(phase), f"bold {_PHASE_STYLES.get(phase, 'red')}"))]
    message = text_at(rollout, "status", "message") or "No operator has reported on it yet"
    if rollout_status.reason_of(rollout) == "Blocked" and (
        rows := [e for e in entries if e.state is TargetState.BLOCKED]
    ):
        whole = message.partition(f"{rows[0].title}: ")[0]
        message = f"{whole}Nothing is patched until no target is Blocked"
    lines += [Text(f"  {printable(line)}") for line in message.splitlines()]
    widths = column_widths(map(_cells, entries))
    for wave in [*(dig(rollout, "spec", "waves") or ()), {"name": ""}] if entries else ():
        members = [entry for entry in entries if entry.wave == wave["name"]]
        if members or wave["name"]:
            lines += [Text(), _heading(wave, members)]
            lines += [_row(entry, widths) for entry in sorted(members, key=lambda entry: entry.cluster)]
    return Text("\n").join(lines)


def listing(rollouts: Iterable[Json], now: float) -> Text:
    rows: list[Sequence[Cell]] = [("NAMESPACE", "NAME", "PHASE", "ROUND", "WAVE", "PASSED", "AGE", "MESSAGE")]
    for rollout in rollouts:
        phase = rollout_status.phase_of(rollout)
        states = [each.get("state") for each in dig(rollout, "status", "targets") or ()]
        rows.append(
            (
                rollout_status.namespace_of(rollout) or "-",
                rollout_status.name_of(rollout),
                (phase, _PHASE_STYLES.get(phase, "red")),
                "-" if rollout_status.has_patches(rollout) else str(rollout_status.round_of(rollout)),
                text_at(rollout, "status", "currentWave") or "-",
                f"{states.count(TargetState.PASSED)}/{len(states)}",
                age(rollout["metadata"]["creationTimestamp"], now),
                textwrap.shorten(redact(text_at(rollout, "status", "message")).partition("\n")[0], _LONGEST_MESSAGE),
            )
        )
    return table(rows)


def settings_of(wave: Json) -> str:
    """Such as `2 at a time, soak 10m, needs approval`."""
    soak = f"soak {wave['soak']}" if wave.get("soak") else ""
    approval = "needs approval" if wave.get("requireApproval") else ""
    checks = [f"check {text_at(check, 'cronJobRef', 'name') or 'built-in'}" for check in wave.get("checks") or ()]
    return printable(", ".join(filter(None, (f"{wave.get('maxParallel', 1)} at a time", *checks, soak, approval))))


def _heading(wave: Json, members: list[Entry]) -> Text:
    if not wave["name"]:
        return Text("In no wave", "bold")
    name = (f"Wave {printable(wave['name'])}", "bold")
    if not members:
        return Text.assemble(name, "  has no target")
    passed = sum(entry.state is TargetState.PASSED for entry in members)
    filled = _BAR * passed // len(members)
    tally = f"{passed}/{len(members)} passed ({settings_of(wave)})"
    return Text.assemble(name, "  ", ("█" * filled, "green"), ("░" * (_BAR - filled), "dim"), "  ", tally)


def _cells(entry: Entry) -> tuple[str, str, str]:
    return printable(entry.cluster or "(local)"), printable(entry.title), entry.state.value


def _row(entry: Entry, widths: list[int]) -> Text:
    cluster, title, state = (cell.ljust(width) for cell, width in zip(_cells(entry), widths, strict=True))
    row = Text.assemble(
        f"  {cluster}  {title}  ", (state, _STATE_STYLES.get(entry.state, "cyan")), f"  {printable(entry.message)}"
    )
    row.rstrip()
    return row
