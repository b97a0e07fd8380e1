"""The transport URL, from a RabbitmqCluster or from a user's Secret. No message here ever quotes it."""

import re
from collections.abc import Callable
from functools import partial

from components.inputs.credentials import derive_secret, escape, quoted, url_authority
from components.inputs.guard import Guarded
from components.inputs.references import bundle, user_options, workloads_with
from components.plan.child import pod_spec
from components.plan.context import AnyContext
from components.plan.digests import digest
from components.plan.outcome import Fail, Wait
from components.plan.view import ObjectRef
from components.workloads.volumes import Mount, ca_bundle
from crds.names import Derived
from crds.shared import Messaging, SecretRef
from kube.kinds import RABBITMQ, SECRET
from kube.objects import secret_data, text_at

TRANSPORT_URL = "OS_DEFAULT__TRANSPORT_URL"

_DEFAULT_PORT = 5672
_TLS_PORT = 5671
_CA_VOLUME = "rabbitmq-ca"
_CA_FOLDER = "/etc/rabbitmq-ca"


def derive_transport_url(ctx: AnyContext, messaging: Messaging) -> int | Wait | Fail:
    """Declares the derived Secret, and returns the broker's port."""
    if messaging.secret_ref:
        url = _from_secret(ctx, messaging.secret_ref)
    else:
        url = _from_cluster(ctx, messaging.cluster_ref.name if messaging.cluster_ref else "")
    if not isinstance(url, bytes):
        return url
    derive_secret(ctx, ctx.derived(Derived.TRANSPORT_URL), {"transport_url": escape(url)})
    ctx.roll_on("transport-url", digest(url))
    ctx.secret_env[TRANSPORT_URL] = {"name": ctx.derived(Derived.TRANSPORT_URL), "key": "transport_url"}
    port = re.match(rb"[^/]*//[^/?]*:(\d{1,5})(?:[/?]|$)", url)
    return int(port[1]) if port and 0 < int(port[1]) < 65536 else _DEFAULT_PORT


def _waiting_for(source: ObjectRef) -> Callable[[str], Wait]:
    return partial(Wait, "WaitingForMessagingCredentials", missing=source)


def _from_secret(ctx: AnyContext, ref: SecretRef) -> bytes | Wait | Fail:
    where, key = f"{ctx.namespace}/{ref.name}", ref.key or "transport_url"
    values, wait = ctx.input_secret(ref.name), _waiting_for(ctx.home.ref(SECRET, ref.name))
    if values is None:
        return wait(f"brownfield transport-URL Secret {where} not found")
    if not (url := values.get(key)):
        return wait(f'brownfield transport-URL Secret {where} missing key "{key}"')
    # Without the slashes, what precedes a colon could be a user name or a password.
    parsed = re.fullmatch(rb"([A-Za-z][A-Za-z0-9+.-]*)://[^\x00-\x1f\x7f]*", url)
    scheme = parsed[1].decode().lower() if parsed else ""
    if scheme != "rabbit":
        hint = " (the value ends in a line break)" if url.endswith(b"\n") else ""
        place = f'brownfield transport URL in Secret {where} key "{key}"'
        return Fail(None, f'{place}: scheme must be rabbit, got "{scheme}"{hint}')
    ctx.readings.note("transport-url", ctx.home.ref(SECRET, ref.name), {key: url})
    return url


def _from_cluster(ctx: AnyContext, name: str) -> bytes | Wait | Fail:
    cluster, wait = ctx.home.get(RABBITMQ, name), _waiting_for(ctx.home.ref(RABBITMQ, name))
    if cluster is None:
        return wait(f"RabbitmqCluster {ctx.namespace}/{name} not found")
    reference = ("status", "defaultUser", "secretReference")
    if not (user := text_at(cluster, *reference, "name")):
        return wait(f"RabbitmqCluster {ctx.namespace}/{name} has no {'.'.join(reference)}.name yet")
    # Whoever writes this status must not be able to name another namespace's Secret.
    namespace, source = ctx.namespace, ctx.home.ref(SECRET, user)
    secret, wait = ctx.home.get(SECRET, user), _waiting_for(source)
    if secret is None:
        elsewhere = text_at(cluster, *reference, "namespace") not in ("", namespace)
        copy = ctx.children.live(SECRET, ctx.derived(Derived.TRANSPORT_URL)) if elsewhere else None
        if copy and ctx.owner.owns_or_inherits(copy) and (url := secret_data(copy).get("transport_url")):
            return url
        hint = "; the other namespace that the RabbitmqCluster's status names is never read" if elsewhere else ""
        return wait(f"default-user Secret {namespace}/{user} not found{hint}")
    ctx.input_secrets.add(user)
    values = secret_data(secret)
    if empty := [key for key in ("username", "password", "host", "port") if not values.get(key)]:
        return wait(f"default-user Secret {namespace}/{user} missing key {quoted(empty)}")
    ctx.readings.note("transport-url", source, {key: values[key] for key in ("username", "password", "host", "port")})
    host, port = (values[key].decode(errors="replace") for key in ("host", "port"))
    if not re.fullmatch(r"[0-9]{1,5}", port):
        return Fail(None, f'parsing default-user port "{port[:16]}": not a port number')
    url = f"rabbit://{url_authority(values['username'], values['password'], host, int(port))}/".encode()
    if (text_at(cluster, "spec", "tls", "secretName") or int(port) == _TLS_PORT) and not _may_use_tls_port(ctx, url):
        message = f"RabbitmqCluster {ctx.namespace}/{name} serves TLS, and the pods would speak plain AMQP to it"
        return Wait("WaitingForMessagingCredentials", f"{message}; set spec.messaging.tls.caBundleSecretRef", None)
    return url


def _may_use_tls_port(ctx: AnyContext, url: bytes) -> bool:
    """Pods that already run with this URL and without TLS go on: a cloud that sends no messages never connects."""
    if broker_ca(ctx.spec.messaging) or ("oslo_messaging_rabbit", "ssl") in user_options(ctx.spec):
        return True
    running = workloads_with(ctx, "transport-url", [digest(url)])
    return any(all(volume["name"] != _CA_VOLUME for volume in pod_spec(live)["volumes"]) for live in running)


def rabbit_options(messaging: Messaging) -> dict[str, str]:
    options = dict.fromkeys(("rabbit_quorum_queue", "rabbit_transient_quorum_queue", "use_queue_manager"), "true")
    return options | ({"ssl": "true", "ssl_ca_file": f"{_CA_FOLDER}/ca.crt"} if messaging.tls else {})


def guarded_broker_ca(messaging: Messaging | None) -> Guarded:
    return Guarded(
        "broker-ca", _CA_VOLUME, bundle(messaging.tls.ca_bundle_secret_ref) if messaging and messaging.tls else []
    )


def broker_ca(messaging: Messaging | None) -> list[Mount]:
    return (
        [ca_bundle(_CA_VOLUME, _CA_FOLDER, messaging.tls.ca_bundle_secret_ref)] if messaging and messaging.tls else []
    )
