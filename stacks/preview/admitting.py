"""What stands between a changed resource and the operator: admission, and the operator's own settings."""

import contextlib

from components.plan.settings import Settings
from components.plan.view import MANAGEMENT
from crds import admission
from crds.faults import Review
from kube.errors import ApiError
from kube.kinds import CHILD_KINDS, PRIORITY_CLASS, Json
from stacks.live_view import LiveView


def review(resource: Json, live: Json | None, view: LiveView, settings: Settings) -> Review:
    """Only the webhook asks whether a PriorityClass exists. One that the caller may not read is taken to.

    Nor does anyone but the webhook know which values are new.
    """

    def exists(name: str) -> bool:
        try:
            return view.get(MANAGEMENT, PRIORITY_CLASS, "", name) is not None
        except ApiError:
            return True

    verdict = admission.review(resource, live, priority_class=exists if settings.admitted else None)
    return verdict if settings.admitted else Review(verdict.lasting_faults, verdict.cautions)


class RecordedSettings:
    """A resource that the operator has not seen borrows them from a neighbour, in its namespace if there is one."""

    def __init__(self, view: LiveView) -> None:
        self._view = view
        self._borrowed: dict[str | None, Settings | None] = {}

    def of(self, live: Json | None, namespace: str) -> Settings | None:
        return Settings.recorded_on(live or {}) or self._in(namespace) or self._in(None)

    def _in(self, namespace: str | None) -> Settings | None:
        if namespace not in self._borrowed:
            self._borrowed[namespace] = None
            with contextlib.suppress(ApiError):
                found = (obj for kind in CHILD_KINDS for obj in self._view.client(MANAGEMENT).list(kind, namespace))
                self._borrowed[namespace] = next(filter(None, map(Settings.recorded_on, found)), None)
        return self._borrowed[namespace]
