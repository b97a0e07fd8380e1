"""Which release and image a dump is restored with."""

import contextlib
import re

from components.judge import traps
from components.judge.judgement import Objection
from crds.blocks.backup import Dump
from crds.blocks.status import schema_in
from crds.neutron import NeutronSpec
from crds.values import release
from kube.kinds import Json
from kube.objects import text_at


def same_build(one: str, other: str) -> bool:
    """Whether two images have the same tag or digest, from whichever registry."""
    return re.split("[:@]", one)[-1] == re.split("[:@]", other)[-1]


def image_for(dump: Dump, record: Json) -> str:
    """Empty if any image of its release will do: the dump names none, or one of an earlier release.

    Release 0.1.0 wrote such dumps between contract and the db-sync after it.
    """
    image, named = dump.image, dump.release
    with contextlib.suppress(ValueError):
        return image if release.parse(image.rpartition(":")[2]) == release.parse(named) else ""
    older = image in schema_in(record).older_images
    return "" if older and named and named >= text_at(record, "installedRelease") else image


def against_dump(spec: NeutronSpec, dump: Dump, record: Json) -> Objection | None:
    """What the dump does not say, or has not been read for yet, the spec decides."""
    image, named = image_for(dump, record), dump.release
    if named in ("", spec.open_stack_release) and (not image or same_build(image, spec.image.reference)):
        trap = traps.why_pods_fail(spec, spec.open_stack_release, dump.expanded_to)
        advice = f"name a dump from before the upgrade or change the config, because {trap}"
        return Objection("RestoreAwaitingSpec", advice, incomplete=True) if trap else None
    advice = f"set spec.openStackRelease to {named or 'that of the image'}"
    advice += f" and spec.image to {image or 'an image of that release'}"
    return Objection("RestoreAwaitingSpec", advice, incomplete=True)
