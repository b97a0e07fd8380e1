"""The annotation that asks for a rehearsal: `[JSON]#any text`. The JSON has fields that replace the spec's."""

import orjson

from crds.annotations import Request
from kube.kinds import Json

FIELDS = ("openStackRelease", "image", "imagePullSecrets", "extraConfig")


def parse(value: str) -> Json:
    """Raises `ValueError`, which quotes nothing of the value."""
    try:
        given = orjson.loads(Request.parse(value).subject.strip() or "{}")
    except ValueError:
        given = None
    if not isinstance(given, dict) or not given.keys() <= set(FIELDS):
        raise ValueError(f'write "#" and any text. Before the # may stand a JSON object with {", ".join(FIELDS)}')
    return given


def value(given: Json, mark: str) -> str:
    text = orjson.dumps(given).decode().replace("#", "\\u0023") if given else ""
    return f"{text}#{mark}"
