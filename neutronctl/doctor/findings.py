"""What a check reports."""

from collections.abc import AsyncIterator
from typing import Literal, NamedTuple

from kube.errors import ApiError
from neutron_base.errors import UserError

Diagnoses = AsyncIterator["Diagnosis"]


class Diagnosis(NamedTuple):
    level: Literal["ok", "warn", "fail"]
    subject: str
    text: str
    fix: str = ""


async def collect(subject: str, check: Diagnoses) -> list[Diagnosis]:
    """A check's findings. One that cannot finish says why, and does not stop the others."""
    found = []
    try:
        async for finding in check:
            found.append(finding)
    except UserError as error:
        if isinstance(error, ApiError) and error.status == 403:
            found.append(Diagnosis("warn", subject, f"not checked: {error}", "run this with more rights"))
        else:
            found.append(Diagnosis("fail", subject, f"not checked: {error}"))
    return found
