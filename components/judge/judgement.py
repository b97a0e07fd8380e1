"""What the judge answers."""

from typing import Literal, NamedTuple, get_args

Risk = Literal["none", "restart", "schema", "irreversible", "data-loss"]
RISKS: tuple[Risk, ...] = get_args(Risk)
"""From the least to the greatest."""


class Finding(NamedTuple):
    """Something that outlasts a restart of the pods, as a whole sentence."""

    risk: Risk
    text: str


class Objection(NamedTuple):
    """Why the way is closed, in the words of the `DatabaseReady` condition."""

    reason: Literal[
        "DatabaseMoveRefused",
        "DowngradeNotSupported",
        "ImageReleaseMismatch",
        "RestoreAwaitingSpec",
        "UpgradePathInvalid",
        "UpgradeTargetChanged",
        "VersionParseError",
    ]
    message: str
    incomplete: bool = False
    """The spec may be half edited, so the operator waits, where it otherwise fails."""

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class Judgement(NamedTuple):
    findings: tuple[Finding, ...] = ()
    objection: Objection | None = None
    """None if the way is open."""
    restarts: bool = False
    """Pods may restart. Only a forecast can tell which do."""
    moves: bool = False
    """The pods would use another database than the one that the release is installed in."""
    migrates: bool = False
    """An upgrade would run its migrations. A db-sync does not count: it changes a schema only once approved."""
    no_abort: str = ""
    """Why the upgrade that is asked for cannot be aborted once its expand has started."""

    @property
    def risk(self) -> Risk:
        least: Risk = "restart" if self.restarts else "none"
        return max((finding.risk for finding in self.findings), key=RISKS.index, default=least)

    @property
    def reasons(self) -> list[str]:
        return [finding.text for finding in self.findings]

    @property
    def needs_yes(self) -> bool:
        return self.moves or self.migrates
