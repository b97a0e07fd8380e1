"""What the pods need for Keystone beyond the service user's login: for other services' logins, and the token cache."""

from components.inputs.references import user_options
from components.neutron.context import NeutronContext
from components.neutron.pods import SERVICE_LOGIN
from components.plan.context import AnyContext
from components.plan.key import TOKEN_CACHE
from crds.config.settings import NOTIFY_NOVA, NOVA_LOGINS
from crds.names import Derived
from crds.neutron import NeutronSpec
from kube.kinds import Json
from kube.objects import dig


def shares_service_user(ctx: NeutronContext) -> bool:
    """Whether some `auth_section` may name `keystone_authtoken`. One in a Secret is taken to."""
    inline = (line for options in ctx.spec.extra_options.values() for line in options.get("auth_section", ()))
    hidden = any(entry.option == "auth_section" for entry in ctx.spec.extra_config_from or ())
    return hidden or any("keystone_authtoken" in line.lower() or "$" in line for line in inline)


def shared_login(ctx: NeutronContext) -> list[Json]:
    """The variables of the service user's login, for the pods that are not the API's."""
    own = (name for name in SERVICE_LOGIN if dig(ctx.secret_env, name, "name") != ctx.derived(Derived.SECRET_OPTIONS))
    return ctx.env(*own) if shares_service_user(ctx) else []


def encrypts_token_cache(ctx: AnyContext) -> bool:
    chosen = ("keystone_authtoken", "memcache_security_strategy") in user_options(ctx.spec)
    return isinstance(ctx.spec, NeutronSpec) and not chosen


def token_cache_key(ctx: NeutronContext) -> list[Json]:
    if not encrypts_token_cache(ctx) or ("keystone_authtoken", "memcache_secret_key") in user_options(ctx.spec):
        return []
    source = {"secretKeyRef": {"name": ctx.key.id.name, "key": TOKEN_CACHE}}
    return [{"name": "OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY", "valueFrom": source}]


def has_own_nova_login(ctx: AnyContext) -> bool:
    return isinstance(ctx.spec, NeutronSpec) and not ctx.spec.nova and bool(user_options(ctx.spec) & NOVA_LOGINS)


def notify_nova(ctx: NeutronContext) -> Json:
    return {"DEFAULT": {key: "true" for _, key in NOTIFY_NOVA}}
