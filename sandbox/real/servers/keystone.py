"""Keystone, over plain HTTP and behind a private CA."""

import base64
import contextlib
import os
import secrets
from pathlib import Path

from kube.kinds import Json
from sandbox.errors import SandboxError
from sandbox.pki import Authority
from sandbox.real.network import ENVIRONMENT, Network
from sandbox.real.proxy import Proxy
from sandbox.real.requirements import SYSTEM_PATH
from sandbox.real.rest import call
from sandbox.real.servers.mariadb import MariaDb
from sandbox.waiting import until

HOST = "keystone.example.com"
HTTP_URL = f"http://{HOST}:5000/v3"
HTTPS_URL = f"https://{HOST}:5443/v3"

_CONFIG = """\
[DEFAULT]
use_stderr = true
[database]
connection = mysql+pymysql://root@/keystone?unix_socket={socket}
[identity]
password_hash_rounds = 4
[cache]
enabled = {cache}
backend = dogpile.cache.memory
[token]
expiration = 604800
[fernet_tokens]
key_repository = {keys}
[fernet_receipts]
key_repository = {keys}
[credential]
key_repository = {keys}
"""


class Keystone:
    """Pods reach it at HTTP_URL, or at HTTPS_URL if they trust `authority`. This machine reaches it at `url`."""

    def __init__(self, network: Network, database: MariaDb, proxy: Proxy, virtualenv: Path) -> None:
        self._network, self._database, self._programs = network, database, virtualenv / "bin"
        self._address = network.server_address(HOST)
        self.authority = Authority("Keystone CA")
        self.admin_password = secrets.token_hex(12)
        self.url = f"{proxy.to_server(self._address, 5000)}/v3"
        self._token = ""
        self._user_ids: dict[str, str] = {}

    def start(self, cache: bool = False) -> None:
        """With `cache` it is faster, but a token can outlive its revocation."""
        folder = self.authority.issue(HOST, HOST).write(self._network.group.folder / "keystone")
        keys = folder / "keys"
        keys.mkdir(0o700)
        for name in "01":
            (keys / name).write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
        config = folder / "keystone.conf"
        config.write_text(_CONFIG.format(socket=self._database.socket, keys=keys, cache=cache))
        env = {"PATH": f"{self._programs}:{SYSTEM_PATH}", "OS_KEYSTONE_CONFIG_FILES": str(config)}
        self._database.sql("CREATE DATABASE keystone CHARACTER SET utf8")
        for step in (["db_sync"], ["bootstrap", "--bootstrap-public-url", self.url]):
            self._network.hub.run(
                [self._programs / "keystone-manage", "--config-file", config, *step],
                env=ENVIRONMENT | env | {"OS_BOOTSTRAP_PASSWORD": self.admin_password},
            )
        sockets = ["--http-socket", f"{self._address}:5000"]
        sockets += ["--https-socket", f"{self._address}:5443,{folder / 'tls.crt'},{folder / 'tls.key'}"]
        application = ["--module", "keystone.wsgi.api", "--need-app", "--threads", "4", "--buffer-size", "16384"]
        server = self._network.serve(
            "keystone", ["uwsgi", *sockets, *application, "--add-header", "Connection: close"], env
        )

        def answers() -> bool:
            server.check()
            with contextlib.suppress(SandboxError):
                return call("GET", self.url).status == 200
            return False

        until(answers, "Keystone to start", 180)
        self._token = self.token("admin", self.admin_password, "admin")

    def _id_of(self, noun: str, name: str, **fields: str) -> str:
        """It is made on first use, so that a new Keystone has only its administrator."""
        found = self._request("GET", f"{noun}s?name={name}")[f"{noun}s"]
        return str(found[0]["id"]) if found else self._create(noun, name=name, **fields)

    def token(self, user: str, password: str, project: str) -> str:
        domain = {"domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": {"name": user, "password": password, **domain}}}
        body = {"auth": {"identity": identity, "scope": {"project": {"name": project, **domain}}}}
        return call("POST", f"{self.url}/auth/tokens", body).checked().headers["X-Subject-Token"]

    def add_user(self, name: str, password: str, project: str, role: str) -> None:
        self._user_ids[name] = self._create("user", name=name, password=password)
        self.grant(name, project, role)

    def grant(self, name: str, project: str, role: str) -> None:
        role_id = self._id_of("role", role)
        path = f"projects/{self._id_of('project', project)}/users/{self._user_ids[name]}/roles/{role_id}"
        call("PUT", f"{self.url}/{path}", token=self._token).checked()

    def add_application_credential(self, user: str, password: str, project: str) -> dict[str, str]:
        """Its `id` and `secret`."""
        url, body = f"{self.url}/users/{self._user_ids[user]}/application_credentials", {"name": secrets.token_hex(4)}
        made = call("POST", url, {"application_credential": body}, token=self.token(user, password, project)).json()
        return {key: made["application_credential"][key] for key in ("id", "secret")}

    def set_password(self, name: str, password: str) -> None:
        """This also revokes the user's tokens."""
        self._request("PATCH", f"users/{self._user_ids[name]}", {"user": {"password": password}})

    def add_region(self, region: str, identity_url: str, network_url: str) -> None:
        """Tell pods where they reach Keystone, and clients where they reach Neutron."""
        self._create("region", id=region)
        self.add_endpoint(region, "identity", "internal", identity_url)
        self.add_endpoint(region, "network", "public", network_url)

    def add_endpoint(self, region: str, service: str, interface: str, url: str) -> None:
        service_id = self._id_of("service", {"identity": "keystone", "network": "neutron"}[service], type=service)
        self._create("endpoint", service_id=service_id, interface=interface, url=url, region_id=region)

    def _create(self, noun: str, **fields: str) -> str:
        return str(self._request("POST", f"{noun}s", {noun: fields})[noun]["id"])

    def _request(self, method: str, path: str, body: Json | None = None) -> Json:
        return call(method, f"{self.url}/{path}", body, token=self._token).json()
