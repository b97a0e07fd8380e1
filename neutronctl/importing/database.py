"""`spec.database`, from the URL as SQLAlchemy and PyMySQL read it."""

import configparser
import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from crds.config.settings import is_on
from kube.kinds import Json
from kube.objects import present
from neutronctl.importing.draft import UNKNOWN_HOST, Draft, Outcome, text_of

CONNECTION = ("database", "connection")

_PARAMETERS = ("database", "connection_parameters")
_URL = re.compile(
    r"(?:mysql|mariadb)(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>[^:/?@]*))(?::(?P<port>[0-9]{1,5}))?"
    r"(?:/(?P<database>[^?@]*))?(?:\?(?P<query>.*))?"
)
_HOST = re.compile(r"[a-zA-Z0-9._-]+")
_SCHEMA = re.compile(r"[A-Za-z0-9_]{1,64}")
_UNKNOWN_SCHEMA = "replace_me"
_ASKS_FOR_TLS = re.compile(r"ssl(_(ca|capath|cert|key|cipher|check_hostname|verify_cert|verify_identity|mode))?")


def database(draft: Draft) -> Json:
    url = _URL.fullmatch(draft.peek(CONNECTION))
    parts = {key: text or "" for key, text in url.groupdict().items()} if url else dict.fromkeys(_URL.groupindex, "")
    form = "it is no URL of the form mysql+pymysql://USER:PASSWORD@HOST/SCHEMA"
    cause = "" if url else form if draft.peek(CONNECTION) else "the files do not set it"
    draft.take_address(CONNECTION)
    query = _query(draft, parts["query"])
    given = _from_option_file(draft, query) | present(
        user=unquote(parts["user"]), password=unquote(parts["password"]), database=parts["database"]
    )
    host, schema = parts["ipv6"] or parts["host"] or given.get("host", ""), given.get("database", "")
    if "unix_socket" in query or "socket" in given or not (parts["ipv6"] or _HOST.fullmatch(host)):
        why = cause or "it names no host that a pod can connect to"
        draft.note(Outcome.SUPPLY, CONNECTION, f"{why}; replace {UNKNOWN_HOST} in spec.database.host")
        host = UNKNOWN_HOST
    if not _SCHEMA.fullmatch(schema):
        why = "the spec takes a schema's name only of letters, digits and _, so move the tables to such a schema"
        advice = f"replace {_UNKNOWN_SCHEMA} in spec.database.database with the schema that has the cloud's tables"
        draft.note(Outcome.SUPPLY, CONNECTION, f"{cause or (why if schema else 'it names no schema')}; {advice}")
        schema = _UNKNOWN_SCHEMA
    if "user" not in given or (draft.is_open(CONNECTION) and "$" in parts["user"] + parts["password"]):
        why = cause or "the files do not hold its login"
        secret = draft.await_secret("db", ["username", "password"], CONNECTION, why)
    else:
        secret = draft.secret("db", username=given["user"], password=given.get("password", ""))
    port = parts["port"] or given.get("port", "")
    tls = _tls(draft, {key: text for key, text in given.items() if key.startswith("ssl_")} | query)
    if url:
        _report(draft, query, bool(tls))
    return present(host=host, port=port.isdecimal() and int(port), database=schema, secretRef=secret, tls=tls)


def _query(draft: Draft, text: str) -> dict[str, str]:
    """oslo.db adds `connection_parameters` to the URL. It stays an option unless it names files of this machine."""
    added = dict(parse_qsl(draft.peek(_PARAMETERS)))
    if not any(key.startswith(("ssl", "read_default_")) for key in added):
        return dict(parse_qsl(text))
    draft.taken.add(_PARAMETERS)
    draft.note(Outcome.CHANGED, _PARAMETERS, "it is taken as a part of [database] connection")
    return dict(parse_qsl(text)) | added


def _from_option_file(draft: Draft, query: dict[str, str]) -> dict[str, str]:
    if not query.keys() & {"read_default_file", "read_default_group"}:
        return {}
    parser, group = configparser.RawConfigParser(allow_no_value=True, strict=False), query.get("read_default_group")
    try:
        parser.read_string(text := text_of(Path(query.get("read_default_file", "/etc/my.cnf"))) or "")
    except configparser.Error:
        text = ""
    if not text:
        reason = "if it turns TLS on, set spec.database.tls, or the pods may connect in the clear"
        draft.note(Outcome.CHECK, CONNECTION, f"its read_default_file cannot be read on this machine; {reason}")
    found = parser.items(group or "client") if text and parser.has_section(group or "client") else []
    return {key.replace("-", "_"): value.strip("\"'") for key, value in found if value}


def _tls(draft: Draft, query: dict[str, str]) -> Json:
    if is_on(query.get("ssl_disabled")) or not any(map(_ASKS_FOR_TLS.fullmatch, query)):
        return {}
    if "ssl_ca" in query:
        authority = draft.secret_of_files("db-ca", CONNECTION, {"ca.crt": query["ssl_ca"]})
    else:
        cause = "it asks for TLS and names no CA file, which spec.database.tls needs"
        authority = draft.await_secret("db-ca", ["ca.crt"], CONNECTION, cause)
    by_name = is_on(query.get("ssl_verify_identity") or query.get("ssl_check_hostname") or str(_has_only_files(query)))
    tls = {"mode": "verify-full" if by_name else "verify-ca", "caBundleSecretRef": authority}
    if "ssl_cert" in query:
        files = {"tls.crt": query["ssl_cert"], "tls.key": query.get("ssl_key", query["ssl_cert"])}
        tls["clientCertSecretRef"] = draft.secret_of_files("db-client", CONNECTION, files)
    return tls


def _has_only_files(query: dict[str, str]) -> bool:
    """PyMySQL then checks the server's name by default."""
    return bool(query.keys() & {"ssl_ca", "ssl_capath"}) and "ssl_verify_cert" not in query


def _report(draft: Draft, query: dict[str, str], tls: bool) -> None:
    carried = ("ssl_ca", "ssl_cert", "ssl_key", "ssl_check_hostname") if tls else ()
    lost = [
        key for key in query if key.isidentifier() and key not in carried and (key, query[key]) != ("charset", "utf8")
    ]
    without = f", and without its {', '.join(lost)}" if lost else ""
    built = f"the URL is built anew from spec.database, with charset=utf8{' and TLS' if tls else ''}"
    draft.note(Outcome.CHANGED, CONNECTION, built + without)
