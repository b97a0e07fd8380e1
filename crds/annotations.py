"""Every annotation and label of ours. The keys are stored data."""

from typing import NamedTuple, Self

from kube.kinds import AGENT, IDENTITY_ANNOTATION, NEUTRON, OVN_CENTRAL, ROLLOUT_KINDS, Kind

PREFIX = "neutron.c5c3.io/"


class Request(NamedTuple):
    """A value of the form `SUBJECT#MARK`. With another mark, it asks for the same subject again."""

    subject: str
    marked: bool
    mark: str

    @classmethod
    def parse(cls, value: str) -> Self:
        subject, sign, mark = value.partition("#")
        return cls(subject, bool(sign), mark)


_REPLACES = " replaces="


def replacing(current: str, value: str) -> str:
    """A command's value for an annotation. It names the one that it overwrites, which Git may hold and apply again."""
    overwritten = current.partition(_REPLACES)[2] or current
    return f"{value}{_REPLACES}{overwritten}" if overwritten else value


def standing(current: str, *taken_up: str) -> str:
    """The request that counts. A value that one of `taken_up` has replaced asks for nothing new when it comes back."""
    return next((value for value in taken_up if current and value.partition(_REPLACES)[2] == current), current)


class Grammar(NamedTuple):
    """Where an annotation is read, and its values. `crds.rules.annotations` also checks what they name."""

    kinds: tuple[Kind, ...]
    pattern: str = ".*"
    expected: str = ""


def approval_annotation(title: str) -> str:
    """On a Neutron: the image that this migration may run with."""
    return f"{PREFIX}approve-{title.lower()}"


def digest_annotation(what: str) -> str:
    """On a pod template: a digest of that input, so that the pods roll when it changes."""
    return f"{PREFIX}{what}-hash"


def job_annotation(suffix: str) -> str:
    """On a resource: the last run of that Job that was counted."""
    return f"cobaltcore.c5c3.io/last-{suffix}-job-uid"


# Users set these on a Neutron or an agent. All but ORPHAN and COMMIT ask for something, once for each value.
ACCEPT = f"{PREFIX}accept"
RESTART = f"{PREFIX}restart"  # the pod templates repeat it
REFRESH = f"{PREFIX}refresh"
ORPHAN = f"{PREFIX}orphan"
COMMIT = f"{PREFIX}commit"
# On a Neutron.
APPROVALS = tuple(map(approval_annotation, ("Expand", "Contract", "DBSync")))
BACK_UP = f"{PREFIX}backup"
INSPECT_BACKUPS = f"{PREFIX}inspect-backups"
RESTORE = f"{PREFIX}restore"
REHEARSE = f"{PREFIX}rehearse"
CLUSTER_DOMAIN = f"{PREFIX}cluster-domain"
# On a rollout.
PROMOTE = f"{PREFIX}promote"
ABORT = f"{PREFIX}abort"
RETRY = f"{PREFIX}retry"
# On an OVNCentral.
ALLOWED_NAMESPACES = f"{PREFIX}allowed-namespaces"

_BOTH = (NEUTRON, AGENT)
_WORDS = r"(\s*+({}(#([1-9][0-9]*+)?)?)?\s*+(,|\Z))*+"  # with commas between them, each for one round or for any
_ROUND = "and after a # only a round's number"
SET_BY_USERS = {
    ACCEPT: Grammar(_BOTH, "([0-9a-f]{10}(#.*)?)?", "a revision that `neutronctl history` lists, as in 3f9c2a71be"),
    ORPHAN: Grammar(_BOTH, "true|false", '"true"; with any other value, a deletion takes the children along'),
    **dict.fromkeys((RESTART, REFRESH, COMMIT), Grammar(_BOTH)),
    **dict.fromkeys((*APPROVALS, BACK_UP, INSPECT_BACKUPS, RESTORE, REHEARSE, CLUSTER_DOMAIN), Grammar((NEUTRON,))),
    PROMOTE: Grammar(ROLLOUT_KINDS, _WORDS.format("[^#,]++"), f"the names of waves, {_ROUND}"),
    ABORT: Grammar(ROLLOUT_KINDS, _WORDS.format("(halt|rollback)"), f'"halt" or "rollback", {_ROUND}'),
    RETRY: Grammar(ROLLOUT_KINDS, _WORDS.format("[^#,]*+"), f"any new text, {_ROUND}"),
    ALLOWED_NAMESPACES: Grammar((OVN_CENTRAL,)),
}

# The operator sets these on a resource.
OPERATOR_SETTINGS = f"{PREFIX}operator-settings"
REFRESHED = f"{PREFIX}refreshed"  # the last value of REFRESH that was answered
DELETION_MARKER = f"{PREFIX}deletion-marker"  # the UID for which the marker was made
PATCHED_BY = f"{PREFIX}patched-by"  # the rollout that last patched it
_RETAIN_DATABASE = f"{PREFIX}retain-database"  # users of release 0.1.0 were told to set it, and it has no effect
ALSO_ON_RESOURCES = (OPERATOR_SETTINGS, REFRESHED, DELETION_MARKER, PATCHED_BY, IDENTITY_ANNOTATION, _RETAIN_DATABASE)

# On any child.
MANIFEST_HASH = f"{PREFIX}manifest-hash"
REPAIR_NONCE = f"{PREFIX}repair-nonce"
RELEASED = f"{PREFIX}released"  # let go on purpose: who may adopt it again, and the status to start from
SEEDED = f"{PREFIX}seeded"  # only in Pulumi's state
# On a workload or a route.
RENDERING = f"{PREFIX}rendering"
PAUSED = f"{PREFIX}paused"  # stopped for a restore or a migration, and otherwise left as it was
PREVIOUS_CONFIG = f"{PREFIX}previous-config"  # of the last complete rollout's pods, which may still run
PREVIOUS_GRACE = f"{PREFIX}previous-grace-seconds"
NO_TIMEOUTS = f"{PREFIX}timeouts-unsupported"
# On a Job.
POD_SPEC_HASH = "cobaltcore.c5c3.io/pod-spec-hash"  # what it was made from
CREDENTIALS_HASH = digest_annotation("db-connection")
ACCEPTS = f"{PREFIX}accepts"  # the schemas that it may migrate
RUN = f"{PREFIX}run"  # the request or attempt that it belongs to

STACK_LABEL = f"{PREFIX}stack"
RECORD_LABEL = f"{PREFIX}record"  # on the record, the revisions and the key, with the resource's kind
CONFIG_BASE_LABEL = "cobaltcore.c5c3.io/config-base"
CHECK_LABEL = f"{PREFIX}check"  # on the Job of a rollout's check, with the name of the CronJob
