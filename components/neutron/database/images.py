"""Which image a workload or Job runs, and which release that names."""

import contextlib

from components.plan.child import own_container, pod_spec
from crds.blocks.workloads import Image
from crds.values import release
from crds.values.release import Release
from kube.kinds import Json
from kube.objects import text_at


def release_of(image: str) -> Release | None:
    with contextlib.suppress(ValueError):
        return release.parse(Image.parse(image).tag or "")
    return None


def image_of(live: Json | None) -> str:
    """That of our own container, beside any that a policy has added."""
    return text_at(own_container(text_at(live, "metadata", "name"), pod_spec(live).get("containers") or ()), "image")
