"""Config files as oslo.config reads them."""

from collections.abc import Iterable, Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from components.workloads.rendering import Sections as Sections
from components.workloads.volumes import CONFIG_FOLDER, OVN_TLS_FOLDER, STATE_FOLDER
from crds.config.options import as_lines
from crds.config.owned_keys import as_read
from crds.shared import Logging, SecretOption
from neutron_base.caching import cached_by_size

Values = Mapping[str, Mapping[str, str | list[str]]]
"""Options by section. A list gives one line for each item."""
_Lines = tuple[tuple[str, tuple[tuple[str, str], ...]], ...]


@cache
def templates(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def literal(value: str) -> str:
    """The text that reads back as `value`, if it `fits`: oslo.config expands `$name`."""
    return quoted(value.replace("$", "\\$"))


def quoted(value: str) -> str:
    """The text that the parser takes for `value`: it trims the first line, and strips a pair of quotes from it."""
    first, line_break, rest = value.partition("\n")
    if first != first.strip() or (first and first[0] in "\"'" and first[0] == first[-1]):
        first = f'"{first}"'
    return first + (line_break + rest).replace("\n", "\n ") if line_break else first


def fits(value: str) -> bool:
    """Whether a file can hold it. The parser trims each further line, and ends the value at an empty one."""
    return "\r" not in value and all(line and line == line.strip() for line in value.split("\n")[1:])


def overlay(
    ours: Mapping[str, Mapping[str, str | None]], extra: Values | None, elsewhere: Iterable[SecretOption] = ()
) -> dict[str, dict[str, str | list[str]]]:
    """Our values, made literal, under the user's, which stay as written. The options `elsewhere` are left out."""
    extra = extra or {}
    # A multi-valued option gathers its lines from every file, and from every spelling of its section.
    taken = {as_read(entry.section, entry.option) for entry in elsewhere}
    taken |= {as_read(name, key) for name in extra for key, value in extra[name].items() if isinstance(value, list)}
    sections: dict[str, dict[str, str | list[str]]] = {
        name: {key: literal(value) for key, value in options.items() if value is not None and (name, key) not in taken}
        for name, options in ours.items()
    }
    for name, options in extra.items():
        sections[name] = {**sections.get(name, {}), **options}
    return sections


def render(sections: Values) -> str:
    return _cached(_in_order(sections))


def render_uncached(sections: Values) -> str:
    """For a file with secret values."""
    return _render(_in_order(sections))


def _in_order(sections: Values) -> _Lines:
    return tuple((name, _lines(sections[name])) for name in sorted(sections))


def _lines(options: Mapping[str, str | list[str]]) -> tuple[tuple[str, str], ...]:
    lines = []
    for key, value in sorted(options.items()):
        if isinstance(value, str):
            lines.append((key, value))
        else:
            lines += [(key, line) for line in as_lines(value)]
    return tuple(lines)


def _render(sections: _Lines) -> str:
    return templates("components.inputs").get_template("sections.ini.j2").render(sections=sections)


def _size(sections: _Lines) -> int:
    return sum(len(name) + sum(len(key) + len(value) for key, value in lines) for name, lines in sections)


_cached = cached_by_size(256, _size)(_render)


def flag(value: object) -> str:
    return "true" if value else "false"


def common_sections(logging: Logging) -> Sections:
    defaults = {"state_path": STATE_FOLDER, "debug": flag(logging.debug)}
    if logging.per_logger_levels:
        defaults["default_log_levels"] = ",".join(f"{k}={v}" for k, v in sorted(logging.per_logger_levels.items()))
    if logging.format == "json":
        defaults["log_config_append"] = f"{CONFIG_FOLDER}/logging.conf"
    return {
        "DEFAULT": defaults,
        "oslo_concurrency": {"lock_path": f"{STATE_FOLDER}/lock"},
        "oslo_messaging_notifications": {"driver": "noop"},
    }


def ovn_options(database: str, address: str, *, identity: bool = True) -> dict[str, str]:
    """The connection to `nb` or `sb`, with the client certificate unless the pods have none."""
    files = {"private_key": "tls.key", "certificate": "tls.crt", "ca_cert": "ca.crt"} if identity else {}
    options = {f"ovn_{database}_{key}": f"{OVN_TLS_FOLDER}/{name}" for key, name in files.items()}
    return options | {f"ovn_{database}_connection": address}


def logging_file(logging: Logging) -> dict[str, str]:
    if logging.format != "json":
        return {}
    return {"logging.conf": templates("components.inputs").get_template("logging.conf.j2").render(level=logging.level)}
