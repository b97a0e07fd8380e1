"""The two steps behind `OVNEndpointsReady`: the addresses, and a copy of the client identity beside the pods."""

import shlex
from dataclasses import replace
from functools import partial

from components.inputs.certificates import of_keys
from components.inputs.credentials import derive_secret, retire_secret
from components.inputs.guard import screen
from components.inputs.references import IDENTITY
from components.inputs.rotations import noted_digests
from components.neutron.context import NeutronContext, Ovn
from components.plan.children import Failure
from components.plan.digests import framed_digest
from components.plan.outcome import Done, Fail, Outcome, Wait
from components.plan.result import Event
from components.plan.view import MANAGEMENT, ObjectRef, ReadError, cluster_of, describe_cluster
from crds.annotations import ALLOWED_NAMESPACES
from crds.names import Derived
from crds.neutron import CentralRef
from kube.kinds import OVN_CENTRAL, SECRET, Json
from kube.objects import annotation, secret_data, text_at


def ovn_endpoints(ctx: NeutronContext) -> Done[Ovn] | Wait | Fail:
    if external := ctx.spec.ovn.external:
        secret = external.client_secret_ref.name if external.client_secret_ref else ""
        ovn = Ovn(external.northbound, external.southbound, ctx.owner.cluster, ctx.namespace, secret)
        return _resolved(ovn, "an external OVN")
    assert ctx.spec.ovn.central_ref
    return _from_central(ctx, ctx.spec.ovn.central_ref)


def _from_central(ctx: NeutronContext, ref: CentralRef) -> Done[Ovn] | Wait | Fail:
    namespace = ref.namespace or ctx.namespace
    source = ObjectRef(MANAGEMENT, OVN_CENTRAL, namespace, ref.name)
    title, wait = str(source), partial(Wait, missing=source)
    try:
        central = ctx.view.get(*source)
    except ReadError as error:
        return Fail("OVNCentralReadError", f"reading {title}: {error}")
    if central is None:
        return wait(
            "OVNCentralNotFound",
            f"{title} does not exist; the ML2/OVN mechanism driver stays unconfigured until it does",
        )

    refusal = refused_by(central, ctx.namespace)
    if refusal and not (_copy(ctx) and (ctx.in_force or ctx.spec).ovn == ctx.spec.ovn):
        return Wait("OVNCentralNotAllowed", f"{refusal}; its owner can run `{allowing(central, ctx.namespace)}`")

    cluster = cluster_of(central)
    beside_us = cluster == ctx.owner.cluster
    field = "internalDbAddress" if beside_us else "dbAddress"
    northbound, southbound = (text_at(central, "status", database, field) for database in ("northbound", "southbound"))
    if not (northbound and southbound):
        if beside_us:
            return wait(
                "OVNEndpointsPending", f"Waiting for {title} to publish its Northbound and Southbound addresses"
            )
        return wait(
            "OVNEndpointsPending",
            f"{title} projects onto {describe_cluster(cluster)} while this Neutron projects onto "
            f"{describe_cluster(ctx.owner.cluster)}; set spec.northbound.externallyReachable and "
            "spec.southbound.externallyReachable on the OVNCentral to true, so that it publishes addresses outside "
            "its cluster",
        )
    if not (secret := text_at(central, "status", "clientSecretName")):
        why = "the databases accept no connection without a client certificate"
        return wait("OVNEndpointsPending", f"Waiting for {title} to publish its client Secret; {why}")
    done = _resolved(Ovn(northbound, southbound, cluster, namespace, secret, frozen=bool(refusal)), title)
    if refusal:
        advice = f"before the certificate is renewed, its owner must run `{allowing(central, ctx.namespace)}`"
        warning = f"{refusal}, so the pods keep the client certificate that they have; {advice}"
        done = replace(done, message=f"{done.message}. {warning}")
        if ctx.conditions.set("OVNEndpointsReady", True, "OVNEndpointsResolved", done.message):
            ctx.events.append(Event("Warning", "OVNCentralNotAllowed", warning))
    return done


def _allowed(central: Json) -> list[str]:
    return annotation(central, ALLOWED_NAMESPACES).replace(",", " ").split()


