"""The parts of a message that say what to do, for a stack that is set up through its config and manifests."""

import shlex


class Advice:
    """A resource is named `NAMESPACE/NAME`."""

    source = "the manifests"
    timeout = "the config key timeoutSeconds"

    def approve(self, resource: str, migration: str, value: str) -> str:
        command = shlex.join(["pulumi", "config", "set", "--path", f'approvals["{resource}"].{migration}', value])
        return f"run `{command}`, then `pulumi up`"
