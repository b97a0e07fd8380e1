"""What, besides the resource and the clusters, decides a plan."""

import json
from dataclasses import asdict, dataclass, fields

import orjson

from crds.annotations import OPERATOR_SETTINGS
from kube.kinds import Json
from kube.objects import annotation


@dataclass(frozen=True)
class Settings:
    default_pull_policy: str = ""
    operator_namespace: str = ""
    namespace_scoped: bool = False
    """The operator watches one namespace, and cannot read a ClusterSecretStore."""
    admitted: bool = False
    """Webhooks have checked the resource, so what they admit on an update is admitted here too."""
    stack: str = ""
    """The standalone stack that owns the children; empty under the operator."""

    def dumps(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value}, sort_keys=True)

    @classmethod
    def recorded_on(cls, resource: Json) -> "Settings | None":
        """The settings of the operator that runs a resource, which a preview elsewhere must share."""
        try:
            stored = orjson.loads(annotation(resource, OPERATOR_SETTINGS))
            return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})
        except (ValueError, TypeError):
            return None
