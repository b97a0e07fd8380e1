"""Tempest's tests of the Networking API, run on the node against a cloud's Service."""

import configparser
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from sandbox.errors import SandboxError
from sandbox.real.cloud import API_PORT, NAME, Cloud
from sandbox.real.servers import keystone
from sandbox.real.virtualenvs import virtualenv
from tests.node.machine.cluster import Node

_READ_RESULTS = """
import json, sys, testtools
from stestr.repository.file import RepositoryFactory
def note(test):
    causes = (test["details"][name].iter_bytes() for name in ("reason", "traceback") if name in test["details"])
    print(json.dumps([test["id"].partition("[")[0], test["status"], b"".join(next(causes, ())).decode()]))
results = testtools.StreamToDict(note)
results.startTestRun()
RepositoryFactory().open(sys.argv[1]).get_latest_run().get_test().run(results)
results.stopTestRun()
"""


class Results(NamedTuple):
    """Of each test that failed or was skipped, the cause. A class that skips itself counts once."""

    passed: list[str]
    failed: dict[str, str]
    skipped: dict[str, str]


class Tempest:
    def __init__(self, cloud: Cloud[Node]) -> None:
        self._cloud, self._virtualenv = cloud, virtualenv("tempest")
        url = f"http://{NAME}.{cloud.namespace}.svc.cluster.local:{API_PORT}"
        cloud.sandbox.keystone.add_endpoint(cloud.namespace, "network", "internal", url)
        token = cloud.admin_token()
        public = {"router:external": True, "provider:network_type": "flat", "provider:physical_network": "public"}
        self._public = cloud.call("POST", "networks", {"network": public}, token=token).json()["network"]["id"]
        subnet = {"network_id": self._public, "ip_version": 4, "cidr": "203.0.113.0/24", "enable_dhcp": False}
        cloud.call("POST", "subnets", {"subnet": subnet}, token=token).checked()

    def run(self, *patterns: str) -> Results:
        """All of `tempest.api.network`, or the tests that match, with two workers."""
        host = self._cloud.sandbox.host
        folder = Path(tempfile.mkdtemp(prefix="tempest-", dir=host.folder))
        config = configparser.ConfigParser()
        config.read_dict(self._settings(folder))
        with (folder / "tempest.conf").open("w") as file:
            config.write(file)
        [packages] = self._virtualenv.glob("lib/*/site-packages")
        python = self._virtualenv / "bin/python"
        layout = [f"--test-path={packages}/tempest/api/network", f"--top-dir={packages}", r"--group-regex=([^.]*\.)*"]
        command = ["env", f"--chdir={folder}", str(python), "-m", "stestr", *layout, "run", "--concurrency=2"]
        server = host.serve("tempest", [*command, *patterns], {"TEMPEST_CONFIG_DIR": str(folder)})
        server.process.wait()
        if not (folder / ".stestr/0").exists():
            raise SandboxError(f"Tempest did not run:\n{server.tail()}")
        rows = [json.loads(line) for line in host.run([python, "-c", _READ_RESULTS, folder]).splitlines()]
        return Results(
            [name for name, status, _ in rows if status == "success"],
            {name: cause for name, status, cause in rows if status not in ("success", "skip")},
            {name: cause for name, status, cause in rows if status == "skip"},
        )

    def _settings(self, folder: Path) -> dict[str, dict[str, str]]:
        cloud = self._cloud
        extensions = cloud.call("GET", "extensions", token=cloud.admin_token()).json()["extensions"]
        return {
            "DEFAULT": {"log_file": str(folder / "tempest.log")},
            "oslo_concurrency": {"lock_path": str(folder)},
            "auth": {
                "admin_username": "admin",
                "admin_password": cloud.sandbox.keystone.admin_password,
                "admin_project_name": "admin",
                "admin_domain_name": "Default",
            },
            "identity": {"uri_v3": keystone.HTTP_URL, "region": cloud.namespace, "v3_endpoint_type": "internal"},
            "network": {"endpoint_type": "internal", "public_network_id": self._public},
            "network-feature-enabled": {
                "api_extensions": ",".join(extension["alias"] for extension in extensions),
                "ipv6_subnet_attributes": "true",
                "port_security": "true",
            },
            "service_available": {"neutron": "true", **dict.fromkeys(("cinder", "glance", "nova", "swift"), "false")},
        }
