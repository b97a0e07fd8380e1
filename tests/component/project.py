"""A project that uses the component, driven with the real `pulumi` CLI."""

import base64
import json
import sys

from tests.delivery.programs import run
from tests.standalone.stack import Stack

PAGE = "docs/component.md"
INSTALL = "pulumi install --no-plugins\n"
# uv installs no bytecode, so with the last one each start of a program would compile Pulumi's SDKs again.
NOT_THE_USERS = ("PYTHONPATH", "VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE")


class Project(Stack):
    """Its folder is still to be made, by the `neutronctl` in `tools`."""

    def __init__(self, root, site, tools):
        super().__init__(root, site, project=False)
        self.env = as_user(self.env, tools)

    def shell(self, script, cwd=None, status=0):
        done = run("bash", "-eo", "pipefail", "-c", script, env=self.env, cwd=cwd or self.folder, status=status)
        self.said += done.stdout + done.stderr
        return done.stdout

    def read_until(self, process, text):
        for line in process.stdout:
            self.said += line
            if text in line:
                return
        raise AssertionError(f"the run ended without {text}:\n{self.said[-5000:]}")

    def changes(self):
        """What a preview would change, as (operation, type, name), and what it warns of."""
        output = self.pulumi("preview", "--json")
        report = json.loads(output[output.index("{") :])
        steps = ((step["op"], *step["urn"].split("::")[2:]) for step in report["steps"])
        changed = {(op, chain.rpartition(":")[2], name) for op, chain, name in steps if op not in ("same", "read")}
        return changed, "".join(each["message"] for each in report.get("diagnostics", ()))

    def leaked(self, values):
        """Those that stand in the state, the output or Pulumi's logs, as text or in base64."""
        files = [*self.backend.rglob("*"), *(self.backend.parent / "home" / "logs").rglob("*")]
        written = self.said.encode() + b"".join(path.read_bytes() for path in files if path.is_file())
        return [value for value in values if value.encode() in written or base64.b64encode(value.encode()) in written]


def install_quickly(folder):
    """What `pulumi install` does with pip, which takes a minute."""
    run("uv", "venv", "--python", sys.executable, "venv", cwd=folder)
    run("uv", "pip", "install", "--python", "venv/bin/python", "pip", "--requirements", "requirements.txt", cwd=folder)


def as_user(variables, tools):
    kept = {name: value for name, value in variables.items() if name not in NOT_THE_USERS}
    return kept | {"PATH": f"{tools}:{kept['PATH']}", "PULUMI_SKIP_CONFIRMATIONS": "true"}
