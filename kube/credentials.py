"""Where a cluster is and how to log in, as the `kubernetes` package reads it."""

import contextlib
import os
import ssl
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson
import yaml
from kubernetes import config
from kubernetes.client import Configuration

from kube import proxy
from kube.kinds import Json
from neutron_base.errors import UserError

_POD_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_UNUSABLE = (config.ConfigException, OSError, ValueError, TypeError, KeyError, AttributeError)
# Asking the `kubernetes` package for the token costs as much as the request itself.
_LOGIN_SECONDS = 1.0


@dataclass
class _CachedLogin:
    header: dict[str, str] = field(default_factory=dict)
    until: float = 0


@dataclass(frozen=True)
class Credentials:
    """`kubeconfig` and `context` hand the same login to Pulumi: a path, a kubeconfig's text, or the ambient one."""

    configuration: Any = field(repr=False)
    namespace: str = "default"
    in_cluster: bool = False
    kubeconfig: str | None = field(default=None, repr=False)
    context: str | None = None
    impersonation: tuple[tuple[str, str], ...] = ()
    """Headers for every request, from the kubeconfig's `as` and its like."""
    _login: _CachedLogin = field(default_factory=_CachedLogin, repr=False, compare=False, init=False)

    @property
    def server(self) -> str:
        return str(self.configuration.host)

    @cached_property
    def proxy(self) -> str | None:
        """The kubeconfig's `proxy-url`, or else what the environment says about this server."""
        return self.configuration.proxy or proxy.from_environment(self.server)

    def authorization(self) -> dict[str, str]:
        """The header for one request. An expiring token is renewed on the way."""
        login, now = self._login, time.monotonic()
        if now >= login.until:
            token = self.configuration.get_api_key_with_prefix("BearerToken")
            login.header, login.until = {"Authorization": token.strip()} if token else {}, now + _LOGIN_SECONDS
        return login.header

    def renewed(self) -> dict[str, str]:
        """The header after a refusal: a pod's token is read again now, and not within the usual minute."""
        if self.in_cluster:
            with contextlib.suppress(*_UNUSABLE):
                config.load_incluster_config(self.configuration)
        self._login.until = 0
        return self.authorization()

    @cached_property
    def tls(self) -> ssl.SSLContext:
        source = self.configuration
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not source.verify_ssl:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif source.ssl_ca_cert:
            context.load_verify_locations(source.ssl_ca_cert)
        else:
            context.load_default_certs()
        if source.cert_file:
            context.load_cert_chain(source.cert_file, source.key_file)
        return context


def load(kubeconfig: str | Path | None = None, context: str | None = None) -> Credentials:
    """The given file, else `KUBECONFIG`, else the pod's account, else `~/.kube/config`."""
    configuration = Configuration(proxy="")
    named = str(kubeconfig or os.environ.get("KUBECONFIG", ""))
    path = named or str(Path.home() / ".kube" / "config")
    try:
        if not named and not context and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(configuration)
            return Credentials(configuration, pod_namespace() or "default", in_cluster=True)
        config.load_kube_config(path, context, configuration, persist_config=False)
        document = _merged(path)
        name = context or document["current-context"]
        chosen, impersonation = _entry(document, "context", name), _impersonation(document, name)
    except yaml.YAMLError:
        raise UserError(f"the kubeconfig {path} is not valid YAML") from None
    except _UNUSABLE as error:
        raise UserError(f"cannot use the kubeconfig {path}: {error} (set KUBECONFIG or pass --kubeconfig)") from None
    return Credentials(
        configuration,
        chosen.get("namespace") or "default",
        kubeconfig=str(Path(kubeconfig).resolve()) if kubeconfig else None,
        context=name,
        impersonation=impersonation,
    )


def _merged(path: str) -> Json:
    """All the files of a `KUBECONFIG`, as one document."""
    document = config.kube_config.KubeConfigMerger(path).config.value
    return {**document, **{key: [entry.value for entry in document.get(key) or ()] for key in ("contexts", "users")}}


def _entry(document: Json, part: str, name: object) -> Json:
    return next((entry.get(part) or {} for entry in document.get(f"{part}s") or () if entry.get("name") == name), {})


def _impersonation(document: Json, context: str) -> tuple[tuple[str, str], ...]:
    """The `kubernetes` package passes over these fields, and would act with the rights of the login itself."""
    user = _entry(document, "user", _entry(document, "context", context).get("user"))
    headers = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    headers += [("Impersonate-Group", group) for group in user.get("as-groups") or ()]
    for key, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return tuple((name, str(value)) for name, value in headers if value)


def from_document(document: Json) -> Credentials:
    """Credentials from a parsed kubeconfig. Errors never quote it."""
    configuration = Configuration(proxy="")
    try:
        config.load_kube_config_from_dict(document, client_configuration=configuration, persist_config=False)
        credentials = Credentials(
            configuration,
            kubeconfig=orjson.dumps(document).decode(),
            impersonation=_impersonation(document, document["current-context"]),
        )
        _ = credentials.tls
    except _UNUSABLE as error:
        raise UserError(
            f"the kubeconfig needs a current-context with a cluster and valid certificates ({type(error).__name__})"
        ) from None
    return credentials


def pod_namespace() -> str:
    """The namespace that this process runs in, or "" outside a cluster."""
    named = os.environ.get("POD_NAMESPACE", "").strip()
    return named or (_POD_NAMESPACE_FILE.read_text().strip() if _POD_NAMESPACE_FILE.exists() else "")
