"""The schema, user and grant on a managed MariaDB. They stay there when their objects are deleted."""

import contextlib
import re

from components.inputs.credentials import derive_secret
from components.neutron.connection import can_write_user, with_password_digest
from components.neutron.context import NeutronContext, deployments
from components.neutron.pods import uwsgi_of
from components.neutron.rpc import rpc_connections, rpc_server
from components.plan.children import manifest
from components.plan.outcome import DATABASE_WAIT, Fail, Wait
from components.plan.view import ReadError
from components.workloads.rendering import PRIVATE, running_rendering
from crds.blocks.status import schema_in
from crds.names import Derived
from crds.neutron import NeutronSpec
from kube.kinds import DATABASE, DEPLOYMENT, GRANT, MARIADB, USER, Json, Kind
from kube.objects import condition, dig, is_true, text_at

_LONGEST_QUOTE = 300


def gate_server(ctx: NeutronContext) -> Wait | None:
    if not (server := ctx.spec.database.cluster_ref) or is_true(ctx.home.get(MARIADB, server.name)):
        return None
    message = f'MariaDB cluster "{server.name}" is not ready'
    return Wait("ClusterNotReady", message, DATABASE_WAIT, missing=ctx.home.ref(MARIADB, server.name))


def provision(ctx: NeutronContext) -> Wait | Fail | None:
    database = ctx.spec.database
    if database.cluster_ref is None:
        return None
    server = database.cluster_ref.name
    if refusal := _claim(ctx, server) or _claim_account(ctx, server):
        return refusal
    if waiting := gate_server(ctx):
        return waiting

    def ready(kind: Kind, spec: Json) -> bool:
        spec = {"mariaDbRef": {"name": server, "waitForIt": False}, **spec, "cleanupPolicy": "Skip"}
        if not ctx.home.serves(kind):
            return False
        document = manifest(kind, ctx.name, spec=spec)
        return is_true(ctx.children.declare(with_password_digest(ctx, document) if kind == USER else document).settled)

    if not ready(DATABASE, {"name": database.database, "characterSet": "utf8", "collate": "utf8_general_ci"}):
        return Wait("WaitingForDatabase", "MariaDB Database CR is not ready" + _failures(ctx, DATABASE), DATABASE_WAIT)
    if database.credentials_mode == "Dynamic":
        ctx.provisioned = True
        return None
    password = {"name": _offer_password(ctx), "key": "password"}
    limit = max(map(_connection_limit, filter(None, (ctx.spec, ctx.in_force))))
    limit = max(limit, _granted_connections(ctx)) if _has_pods_to_lose(ctx) else limit
    user = {"passwordSecretKeyRef": password, "maxUserConnections": limit}
    grant = {"privileges": ["ALL PRIVILEGES"], "database": database.database, "table": "*", "username": ctx.name}
    if not (ready(USER, user) and ready(GRANT, grant)):
        message = "MariaDB User or Grant CR is not ready" + _failures(ctx, USER, GRANT)
        return Wait("WaitingForDatabase", message, DATABASE_WAIT)
    ctx.provisioned = True
    return None


def _offer_password(ctx: NeutronContext) -> str:
    """The name of the Secret that the User is to read.

    mariadb-operator gives the server what that holds, also on a timer of its own. From the spec's Secret it would take
    a password that the pods do not get, as a refused one. So it reads a copy, from the API's next restart on.
    """
    source, copy = ctx.spec.database.secret_ref.name, ctx.derived(Derived.DB_USER)
    read = text_at(ctx.children.live(USER, ctx.name), "spec", "passwordSecretKeyRef", "name")
    if read != copy and running_rendering(ctx.children.live(DEPLOYMENT, ctx.name)) < PRIVATE:
        return source
    derive_secret(ctx, copy, {"password": (ctx.input_secret(source) or {})["password"]}, {"k8s.mariadb.com/watch": ""})
    return copy


def _failures(ctx: NeutronContext, *kinds: Kind) -> str:
    """What mariadb-operator says. A User's error is not quoted, since that of a statement can hold the password."""
    text = ""
    for kind in kinds:
        ready = condition(ctx.children.live(kind, ctx.name) or {}, "Ready")
        if text_at(ready, "status") == "False":
            said = "see its status" if kind == USER else " ".join(text_at(ready, "message").split())[:_LONGEST_QUOTE]
            text += f"; {ctx.home.ref(kind, ctx.name)} has failed: {said}"
    return text


