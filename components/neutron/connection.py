"""The DBConnectionSecret step: the database URL, and what a new password means for a managed user."""

import contextlib
import re
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from components.inputs.credentials import derive_secret, url_authority
from components.inputs.ini import flag
from components.inputs.references import workloads_with
from components.neutron.context import NeutronContext
from components.neutron.pods import DATABASE_URL, DB_TLS_FOLDER, database_files, database_tls
from components.plan.child import pod_template
from components.plan.digests import digest
from components.plan.outcome import Done, Wait
from components.plan.view import ReadError
from crds.annotations import digest_annotation
from crds.names import Derived
from crds.shared import Database
from kube.kinds import DATABASE, DEPLOYMENT, JOB, MARIADB, SECRET, USER, Json
from kube.objects import annotation, dig, is_true, merged, secret_data

DIGEST = "db-connection"


class Connection(NamedTuple):
    port: int
    digest: str
    """Of the URL in the Secret."""
    first_digest: str
    """Of the URL that rendering 1 rolls on, which takes every MariaDB for one server on the usual port."""
    host: str
    deferred: bool = False
    """The user's Secret has a new password, which the URL takes once the User can be written."""


def db_connection_secret(ctx: NeutronContext) -> Done[Connection] | Wait:
    """The gate ahead of this step has seen both keys, in the same view."""
    database = ctx.spec.database
    values = ctx.input_secret(database.secret_ref.name) or {}
    own_user = database.cluster_ref is not None and database.credentials_mode != "Dynamic"
    user = ctx.name.encode() if own_user else values["username"]
    password = (_password_in_use(ctx) if own_user else None) or values["password"]

    def url_at(host: str, port: int) -> bytes:
        authority = url_authority(user, password, host, port)
        return f"mysql+pymysql://{authority}/{database.database}?{_query(database)}".encode()

    host = f"{database.cluster_ref.name}.{ctx.namespace}.svc" if database.cluster_ref else database.host or ""
    first = (host, database_port(database))
    address = _writer(ctx, database.cluster_ref.name) if database.cluster_ref else first
    url = url_at(*address)
    found = Connection(address[1], digest(url), digest(url_at(*first)), address[0], password != values["password"])
    unsafe = own_user and re.search(rb"['\\]", password)
    if unsafe and not workloads_with(ctx, DIGEST, (found.digest, found.first_digest)):
        source = ctx.home.ref(SECRET, database.secret_ref.name)
        cause = "mariadb-operator puts it into SQL unescaped, and would fail or store another password"
        message = f"Database credentials: the password in {source} holds a ' or a \\; {cause}. Choose one without them"
        return Wait("WaitingForDBCredentials", message, missing=source)

    derive_secret(ctx, ctx.derived(Derived.DB_CONNECTION), {"connection": url})
    ctx.roll_on(DIGEST, found.first_digest)
    ctx.readings.note(DIGEST, ctx.home.ref(SECRET, database.secret_ref.name), {"username": user, "password": password})
    ctx.connection_digest = found.digest
    ctx.secret_env[DATABASE_URL] = {"name": ctx.derived(Derived.DB_CONNECTION), "key": "connection"}
    return Done(value=found)


def _password_in_use(ctx: NeutronContext) -> bytes | None:
    """That of the stored URL, while the server cannot be given a new one. With that, pods would be locked out."""
    server, schema_name = ctx.spec.database.cluster_ref, ctx.spec.database.database
    if not (server and ctx.status.get("installedImage")):
        return None
    with contextlib.suppress(ReadError):  # the Database step reports that
        if can_write_user(ctx, server.name):
            return None
    user, host, schema = (re.escape(each).encode() for each in (ctx.name, server.name, schema_name))
    stored = re.match(rb"[^/]*//%b:([^@]*)@%b(?:-primary)?\.[^/]+/%b\?" % (user, host, schema), _stored_url(ctx))
    return unquote_to_bytes(stored[1]) if stored else None


def can_write_user(ctx: NeutronContext, server: str) -> bool:
    return is_true(ctx.home.get(MARIADB, server)) and is_true(ctx.children.live(DATABASE, ctx.name))


def database_port(database: Database) -> int:
    return database.port or 3306


def _stored_url(ctx: NeutronContext) -> bytes:
    return secret_data(ctx.children.live(SECRET, ctx.derived(Derived.DB_CONNECTION))).get("connection", b"")


def _writer(ctx: NeutronContext, name: str) -> tuple[str, int]:
    """The Service and port that take a MariaDB's writes. While it cannot be read, they stay what they were."""
    server = None
    with contextlib.suppress(ReadError):  # the Database step reports that
        server = ctx.home.get(MARIADB, name)
    if server:
        replicated = any(dig(server, "spec", mode, "enabled") for mode in ("replication", "galera"))
        port = dig(server, "spec", "port")
    else:
        stored = re.search(rb"@%b(-primary)?\.[^.]+\.svc:(\d+)/" % re.escape(name).encode(), _stored_url(ctx))
        replicated, port = (bool(stored[1]), int(stored[2])) if stored else (False, None)
    host = f"{name}{'-primary' if replicated else ''}.{ctx.namespace}.svc"
    return host, ctx.spec.database.port or (port if isinstance(port, int) and port > 0 else 3306)


def _query(database: Database) -> str:
    options = ["charset=utf8"]
    if tls := database_tls(database):
        mounted = {key for _, keys in database_files(database) for key in keys}
        files = {"ssl_ca": "ca.crt", "ssl_cert": "tls.crt", "ssl_key": "tls.key"}
        options += [f"{option}={DB_TLS_FOLDER}{name}" for option, name in files.items() if name in mounted]
        # Given ssl_verify_cert or ssl_verify_identity, PyMySQL would ignore the three files.
        if tls.mode in ("verify-ca", "verify-full"):
            options.append(f"ssl_check_hostname={flag(tls.mode == 'verify-full')}")
    return "&".join(options)


def with_password_digest(ctx: NeutronContext, user: Json) -> Json:
    """The User's manifest. mariadb-operator may take hours to read a password again, unless the User changes.

    So from the first rotation on, the User has the URL's digest. Until then it needs none, and is not written for it.
    """
    key, found = digest_annotation(DIGEST), ctx.result(db_connection_secret)
    if not (live := ctx.children.live(USER, ctx.name)):
        return user
    stored = _stored_url(ctx)
    last_used = (
        annotation(pod_template(ctx.children.live(DEPLOYMENT, ctx.name)), key)
        or annotation(ctx.children.live(JOB, f"{ctx.name}-db-sync"), key)
        or (digest(stored) if stored else "")
    )
    current = (found.digest, found.first_digest)
    rotated = annotation(live, key) or last_used not in ("", *current, *map(ctx.key.digest, current))
    return merged(user, {"metadata": {"annotations": {key: ctx.key.digest(found.first_digest)}}}) if rotated else user
