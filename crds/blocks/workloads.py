"""How pods run: image, placement, scaling and logging."""

import re
from typing import Literal, get_args

from pydantic import Field, ValidationError

from crds.blocks import native
from crds.model import INT64_MAX, STORED, Model, Positive, cel, checked_by
from kube.kinds import Json

DEFAULT_REPLICAS = 3
DEFAULT_GRACE_SECONDS = 30
DEFAULT_PRE_STOP_SECONDS = 5

LogLevel = Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
LOG_LEVELS = get_args(LogLevel)

TAG_OR_DIGEST = "exactly one of image.tag or image.digest must be set, or both together"


def image_reference(repository: str, tag: str | None, digest: str | None) -> str:
    return repository + (f":{tag}" if tag else "") + (f"@{digest}" if digest else "")


class Image(Model):
    cel_rules = (cel("has(self.tag) || has(self.digest)", TAG_OR_DIGEST),)

    repository: str = Field(min_length=1, pattern=r"^[a-z0-9]+([._:/-][a-z0-9]+)*$", description="Registry and path.")
    tag: str | None = Field(None, pattern=r"^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$", description="The tag.")
    digest: str | None = Field(
        None, pattern=r"^sha256:[a-f0-9]{64}$", description="The digest. It decides what is pulled, also beside a tag."
    )
    pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = Field(
        None, description="When unset: the operator's flag, else `IfNotPresent` for a digest and `Always` for a tag."
    )

    @classmethod
    def parse(cls, reference: str) -> "Image":
        """The parts of any reference, unchecked: a cluster may run one that a spec could not name."""
        named, _, digest = reference.partition("@")
        tagged = re.fullmatch(r"(.*):([^/:]+)", named)
        repository, tag = tagged.groups() if tagged else (named, None)
        return cls.model_construct(repository=repository, tag=tag, digest=digest or None)

    @property
    def is_valid(self) -> bool:
        """Whether a spec could name it."""
        try:
            Image.model_validate(self.model_dump(by_alias=True))
        except ValidationError:
            return False
        return bool(self.tag or self.digest)

    @property
    def reference(self) -> str:
        return image_reference(self.repository, self.tag, self.digest)


def _cpu_and_memory(name: str) -> Json:
    rule = cel("self.all(k, k == 'cpu' || k == 'memory')", f"{name} may only name cpu and memory")
    return {"maxProperties": 2, **checked_by(rule)}


class VerticalAutoscaling(Model):
    update_mode: Literal["Off", "Initial", "Recreate", "InPlaceOrRecreate", "Auto"] = Field(
        description='How recommendations are applied. Quote `"Off"` in YAML.'
    )
    min_replicas: Positive | None = Field(None, description="Fewest live pods at which one may be evicted.")
    min_allowed: native.ResourceList | None = Field(
        None, description="Lowest requests to set.", json_schema_extra=_cpu_and_memory("minAllowed")
    )
    max_allowed: native.ResourceList | None = Field(
        None, description="Highest requests to set.", json_schema_extra=_cpu_and_memory("maxAllowed")
    )


class Deployment(Model):
    cel_rules = (
        cel(
            f"(has(self.preStopSleepSeconds) ? self.preStopSleepSeconds : {DEFAULT_PRE_STOP_SECONDS}) < "
            f"(has(self.terminationGracePeriodSeconds) ? self.terminationGracePeriodSeconds : {DEFAULT_GRACE_SECONDS})",
            "preStopSleepSeconds must be strictly less than terminationGracePeriodSeconds",
        ),
    )

    replicas: Positive = Field(
        DEFAULT_REPLICAS, description="Number of pods. It is never held.", json_schema_extra=STORED
    )
    resources: native.Resources | None = Field(
        None, description="CPU and memory are each sized for you unless named as a request or a limit."
    )
    termination_grace_period_seconds: int | None = Field(
        None, ge=10, le=INT64_MAX, description=f"Time for a pod to stop; {DEFAULT_GRACE_SECONDS} when unset."
    )
    pre_stop_sleep_seconds: int | None = Field(
        None, ge=0, le=INT64_MAX, description=f"Pause before the stop signal; {DEFAULT_PRE_STOP_SECONDS} when unset."
    )
    strategy: native.Strategy | None = Field(None, description="When unset: roll with one extra pod and none missing.")
    topology_spread_constraints: list[native.SpreadConstraint] | None = Field(
        None,
        description="When unset: a soft spread over zones and nodes. Any list replaces it; workers take only `[]`.",
    )
    priority_class_name: str | None = Field(None, description="A PriorityClass, which must exist.")
    node_selector: dict[str, str] | None = Field(None, description="Passed to the pods.")
    tolerations: list[native.Toleration] | None = Field(None, description="Passed to the pods.")
    affinity: native.Affinity | None = Field(None, description="Passed to the pods.")
    vertical_autoscaling: VerticalAutoscaling | None = Field(None, description="Adds a VerticalPodAutoscaler.")