def refused_by(central: Json, namespace: str) -> str:
    """Why a Neutron of that namespace may not copy the client key, which rules the whole OVN. Empty if it may."""
    metadata = central["metadata"]
    if namespace == metadata["namespace"] or {namespace, "*"} & set(_allowed(central)):
        return ""
    return f"OVNCentral {metadata['namespace']}/{metadata['name']} does not allow the namespace {namespace}"


def allowing(central: Json, namespace: str) -> str:
    """The command that allows it."""
    metadata, value = central["metadata"], ",".join([*_allowed(central), namespace])
    target = ["-n", metadata["namespace"], f"{OVN_CENTRAL.plural}.{OVN_CENTRAL.group}", metadata["name"]]
    flags = ["--overwrite", "--field-manager=flux-client-side-apply"]  # Flux undoes what kubectl's own manager sets
    return shlex.join(["kubectl", "annotate", *flags, *target, f"{ALLOWED_NAMESPACES}={value}"])


def _copy(ctx: NeutronContext) -> dict[str, bytes]:
    """The client identity that the pods have; empty if there is no whole one."""
    live = ctx.children.live(SECRET, ctx.derived(Derived.OVN_CLIENT))
    values = secret_data(live) if live and ctx.owner.owns_or_inherits(live) else {}
    return {key: values[key] for key in IDENTITY} if all(map(values.get, IDENTITY)) else {}


def _resolved(ovn: Ovn, title: str) -> Done[Ovn]:
    addresses = f"{ovn.northbound} (Northbound) and {ovn.southbound} (Southbound)"
    return Done("OVNEndpointsResolved", f"The ML2/OVN mechanism driver connects to {title} at {addresses}", ovn)


def ovn_client_secret(ctx: NeutronContext) -> Outcome:
    ovn = ctx.result(ovn_endpoints)
    if not ovn.secret_name:
        retire_secret(ctx, ctx.derived(Derived.OVN_CLIENT))
        return Done()
    if ovn.frozen:
        return _mirror(ctx, ctx.home.ref(SECRET, ctx.derived(Derived.OVN_CLIENT)), _copy(ctx))
    ref = ObjectRef(ovn.secret_cluster, SECRET, ovn.secret_namespace, ovn.secret_name)
    title, wait = f"OVN client {ref}", partial(Wait, missing=ref)
    if why := ctx.view.unavailable(ovn.secret_cluster):
        return Wait("TargetClusterUnavailable", why)
    try:
        source = ctx.view.get(*ref)
    except ReadError as error:
        return Fail("OVNClientSecretReadError", f"reading {title}: {error}")
    if source is None:
        origin = "that spec.ovn.external names" if ctx.spec.ovn.external else "the OVNCentral publishes"
        return wait("OVNClientSecretPending", f"Waiting for the {title} {origin}")
    values = secret_data(source)
    missing = ", ".join(key for key in IDENTITY if not values.get(key))
    if missing and not (_copy(ctx) and noted_digests(ctx, ref, IDENTITY)):
        return wait("OVNClientSecretIncomplete", f"{title} carries no {missing} yet")

    if (ovn.secret_cluster, ovn.secret_namespace) == (ctx.owner.cluster, ctx.namespace):
        ctx.input_secrets.add(ovn.secret_name)
    return _mirror(ctx, ref, {key: values.get(key, b"") for key in IDENTITY})


def _mirror(ctx: NeutronContext, source: ObjectRef, identity: dict[str, bytes]) -> Outcome:
    """The copy is no stand-in for the identity of another OVN, so an edit that names a bad one waits."""
    name, kept = ctx.derived(Derived.OVN_CLIENT), _copy(ctx)
    edited = (ctx.in_force or ctx.spec).ovn != ctx.spec.ovn
    other = edited and identity != kept and not noted_digests(ctx, source, IDENTITY)
    passed = screen(ctx, "ovn-client", source, identity, of_keys(IDENTITY), *(({}, "") if other else (kept, name)))
    if isinstance(passed, Wait):
        return passed
    if passed:
        derive_secret(ctx, name, passed)
    ctx.roll_on("ovn-client", framed_digest(passed or identity))
    return Done()


def mirror_refused(failure: Failure) -> Fail:
    return Fail(
        "OVNClientSecretMirrorFailed", f"mirroring the OVN client identity into {failure.child}: {failure.message}"
    )
