"""`neutronctl check`."""

import contextlib
import secrets
import sys
import time

import click

from components.neutron.check import job as check
from components.neutron.database.jobs import ending
from components.plan.view import MANAGEMENT, cluster_of
from components.serving.checked import CHECK_PASSED
from components.workloads.pod_states import JOB_NAME, explained
from crds.annotations import STACK_LABEL
from kube.blocking import BlockingClient
from kube.errors import ApiError
from kube.kinds import DEPLOYMENT, EVENT, JOB, NETWORK_POLICY, NEUTRON, POD, Json
from kube.objects import condition, label, text_at
from neutron_base.errors import UserError
from neutron_base.redact import printable, redact
from neutronctl.common.clusters import RegisteredClusters
from neutronctl.common.options import cluster_options, connect, target_options

_PAUSE = 0.5
_KEPT_SECONDS = 600
_OPERATOR_SECONDS = 5


@click.command()
@click.argument("name")
@target_options
@cluster_options
def command(
    name: str,
    contexts: dict[str, str],
    clusters_namespace: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Try each part of the Neutron NAME, and follow a new port into OVN. Exits 1 on a fault.

    One Job does that, with the API's image and logins. It needs no operator. For a standalone stack, use the context of
    the cluster that has the pods.
    """
    with (
        connect(kubeconfig, context) as client,
        RegisteredClusters(client, clusters_namespace, contexts, kubeconfig) as view,
    ):
        namespace = namespace or client.credentials.namespace
        resource = client.get(NEUTRON, namespace, name)
        cluster = cluster_of(resource) if resource else MANAGEMENT
        view.verify([resource] if resource else [])
        if why := view.unavailable(cluster):
            raise UserError(f"the cluster {cluster} cannot be used: {why}")
        home = view.client(cluster)
        run = home.create(_job(home, namespace, name, exists=resource is not None))
        # After an interrupt or an error the Job is left to clean up, and expires by itself.
        job, report = _follow(home, run)
        if condition(resource, CHECK_PASSED):
            _await_operator(client, name, job)
        home.delete(JOB, namespace, run["metadata"]["name"])
    for line in report:
        click.secho(printable(redact(line)), fg="red" if check.faults_in([line]) else None)
    sys.exit(ending(job) != "Complete")


def _job(home: BlockingClient, namespace: str, name: str, *, exists: bool) -> Json:
    api = home.get(DEPLOYMENT, namespace, name)
    if not (exists or label(api, STACK_LABEL)):
        raise UserError(f"no Neutron is called {name} in namespace {namespace}, and no stack has one there")
    if api is None or not check.is_api(api):
        advice = f"`neutronctl status -n {namespace} {name}` says what it waits for"
        raise UserError(f"Neutron {namespace}/{name} has no API Deployment to take the config from; {advice}")
    template = check.job_template(api, reaches_api=check.admits_checks(home.get(NETWORK_POLICY, namespace, name)))
    metadata = {"name": f"{name}-{check.COMPONENT}-{secrets.token_hex(4)}", "namespace": namespace}
    return check.single_run(template, metadata, _KEPT_SECONDS)


def _follow(home: BlockingClient, run: Json) -> tuple[Json, list[str]]:
    namespace, name = run["metadata"]["namespace"], run["metadata"]["name"]
    deadline, shown = time.monotonic() + check.DEADLINE_SECONDS + 30, ""
    while (job := home.get(JOB, namespace, name)) and time.monotonic() < deadline:
        try:
            pods, unread = home.list(POD, namespace, labels=f"{JOB_NAME}={name}"), ""
        except ApiError as error:
            if error.status != 403:
                raise
            pods, unread = [], f"its report takes the right to list pods, which `--cluster-context` may give: {error}"
        if ending(job) and unread:
            return job, [f"The check {'passed' if ending(job) == 'Complete' else 'failed'}; {unread}"]
        if ending(job) and (report := check.report_in(pods)):
            return job, report
        if ending(job) == "Complete":
            return job, ["The check passed, and its pod left no report"]
        if ending(job):
            cause = text_at(condition(job, "Failed"), "message")
            see = f"see `kubectl logs -n {namespace} job/{name}`" if pods else f"last seen: {shown}"
            raise UserError(f"the check came to no result: {cause}; {see}")
        if not pods and (refusal := _refusal(home, job)):
            home.delete(JOB, namespace, name)
            raise UserError(f"Kubernetes refuses the check's pod: {refusal}")
        if (said := explained(f"Job {name} is checking", pods)) != shown:
            click.echo(printable(shown := said), err=True)
        time.sleep(_PAUSE)
    raise UserError(f"Job {namespace}/{name} {'did not end in time' if job else 'was deleted'}")


def _refusal(home: BlockingClient, job: Json) -> str:
    """Only an event tells of a quota or a policy."""
    fields = f"involvedObject.uid={job['metadata']['uid']},reason=FailedCreate"
    with contextlib.suppress(ApiError):
        for event in home.list(EVENT, job["metadata"]["namespace"], fields=fields):
            return text_at(event, "message")
    return ""


def _await_operator(client: BlockingClient, name: str, job: Json) -> None:
    """With a schedule this run counts too, and the operator reads its pod."""
    deadline, metadata = time.monotonic() + _OPERATOR_SECONDS, job["metadata"]
    while time.monotonic() < deadline:
        if text_at(client.get(NEUTRON, metadata["namespace"], name), "status", "lastCheck", "job") == metadata["name"]:
            return
        time.sleep(_PAUSE)
