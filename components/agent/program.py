"""Which of Neutron's programs serves metadata, and its extensions."""

from components.inputs.ini import Values
from crds import releases
from crds.agent import EXTENSIONS, OVN_AGENT, AgentSpec
from crds.config.options import as_lines
from crds.config.owned_keys import as_read
from crds.config.settings import items_of, unquoted


def program(spec: AgentSpec) -> str:
    return spec.program or releases.facts(spec.open_stack_release).agent_programs[0]


def extra_config(spec: AgentSpec) -> Values:
    """The user's, with `metadata` first among the extensions. Without it the program starts, and serves nothing."""
    given = spec.extra_config or {}
    if program(spec) != OVN_AGENT:
        return given
    sections, extensions = {name: dict(options) for name, options in given.items()}, ["metadata"]
    for name, options in given.items():
        for key in (key for key in options if as_read(name, key) == EXTENSIONS):
            extensions += [item for line in as_lines(sections[name].pop(key)) for item in items_of(unquoted(line))]
    sections.setdefault(EXTENSIONS[0], {})[EXTENSIONS[1]] = ",".join(dict.fromkeys(extensions))
    return sections
