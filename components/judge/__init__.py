"""The one judge of a change: what it would mean to put another revision in force.

The release gate, previews, `accept`, `undo`, rollouts, rollbacks and restores all ask `judge`. It is pure.
"""

from components.judge import dumps, losses, releases, traps
from components.judge.judgement import RISKS, Finding, Judgement, Objection, Risk
from components.judge.losses import database_identity
from crds.agent import AgentSpec
from crds.blocks.backup import Dump, RestoreStatus
from crds.blocks.status import schema_in
from crds.neutron import NeutronSpec
from kube.kinds import Json

__all__ = ["RISKS", "Finding", "Judgement", "Objection", "Risk", "database_identity", "judge"]

Spec = NeutronSpec | AgentSpec

_BEFORE_LOADED = ("Checking", "BackingUp", "Stopping", "Loading")


def judge(
    before: Spec | None, after: Spec, record: Json, *, dump: Dump | None = None, accepted: Spec | None = None
) -> Judgement:
    """`before` is the spec in force, or None if none is known. `record` is the record, or the status that mirrors it.

    With `dump`, that is restored along with the change. A restore that the record has under way counts by itself.
    `accepted` is the spec that the operator has been working towards, if it is known.
    """
    restarts = before is not None and before != after
    if isinstance(after, AgentSpec):
        found = losses.of_agent(before, after) if isinstance(before, AgentSpec) else ()
        return Judgement(tuple(found), restarts=restarts)
    earlier = before if isinstance(before, NeutronSpec) else None
    installed_in = schema_in(record).database or (database_identity(earlier.database) if earlier else "")
    moves = installed_in not in ("", database_identity(after.database))
    if dump is None and (restore := RestoreStatus.parse(record.get("restore"))).phase in _BEFORE_LOADED:
        dump = restore.dump
    findings = list(losses.of_neutron(earlier, after, moves=moves))
    if dump is not None:
        findings[:0] = [losses.restore(dump, installed_in, after)]
        unfit = dumps.against_dump(after, dump, record) or releases.tag_mismatch(after)
        return Judgement(tuple(findings), unfit, restarts=True, moves=moves)
    findings[:0] = [losses.move(installed_in, after)] if moves else []
    trap = traps.of_upgrade(earlier, after, record)
    findings += releases.migrations(after, record, moves=moves, trap=trap)
    objection = releases.objection(after, record, moves=moves)
    given_up = isinstance(accepted, NeutronSpec) and accepted.open_stack_release != after.open_stack_release
    migrates = releases.begins_upgrade(after, record, given_up=given_up)
    return Judgement(tuple(findings), objection, restarts, moves, migrates, trap)
