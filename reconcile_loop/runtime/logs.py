"""Log lines: one JSON object each, or plain text for a terminal."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import orjson

from neutron_base.redact import printable, redact

_OURS = ("reconcile_loop", "stacks", "kube", "neutronctl")
_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def _shown(value: object) -> object:
    return value if isinstance(value, int | float | None) else redact(str(value))


class _Formatter(logging.Formatter):
    def __init__(self, console: bool) -> None:
        super().__init__()
        self._console = console

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        head = {
            "ts": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "msg": redact(record.getMessage()),
        }
        fields = {key: _shown(value) for key, value in vars(record).items() if key not in _BUILT_IN}
        if record.exc_info and record.exc_info[0]:
            # Without the exception's text, which could quote a credential.
            fields["stacktrace"] = "".join(traceback.format_tb(record.exc_info[2])) + record.exc_info[0].__name__
        if self._console:
            trace = [str(fields.pop("stacktrace"))] if "stacktrace" in fields else []
            cells = [*head.values(), *(f"{key}={value}" for key, value in fields.items())]
            return "\n".join(["\t".join(map(printable, cells)), *trace])
        return orjson.dumps(head | fields).decode()


def configure(level: int, *, console: bool) -> None:
    """Libraries never log below a warning: their debug lines hold request bodies."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(console))
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level)
