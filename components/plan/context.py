"""What the steps of one pass share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar, cast

from components.plan.child import ChildId, Refusal
from components.plan.children import Children
from components.plan.conditions import Conditions
from components.plan.digests import digest
from components.plan.key import ResourceKey
from components.plan.outcome import Done, Fail, Wait
from components.plan.ownership import Owner
from components.plan.result import Event, FinishedJob
from components.plan.settings import Settings
from components.plan.view import MANAGEMENT, Namespace, ObjectRef, View
from crds.agent import AgentSpec
from crds.annotations import digest_annotation
from crds.names import Derived, named_secrets
from crds.neutron import NeutronSpec
from kube.kinds import SECRET, Json
from kube.objects import secret_data

T = TypeVar("T")
SpecT = TypeVar("SpecT", bound=NeutronSpec | AgentSpec, covariant=True)


class Reading(NamedTuple):
    what: str
    """The name of the pods' digest that covers it."""
    digest: str


class Trouble(NamedTuple):
    kind: Literal["refused", "in use", "none"]
    """`none` is for files that have been no certificates from the start, as in the examples."""
    message: str


@dataclass
class Readings:
    """What one run of the steps has read of the users' credentials and certificates."""

    values: dict[tuple[str, str], Reading] = field(default_factory=dict)
    """By source and key. The empty key stands for the other files of a folder."""
    held: set[str] = field(default_factory=set)
    """The digests that the pods keep, whatever the inputs say."""
    files: dict[tuple[str, tuple[str, ...]], Mapping[str, bytes]] = field(default_factory=dict)
    """By a Secret's name and its mounted keys: what has passed the guard on certificates."""
    copies: dict[tuple[str, int], str] = field(default_factory=dict)
    """By a volume and the place of its source in it: the Secret that it mounts in place of that."""
    periods: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """By source and key: when the pods' certificates are valid."""
    troubles: list[Trouble] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set, repr=False)
    """What to mask in a quote from a pod's log."""

    def note(self, what: str, source: ObjectRef, values: Mapping[str, bytes]) -> None:
        self.values |= {(str(source), key): Reading(what, digest(value)) for key, value in values.items()}
        hidden = (value for key, value in values.items() if key not in ("username", "host", "port"))
        self.secrets.update(value.decode(errors="replace") for value in hidden)


class PlanContext(Generic[SpecT]):
    def __init__(
        self,
        resource: Json,
        spec: SpecT,
        view: View,
        settings: Settings,
        refusals: Mapping[ChildId, Refusal],
        rerun: Collection[str] = (),
    ) -> None:
        self.rerun, self._refusals = rerun, refusals
        self.in_force: SpecT | None = None
        """The spec that the workloads were last written from, if it is known."""
        self.stopped: Self | None = None
        """In a run for upkeep: the context of the run that stopped."""
        self.resource, self.spec, self.view, self.settings = resource, spec, view, settings
        self.owner = Owner.of(resource, settings.stack)
        self.name, self.namespace = self.owner.key.name, self.owner.key.namespace
        self.home = Namespace(view, self.owner.cluster, self.namespace)
        """Where the children and their inputs are."""
        self.management = Namespace(view, MANAGEMENT, self.namespace)
        self.children = Children(self.owner, self.home, refusals)
        self.key = ResourceKey(self.owner, self.home)
        self.conditions = Conditions(resource, view.now)
        self.load_status(resource.get("status") or {})
        self.events: list[Event] = []
        self.finished_jobs: list[FinishedJob] = []

        self.input_secrets: set[str] = set()
        self.digests: dict[str, str] = {}
        """Pod-template annotations: when one changes, the pods roll. Only the first renderings publish them unkeyed."""
        self.readings = Readings()
        self.secret_env: dict[str, Json] = {}
        """For each variable that holds a credential, the Secret key that it is read from."""
        self.secret_options: dict[str, bytes] = {}
        """What `spec.extraConfigFrom` puts into the Secret of the secret options."""
        self.options_key = ""
        """The key of that Secret that has all of this spec's secret options. Empty if the spec has none."""
        self.has_inline_secrets = False
        self.config_of: Callable[[Any, int], Json]
        """From this context and a rendering to its ConfigMap. The Config step sets it."""
        self.published: set[int] = set()
        """The renderings whose ConfigMap the Config step has declared."""
        self.changes: Sequence[Any] = ()
        """The table of `components.renderings`."""
        self.kept: dict[ChildId, str] = {}
        """The workloads that keep an earlier rendering, each with a digest of the inputs that it does not roll on."""
        self.results: dict[object, Any] = {}
        """The value of each step that is done, by its function."""
        self.after: float | None = None

    def load_status(self, status: Json) -> None:
        self.status: Json = dict(status)

    def dump_status(self) -> Json:
        return self.status

    def use(self, accepted: Any, in_force: Any) -> None:
        """Plan from these revisions. Suspending is never held."""
        self.spec = accepted.model_copy(update={"suspend": True}) if self.spec.suspend else accepted
        self.in_force = in_force

    def for_upkeep(self, spec: Any) -> Self:
        upkeep = type(self)(self.resource, spec, self.view, self.settings, self._refusals)
        upkeep.load_status({name: value for name, value in self.dump_status().items() if name != "upgradePhase"})
        upkeep.changes, upkeep.in_force, upkeep.stopped, upkeep.key = self.changes, spec, self, self.key
        return upkeep

    def look_again(self, seconds: float) -> None:
        self.after = seconds if self.after is None else min(self.after, seconds)

    def set_status(self, field: str, value: object) -> None:
        """An empty value removes the field."""
        self.status = self.status | {field: value}
        if not value:
            del self.status[field]

    def result(self, step: Callable[[Self], Done[T] | Wait | Fail]) -> T:
        """The value of an earlier step."""
        return cast(T, self.results[step])

    def derived(self, what: Derived, digest: str = "") -> str:
        return what.of(self.owner.key.kind, self.name, digest)

    def note_named_secrets(self) -> None:
        self.input_secrets |= named_secrets(self.spec.model_dump(by_alias=True, exclude={"extra_config"}))

    def input_secret(self, name: str) -> dict[str, bytes] | None:
        """The values of a user's Secret beside the children, or None if there is none."""
        self.input_secrets.add(name)
        secret = self.home.get(SECRET, name)
        return None if secret is None else secret_data(secret)

    def roll_on(self, what: str, digest: str) -> None:
        self.digests[digest_annotation(what)] = digest

    def env(self, *names: str) -> list[Json]:
        """Those of the named variables that an earlier step provided, in the order given."""
        known = (name for name in names if name in self.secret_env)
        return [{"name": name, "valueFrom": {"secretKeyRef": self.secret_env[name]}} for name in known]


AnyContext = PlanContext[NeutronSpec | AgentSpec]
