"""The annotations that name a dump: `DUMP[?cloud=CLOUD][&backup=no][#any text]`."""

import re
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, urlencode

from crds.annotations import Request
from kube.objects import present

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,250}")


class DumpRequest(NamedTuple):
    dump: str
    cloud: str = ""
    """The other cloud whose dump it is meant to be."""
    backup: bool = True
    """Whether to dump what is there first."""

    @classmethod
    def parse(cls, value: str) -> Self:
        """Raises `ValueError`."""
        dump, _, query = Request.parse(value).subject.strip().partition("?")
        options = dict(parse_qsl(query, keep_blank_values=True))
        cloud, backup = options.pop("cloud", ""), options.pop("backup", "yes")
        if options or backup not in ("yes", "no"):
            raise ValueError(f"{query!r} is not understood; the options are cloud=CLOUD and backup=no")
        return cls(dump, cloud, backup == "yes").checked()

    def checked(self) -> Self:
        """Raises `ValueError`."""
        if not _NAME.fullmatch(self.dump):
            raise ValueError(f"{self.dump!r} is no dump's name; `neutronctl backup list` shows them")
        if self.cloud and not _NAME.fullmatch(self.cloud):
            raise ValueError(f"{self.cloud!r} is no cloud's name; `neutronctl backup list` shows them")
        return self

    def value(self, suffix: str) -> str:
        query = urlencode(present(cloud=self.cloud, backup="" if self.backup else "no"))
        return f"{self.dump}{'?' if query else ''}{query}#{suffix}"
