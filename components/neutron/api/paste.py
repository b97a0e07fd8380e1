"""The gate on a paste file of the user's own. No message quotes the file, which may come from a Secret."""

import configparser

from components.neutron.context import NeutronContext
from components.plan.outcome import Fail, Wait
from components.workloads.volumes import mounted_files

# Without the second, Neutron takes every caller for an administrator.
_NEEDED = {"authtoken": "auth_token", "keystonecontext": "NeutronKeystoneContext"}
SMALLEST_PASTE_FILE = f"[pipeline:neutron]\npipeline = {' '.join(_NEEDED.values())}\n"
"""It passes the gate, and stands for a file that a preview does not know yet."""


def gate_paste_file(ctx: NeutronContext) -> Wait | Fail | None:
    if not (path := ctx.spec.api_server and ctx.spec.api_server.paste_file):
        return None
    folder, _, key = path.rpartition("/")
    source, files = mounted_files(ctx, folder)
    if key not in files:
        return Wait("WaitingForExtraMount", f'spec.apiServer.pasteFile: {source} has no key "{key}"', missing=source)
    if problem := _problem(files[key]):
        return Fail("ConfigError", f'spec.apiServer.pasteFile: "{key}" in {source} {problem}')
    return None


def _problem(content: bytes) -> str:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(content.decode())
    except (configparser.Error, UnicodeDecodeError) as error:
        return f"is no INI file ({type(error).__name__})"
    used = _used(parser)
    missing = [name for name, factory in _NEEDED.items() if not any(factory in word for word in used)]
    return f"would leave the API open: the keystone pipeline of /v2.0 lacks {' and '.join(missing)}" if missing else ""


def _used(parser: configparser.ConfigParser) -> set[str]:
    """Every word of the sections that a request to /v2.0 passes."""
    sections = {name.partition(":")[2].strip(): parser[name] for name in parser.sections()}
    used, ahead = set[str](), ["neutron"]
    while ahead:
        name = ahead.pop()
        if name not in used and (section := sections.get(name)):
            keys = [key for key in section if key.rstrip("/") == "/v2.0"] or set(section) - {"noauth"}
            ahead += [word for key in keys for word in section[key].split()]
        used.add(name)
    return used
