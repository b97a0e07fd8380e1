"""What a rehearsal tries: two images, each with those of its options that lead to no server and hold no secret."""

from typing import NamedTuple

import orjson

from components.inputs import ini
from components.judge import database_identity, judge
from components.neutron.config import default_sections
from components.neutron.context import NeutronContext
from components.neutron.database.progress import schema_as_it_is
from components.plan.digests import digest
from crds import admission
from crds.blocks.workloads import Image
from crds.config.catalog import is_secret
from crds.config.options import as_lines
from crds.config.owned_keys import as_read
from crds.neutron import NeutronSpec
from crds.rules.options.values import has_login
from crds.values import rehearsal_request
from kube.kinds import Json

_WHOLE_SECTIONS = ("ml2", "securitygroup", "service_providers", "experimental")
_OPTIONS = {
    "DEFAULT": ("core_plugin", "service_plugins", "base_mac", "dns_domain", "global_physnet_mtu", "vlan_transparent"),
    "database": ("mysql_sql_mode",),
    "ovn": ("enable_distributed_floating_ip", "ovn_l3_scheduler", "ovn_metadata_enabled"),
    "quotas": ("quota_driver",),
}


class Side(NamedTuple):
    image: Image
    options: Json


class Change(NamedTuple):
    old: Side
    new: Side
    old_release: str
    spec: NeutronSpec
    """The one that is tried."""
    id: str

    @property
    def migrates(self) -> bool:
        return self.new.image.reference != self.old.image.reference

    @property
    def is_none(self) -> bool:
        return not self.migrates and self.new.options == self.old.options


def carried(sections: ini.Values) -> Json:
    """The options that a rehearsal takes over. They are listed, so an unknown one never leads it to a real server."""
    found: Json = {}
    for name, options in sections.items():
        for key, value in options.items():
            section, option = as_read(name, key)
            listed = (
                section in _WHOLE_SECTIONS or section.startswith("ml2_type_") or option in _OPTIONS.get(section, ())
            )
            if listed and not (is_secret(section, option) or any(map(has_login, as_lines(value)))):
                found.setdefault(section, {})[option] = value
    return found


def _options(spec: NeutronSpec) -> Json:
    return carried(ini.overlay(default_sections(spec), spec.extra_config))


def change_to(ctx: NeutronContext, spec: NeutronSpec) -> Change:
    """From what runs now."""
    running = ctx.in_force or ctx.spec
    release, image, _ = schema_as_it_is(ctx)
    known = image in ("", running.image.reference) or (ctx.in_force and running.open_stack_release == release)
    old, new = Side(running.image if known else Image.parse(image), _options(running)), Side(spec.image, _options(spec))
    facts = [spec.open_stack_release, ctx.schema.database, database_identity(spec.database)]
    sides = [(side.image.reference, side.options) for side in (old, new)]
    id_ = digest(orjson.dumps([facts, sides], option=orjson.OPT_SORT_KEYS))[:16]
    return Change(old, new, release or running.open_stack_release, spec, id_)


def requested_change(ctx: NeutronContext, value: str) -> Change:
    """To the spec as it stands, held or not, with the fields of the request. Raises `ValueError`."""
    fields = ctx.resource["spec"] | rehearsal_request.parse(value)
    tried = ctx.resource | {"spec": {name: value for name, value in fields.items() if value is not None}}
    if faults := admission.review(tried, tried).lasting_faults:
        raise ValueError(f"the spec would be refused: {faults[0]}")
    spec = admission.neutron_spec(tried)
    if objection := judge(None, spec, ctx.dump_status()).objection:
        raise ValueError(f"the change would be refused: {objection.message}")
    return change_to(ctx, spec)
