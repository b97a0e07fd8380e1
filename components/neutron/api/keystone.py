"""What later renderings change in the API's use of Keystone."""

from components.inputs.references import user_options
from components.neutron.context import API_PORT, NeutronContext
from components.neutron.script_files import python_command
from components.plan.context import AnyContext
from components.plan.key import TOKEN_CACHE
from components.workloads.containers import main_container
from components.workloads.rendering import Sections
from crds.neutron import NeutronSpec
from kube.kinds import Json

_SECTION = "keystone_authtoken"


def probe_with_token(ctx: NeutronContext, api: Json) -> None:
    """Only at the start: as a liveness or readiness probe, it would take the pods down with Keystone."""
    probe = main_container(api)["startupProbe"]
    del probe["httpGet"]
    probe["exec"] = {"command": [*python_command("token_probe"), str(API_PORT)]}


def leaves_token_cache_to_us(ctx: AnyContext) -> bool:
    return isinstance(ctx.spec, NeutronSpec) and (_SECTION, "memcache_security_strategy") not in user_options(ctx.spec)


def token_cache_options(ctx: NeutronContext) -> Sections:
    return {_SECTION: {"memcache_security_strategy": "ENCRYPT"}}


def give_token_cache_key(ctx: NeutronContext, api: Json) -> None:
    if (_SECTION, "memcache_secret_key") not in user_options(ctx.spec):
        source = {"secretKeyRef": {"name": ctx.key.id.name, "key": TOKEN_CACHE}}
        main_container(api)["env"].append({"name": "OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY", "valueFrom": source})
