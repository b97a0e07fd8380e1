"""The logins to Keystone: the service user's, and those towards Nova, Placement, Ironic and Designate."""

from dataclasses import replace

from crds.config import catalog
from crds.config.catalog import Catalog, section_as_read
from kube.kinds import Json
from kube.objects import present
from neutronctl.importing.config_files import Value, precedence
from neutronctl.importing.draft import Draft, Outcome

_NAMES = {
    "username": "username",
    "projectName": "project_name",
    "userDomainName": "user_domain_name",
    "projectDomainName": "project_domain_name",
}
_WITH_PASSWORD = ("", "password", "v3password", "v2password")


def follow_auth_sections(draft: Draft, known: Catalog) -> None:
    """Gives each section its own copy of the login that it borrows, since a pod gets only the logins that it needs."""
    written = list(draft.values.values())
    for pointer in [value for value in written if value.option and value.name[1] == "auth_section"]:
        section, source = pointer.name[0], section_as_read(pointer.last)
        if source in ("", section):
            continue
        draft.note(Outcome.CHANGED, pointer.name, f"[{section}] gets its own copy of the login of that section")
        del draft.values[pointer.name]
        for own in (value for value in written if value.name[0] == section and value.option and value.option.login):
            draft.note(Outcome.DROPPED, own.name, "Neutron ignores it, since auth_section names another section")
            del draft.values[own.name]
        for value in sorted(
            (each for each in written if each.name[0] == source), key=lambda v: _rank(v, known, section)
        ):
            if (option := catalog.find(known, section, value.name[1])) and option.login:
                name, secret = (section, option.name), value.secret or catalog.is_secret(section, option.name)
                draft.values[name] = replace(value, name=name, written_as=name, option=option, secret=secret)
                draft.lent[value.name] = section


def _rank(value: Value, known: Catalog, section: str) -> tuple[int, tuple[int, ...]]:
    """In a section that Neutron lacks, the old and the present name of an option are both still there."""
    option = catalog.find(known, section, value.name[1])
    return value.file_number, precedence(value.name[1], option.name if option else "")


def has_field(draft: Draft, section: str) -> bool:
    """Whether the section's login is of a kind that the spec has a field for."""
    return (section, "password") in draft.values or _by_credential_id(draft, section)


def _by_credential_id(draft: Draft, section: str) -> bool:
    by_name = draft.peek((section, "application_credential_name")) and not draft.peek(
        (section, "application_credential_id")
    )
    return draft.peek((section, "auth_type")) == "v3applicationcredential" and not by_name


def account(draft: Draft, section: str, suffix: str) -> Json:
    if _by_credential_id(draft, section):
        parts = {key: (section, f"application_credential_{key}") for key in ("id", "secret")}
        return {"applicationCredentialSecretRef": draft.secret_from(suffix, parts, may_be_empty=False)}
    names = present(**{field: draft.take((section, option)) for field, option in _NAMES.items()})
    password = (section, "password")
    if password in draft.values or draft.peek((section, "auth_type")) in _WITH_PASSWORD:
        return {**names, "secretRef": draft.secret_from(suffix, {"password": password})}
    draft.note(Outcome.CHANGED, password, "this auth_type uses none, and the spec needs one, so it is a placeholder")
    draft.taken.add(password)
    return {**names, "secretRef": draft.secret(suffix, password="unused")}
