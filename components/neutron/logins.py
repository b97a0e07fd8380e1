"""What later renderings do for the logins that `extraConfig` sets up for other services."""

from components.inputs.references import user_options
from components.neutron.context import NeutronContext
from components.neutron.pods import SERVICE_LOGIN
from components.plan.context import AnyContext
from components.workloads.containers import main_container
from crds.config.settings import NOTIFY_NOVA, NOVA_LOGINS
from crds.neutron import NeutronSpec
from kube.kinds import Json


def shares_service_user(ctx: NeutronContext) -> bool:
    """Whether some `auth_section` may name `keystone_authtoken`. One in a Secret is taken to."""
    inline = (line for options in ctx.spec.extra_options.values() for line in options.get("auth_section", ()))
    hidden = any(entry.option == "auth_section" for entry in ctx.spec.extra_config_from or ())
    return hidden or any("keystone_authtoken" in line.lower() or "$" in line for line in inline)


def give_service_login(ctx: NeutronContext, workload: Json) -> None:
    main_container(workload)["env"] += ctx.env(*SERVICE_LOGIN)


def has_own_nova_login(ctx: AnyContext) -> bool:
    return isinstance(ctx.spec, NeutronSpec) and not ctx.spec.nova and bool(user_options(ctx.spec) & NOVA_LOGINS)


def notify_nova(ctx: NeutronContext) -> Json:
    return {"DEFAULT": {key: "true" for _, key in NOTIFY_NOVA}}
