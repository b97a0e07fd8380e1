# Registers the service users, or the service and its endpoints, as REGISTRATION says. It prints each change.
# It looks before it creates, refuses to choose between duplicates, and deletes nothing.
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from keystoneauth1 import exceptions, session
from keystoneauth1.identity import v3

Json = dict[str, Any]

REFUSED = 10
# Listing agents takes `admin`. So do Nova's external events, until its policy asks for `service`.
ROLES = ("admin", "service")
OURS = "Made by the Neutron operator"
# Nobody is there to change such a password, and old pods try the old one during a rotation.
UNATTENDED = ("ignore_change_password_upon_first_use", "ignore_password_expiry", "ignore_lockout_failure_attempts")

settings = json.loads(os.environ["REGISTRATION"])
changes: list[str] = []


def end(code: int, message: str) -> NoReturn:
    print(message)
    Path("/dev/termination-log").write_text(message)
    sys.exit(code)


def changed(what: str) -> None:
    changes.append(what)
    print(what, flush=True)


def connect(auth: Any) -> Any:
    tls = settings["tls"]
    verify = tls.get("insecure", "").lower() not in ("true", "yes", "on", "1") and tls.get("cafile", True)
    pair = (tls["certfile"], tls["keyfile"]) if "certfile" in tls and "keyfile" in tls else tls.get("certfile")
    return session.Session(auth=auth, verify=verify, cert=pair, timeout=30, connect_retries=2)


def with_password(account: Json, password: str, scoped: bool = True) -> Any:
    scope = {"project_name": account["projectName"], "project_domain_name": account["projectDomainName"]}
    login = {"username": account["username"], "password": password, "user_domain_name": account["userDomainName"]}
    return v3.Password(settings["url"], **login, **(scope if scoped else {}))


def token_of(auth: Any) -> Any:
    try:
        return auth.get_access(connect(auth))
    except exceptions.Unauthorized:
        return None


@cache
def administrator() -> Any:
    account, secret = settings["admin"], os.environ.get("ADMIN_SECRET")
    if not secret:
        end(REFUSED, f"this takes the administrator, and Secret {account['secret']} is missing or has no value")
    if "ADMIN_ID" in os.environ:
        parts: Json = {"application_credential_id": os.environ["ADMIN_ID"], "application_credential_secret": secret}
        auth = v3.ApplicationCredential(settings["url"], **parts)
    else:
        auth = with_password(account, secret)
    if not token_of(auth):
        end(REFUSED, f"Keystone refuses the administrator; check Secret {account['secret']}, the user and the project")
    return connect(auth)


def call(method: str, path: str, **options: Any) -> Any:
    return administrator().request(f"{settings['url']}/{path}", method, **options)


def find(noun: str, title: str, **query: str) -> Json | None:
    found: list[Json] = call("GET", f"{noun}s", params=query).json()[f"{noun}s"]
    if len(found) > 1:
        end(REFUSED, f"Keystone has {len(found)} of {title} ({', '.join(each['id'] for each in found)}); keep one")
    if found and found[0].get("enabled") is False:
        end(REFUSED, f"{title} is disabled in Keystone; enable it")
    return found[0] if found else None


def create(noun: str, title: str, **fields: Any) -> Json:
    made: Json = call("POST", f"{noun}s", json={noun: fields}).json()[noun]
    changed(f"created {title}")
    return made


def named(noun: str, name: str, **within: str) -> str:
    title = f"the {noun} {name}"
    return str((find(noun, title, name=name, **within) or create(noun, title, name=name, **within))["id"])


def exists(path: str) -> bool:
    try:
        call("GET", path)
    except exceptions.NotFound:
        return False
    return True


def register_user(account: Json) -> None:
    password, name = os.environ[account["variable"]], account["username"]
    token = token_of(with_password(account, password))
    if token and set(ROLES) <= set(token.role_names):
        return
    title, domain = f"the user {name}", named("domain", account["userDomainName"])
    if not (user := find("user", title, name=name, domain_id=domain)):
        fields = {"password": password, "description": OURS, "options": dict.fromkeys(UNATTENDED, True)}
        user = create("user", title, name=name, domain_id=domain, **fields)
    elif not (token or token_of(with_password(account, password, scoped=False))):
        # A new password revokes the user's tokens. Nova may log in as the notifier too.
        if user["id"] == administrator().get_user_id() or (account["shared"] and user.get("description") != OURS):
            end(REFUSED, f"{title} has another password, on which others may rely; correct Secret {account['secret']}")
        call("PATCH", f"users/{user['id']}", json={"user": {"password": password}})
        changed(f"set the password of {title}")
    project = named("project", account["projectName"], domain_id=named("domain", account["projectDomainName"]))
    for role in ROLES:
        if not exists(path := f"projects/{project}/users/{user['id']}/roles/{named('role', role)}"):
            call("PUT", path)
            changed(f"gave {title} the role {role}")
    if not token_of(with_password(account, password)):
        end(REFUSED, f"Keystone still refuses {title}; check whether it is locked out, or needs a second factor")


def register_endpoints(region: str, urls: dict[str, str]) -> None:
    title = "the service of type network"
    service = find("service", title, type="network") or create("service", title, type="network", name="neutron")
    places = {each: {"service_id": service["id"], "interface": each, "region_id": region} for each in urls}
    titles = {each: f"the {each} endpoint in {region}" for each in urls}
    found = {each: find("endpoint", titles[each], **places[each]) for each in urls}
    if region not in (each["id"] for each in call("GET", "regions").json()["regions"]):
        create("region", f"the region {region}", id=region)
    for interface, url in urls.items():
        if not (endpoint := found[interface]):
            create("endpoint", titles[interface], url=url, **places[interface])
        elif endpoint["url"].rstrip("/") != url.rstrip("/"):
            call("PATCH", f"endpoints/{endpoint['id']}", json={"endpoint": {"url": url}})
            changed(f"moved {titles[interface]} from {endpoint['url']} to {url}")


try:
    for entry in settings.get("users", ()):
        register_user(entry)
    if "endpoints" in settings:
        register_endpoints(settings["region"], settings["endpoints"])
except (exceptions.Forbidden, exceptions.BadRequest) as error:
    # Keystone may quote a value that it does not take.
    text = str(error)
    for variable in ("ADMIN_SECRET", *(each["variable"] for each in settings.get("users", ()))):
        text = text.replace(os.environ[variable], "***") if os.environ.get(variable) else text
    end(REFUSED, f"Keystone refused a call: {text}")
except (exceptions.ClientException, OSError) as error:
    end(1, f"Keystone at {settings['url']} gave no good answer: {error}")
end(0, f"{len(changes)} changes" if changes else "nothing was changed")