def leaves_pods_free(ctx: NeutronContext, waiting: Wait | Fail) -> bool:
    """Whether the pods may be written although `provision` waits: their login stays the one that the server has.

    A MariaDB is not Ready while any replica is down or being updated, and a cluster serves through both.
    """
    server = ctx.spec.database.cluster_ref
    if not (server and isinstance(waiting, Wait) and ctx.status.get("installedImage")):
        return False
    has_login = ctx.spec.database.credentials_mode == "Dynamic" or ctx.children.live(USER, ctx.name)
    return bool(has_login) and not can_write_user(ctx, server.name)


def has_enough_connections(ctx: NeutronContext) -> bool:
    return ctx.spec.database.credentials_mode == "Dynamic" or _granted_connections(ctx) >= _connection_limit(ctx.spec)


def _granted_connections(ctx: NeutronContext) -> int:
    return dig(ctx.children.live(USER, ctx.name), "spec", "maxUserConnections") or 0


def _has_pods_to_lose(ctx: NeutronContext) -> bool:
    """The limit falls after the numbers of pods, not ahead of them."""
    most = ctx.spec.autoscaling.max_replicas if ctx.spec.autoscaling else ctx.spec.deployment.replicas
    wanted = dict.fromkeys(deployments(ctx.name)[1:], ctx.spec.workers.deployment.replicas)
    wanted[deployments(ctx.name)[0]] = most
    wanted |= {rpc_server(ctx.name): ctx.spec.rpc.deployment.replicas} if ctx.spec.rpc else {}
    with contextlib.suppress(ReadError):  # the steps of the workloads report that
        return any((dig(ctx.children.live(*each), "spec", "replicas") or 0) > count for each, count in wanted.items())
    return True


def schema_of(database: Json) -> tuple[str, str]:
    """The MariaDB and the schema that a Database object stands for, or the account that a User does."""
    name = text_at(database, "spec", "name") or database["metadata"]["name"]
    return text_at(database, "spec", "mariaDbRef", "name"), name


def _claim(ctx: NeutronContext, server: str) -> Fail | None:
    """A schema has one Database, so that two clouds never share it unawares, and that Database never moves."""
    wanted, live = (server, ctx.spec.database.database), ctx.children.live(DATABASE, ctx.name)
    title = f'schema "{wanted[1]}" on MariaDB "{server}"'
    if live and schema_of(live) != wanted and not ctx.owner.objection(live):
        was = 'schema "{1}" on MariaDB "{0}"'.format(*schema_of(live))
        message = f"a managed database cannot move from {was} to {title}: mariadb-operator copies no data"
        return Fail("DatabaseMoveRefused", message, message)
    others = () if live else ctx.home.listed(DATABASE, {}) or ()
    rivals = (each["metadata"]["name"] for each in others if schema_of(each) == wanted)
    if rival := next((name for name in rivals if name != ctx.name), None):
        message = f"{title} already belongs to Database {ctx.namespace}/{rival}; choose another spec.database.database"
        return Fail("DatabaseInUse", message, message)
    return None


def _claim_account(ctx: NeutronContext, server: str) -> Fail | None:
    """A new User would set the password of an account that has its name."""
    if ctx.spec.database.credentials_mode == "Dynamic" or ctx.children.live(USER, ctx.name):
        return None
    owners = ["its administrator"] if ctx.name == "root" else []
    for user in ctx.home.listed(USER, {}) or ():
        same = schema_of(user) == (server, ctx.name) and text_at(user, "spec", "host") in ("", "%")
        if same and user["metadata"]["name"] != ctx.name:
            owners.append(str(ctx.home.ref(USER, user["metadata"]["name"])))
    if not owners:
        return None
    message = f'account "{ctx.name}" on MariaDB "{server}" belongs to {owners[0]}; give the Neutron another name'
    return Fail("DatabaseInUse", message, message)


def drop_statements(name: str, status: Json) -> str:
    """The SQL that removes what a deleted Neutron leaves on a managed MariaDB. Empty if it installed nothing there."""
    found = re.fullmatch(r"MariaDB (\S+?)/(.+)", schema_in(status).database)
    if not found:
        return ""
    quoted = found[2].replace("`", "``")
    return f"On MariaDB {found[1]}: DROP DATABASE `{quoted}`; DROP USER IF EXISTS '{name}'@'%';"


def _connection_limit(spec: NeutronSpec) -> int:
    """Enough for every process's pool, with one more pod of each Deployment during a rollout, and a Job."""
    uwsgi = uwsgi_of(spec)
    api_pods = spec.autoscaling.max_replicas if spec.autoscaling else spec.deployment.replicas
    limit = (api_pods + 1) * uwsgi.processes * (uwsgi.threads + 4) + 10 * (spec.workers.deployment.replicas + 1) + 2
    return min(limit + rpc_connections(spec), 2**31 - 1)