class Jobs(Model):
    resources: native.Resources | None = Field(None, description="Never taken from `deployment`.")
    priority_class_name: str | None = Field(None, description='When unset: that of `deployment`. `""` means none.')
    node_selector: dict[str, str] | None = Field(None, description="When unset: that of `deployment`. `{}` means none.")
    tolerations: list[native.Toleration] | None = Field(
        None, description="When unset: those of `deployment`. `[]` means none."
    )
    affinity: native.Affinity | None = Field(
        None, description="When unset: the node affinity of `deployment`. `{}` means none."
    )


class Uwsgi(Model):
    cel_rules = (
        cel(
            "!has(self.httpKeepAliveTimeout) || !has(self.httpKeepAlive) || self.httpKeepAlive",
            "httpKeepAliveTimeout may only be set when httpKeepAlive is true",
        ),
    )

    processes: Positive = Field(2, description="Worker processes in each pod.", json_schema_extra=STORED)
    threads: Positive = Field(1, description="Threads in each process.", json_schema_extra=STORED)
    http_keep_alive: bool = Field(True, description="Keep client connections open.")
    harakiri: Positive | None = Field(
        None, description="Seconds after which a request is killed; below the grace period less the pre-stop pause."
    )
    http_keep_alive_timeout: Positive | None = Field(None, description="Seconds that an idle connection stays open.")


class Autoscaling(Model):
    cel_rules = (
        cel(
            "has(self.targetCPUUtilization) || has(self.targetMemoryUtilization)",
            "at least one of targetCPUUtilization or targetMemoryUtilization must be set",
        ),
        cel(
            "!has(self.minReplicas) || self.minReplicas <= self.maxReplicas", "minReplicas must not exceed maxReplicas"
        ),
    )

    max_replicas: Positive = Field(description="Most API pods.")
    min_replicas: Positive | None = Field(None, description="Fewest API pods; `deployment.replicas` when unset.")
    target_cpu_utilization: Positive | None = Field(
        None, alias="targetCPUUtilization", description="Percent of the CPU request."
    )
    target_memory_utilization: Positive | None = Field(None, description="Percent of the memory request.")
    behavior: native.ScalingBehavior | None = Field(None, description="Copied into the HorizontalPodAutoscaler.")


class Budget(Model):
    cel_rules = (
        cel(
            "has(self.minAvailable) != has(self.maxUnavailable)",
            "exactly one of minAvailable or maxUnavailable must be set",
        ),
    )

    min_available: native.IntOrString | None = Field(None, description="A count or a percentage.")
    max_unavailable: native.IntOrString | None = Field(None, description="A count or a percentage.")


class Logging(Model):
    format: Literal["text", "json"] = Field("text", description="Form of a log line.", json_schema_extra=STORED)
    level: LogLevel = Field("INFO", description="Level of the root logger.", json_schema_extra=STORED)
    debug: bool = Field(False, description="Sets `[DEFAULT] debug`.")
    per_logger_levels: dict[str, str] | None = Field(
        None,
        description="Levels by logger name.",
        json_schema_extra=checked_by(
            cel("self.all(k, k != '')", "logger name must not be empty"),
            cel(f"self.all(k, self[k] in {list(LOG_LEVELS)})", f"level must be one of {', '.join(LOG_LEVELS)}"),
        ),
    )
