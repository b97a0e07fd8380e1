import json
from importlib.metadata import version

import pytest
import yaml

from kube import kinds
from reconcile_loop.controllers import process
from tests.delivery.programs import ACCESS_CHART, OPERATOR_CHART, program, run
from tests.support import manual

REQUIRED = {
    OPERATOR_CHART: {"image": {"repository": "registry.example/pulumi-neutron"}},
    ACCESS_CHART: {"namespaces": ["cloud", "nodes"]},
}
SHARDS = [{"name": "east", "selector": "region=east"}, {"name": "rest", "selector": "region notin (east)"}]


def helm(chart, values, *command, status=0):
    options = ["--namespace=operators", "--kube-version=1.34.0", "--values=-"]
    given = json.dumps(REQUIRED[chart] | values)
    return run(program("helm"), *command, chart, *options, input=given, status=status, env={"KUBECONFIG": "/dev/null"})


def render(chart=OPERATOR_CHART, **values):
    rendered = {}
    for document in filter(None, yaml.safe_load_all(helm(chart, values, "template", chart.name).stdout)):
        rendered.setdefault(document["kind"], []).append(document)
    return rendered


def container(deployment):
    return deployment["spec"]["template"]["spec"]["containers"][0]


def granted(role):
    return {
        (group, resource, verb)
        for rule in role["rules"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


@pytest.mark.parametrize("chart", REQUIRED, ids=lambda chart: chart.name)
def test_a_chart_passes_lint_and_has_the_packages_version(chart):
    assert "0 chart(s) failed" in helm(chart, {}, "lint", "--strict").stdout
    description = yaml.safe_load((chart / "Chart.yaml").read_text())
    assert description["version"] == description["appVersion"] == version("pulumi-neutron")


@pytest.mark.parametrize("values", [{}, {"webhook": {"standalone": True}}, {"shards": SHARDS}], ids=str)
def test_a_pod_with_webhooks_pauses_before_it_stops_and_still_has_time_to_shut_down(values):
    for deployment in render(**values)["Deployment"]:
        program, pause = container(deployment)["lifecycle"]["preStop"]["exec"]["command"]
        grace = deployment["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
        assert program == "sleep"
        assert 5 <= int(pause) < grace - process._SHUTDOWN_SECONDS


def test_a_pod_without_webhooks_stops_at_once():
    [deployment] = render(webhook={"enabled": False})["Deployment"]
    assert "lifecycle" not in container(deployment)


def test_the_defaults_give_a_confined_pod_with_narrow_rights():
    rendered = render()

    assert set(rendered) == {
        *("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Deployment", "Service", "PodDisruptionBudget"),
        *("Issuer", "Certificate", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    }
    [authority, serving] = (
        each["spec"] for each in sorted(rendered["Certificate"], key=lambda c: c["metadata"]["name"])
    )
    issuers = {each["metadata"]["name"]: each["spec"] for each in rendered["Issuer"]}
    assert authority["isCA"] and issuers[serving["issuerRef"]["name"]] == {
        "ca": {"secretName": authority["secretName"]}
    }
    [deployment], [role] = rendered["Deployment"], rendered["ClusterRole"]
    assert container(deployment)["image"] == f"registry.example/pulumi-neutron:{version('pulumi-neutron')}"
    assert container(deployment)["securityContext"]["readOnlyRootFilesystem"]
    assert "--leader-elect" in container(deployment)["args"]
    assert deployment["spec"]["template"]["spec"]["shareProcessNamespace"]
    resources = {resource for _, resource, _ in granted(role)}
    assert not resources & {"*", "nodes", kinds.CRD.plural, "services/proxy"}
    assert {verb for _, resource, verb in granted(role) if resource.startswith("pods")} == {"list"}
    for read_only in ("mariadbs", "namespaces"):  # a ClusterNeutronRollout selects namespaces by their labels
        assert {verb for _, resource, verb in granted(role) if resource == read_only} == {"get", "list", "watch"}


def test_state_shards_and_pull_secrets_reach_each_deployment():
    state = {"backendUrl": "s3://state", "secretsProvider": "passphrase", "passphraseSecretRef": {"name": "pulumi"}}
    rendered = render(shards=SHARDS, state=state, imagePullSecrets=[{"name": "pull"}], extraArgs=["--sync-period=1m"])

    assert len(rendered["PodDisruptionBudget"]) == 2
    for shard, deployment in zip(SHARDS, rendered["Deployment"], strict=True):
        args = container(deployment)["args"]
        assert {f"--shard-selector={shard['selector']}", "--backend-url=s3://state"} <= set(args)
        assert "--secrets-provider=passphrase" in args
        assert args[-1] == "--sync-period=1m"
        assert container(deployment)["env"][-1]["valueFrom"] == {
            "secretKeyRef": {"name": "pulumi", "key": "passphrase"}
        }
        assert deployment["spec"]["template"]["spec"]["imagePullSecrets"] == [{"name": "pull"}]
        assert deployment["spec"]["selector"]["matchLabels"]["neutron.c5c3.io/shard"] == shard["name"]


@pytest.mark.parametrize(
    "values",
    [{"leaderElection": {"enabled": False}}, {"state": {"volume": {"persistentVolumeClaim": {"claimName": "state"}}}}],
)
def test_a_pod_that_must_be_alone_is_stopped_before_the_next_starts(values):
    rendered = render(replicas=1, **values)

    assert rendered["Deployment"][0]["spec"]["strategy"] == {"type": "Recreate"}
    assert "PodDisruptionBudget" not in rendered


def test_standalone_webhooks_get_one_right_and_no_election():
    rendered = render(webhook={"standalone": True})

    assert granted(rendered["ClusterRole"][0]) == {("scheduling.k8s.io", "priorityclasses", "get")}
    args = container(rendered["Deployment"][0])["args"]
    assert "--enable-controllers=false" in args
    assert "--leader-elect" not in args


def test_without_webhooks_nothing_needs_a_certificate():
    rendered = render(webhook={"enabled": False})

    assert "--enable-webhooks=false" in container(rendered["Deployment"][0])["args"]
    assert "webhook-cert" not in json.dumps(rendered)
    assert "ValidatingWebhookConfiguration" not in rendered


def test_only_a_privileged_namespace_gets_daemon_sets():
    rendered = render(ACCESS_CHART, privilegedNamespaces=["nodes"])

    roles = {role["metadata"]["namespace"]: granted(role) for role in rendered["Role"]}
    assert {resource for _, resource, _ in roles["nodes"] - roles["cloud"]} == {"daemonsets"}
    assert ("", "services/proxy", "get") in roles["cloud"]
    cloud, nodes = (namespace["metadata"] for namespace in rendered["Namespace"])
    assert "pod-security.kubernetes.io/enforce" not in cloud["labels"]
    assert nodes["labels"]["pod-security.kubernetes.io/enforce"] == "privileged"
    assert cloud["annotations"]["helm.sh/resource-policy"] == "keep"


@pytest.mark.parametrize(
    ("chart", "values", "message"),
    [
        (OPERATOR_CHART, {"image": {}}, "set image.repository"),
        (OPERATOR_CHART, {"replica": 1}, "replica"),
        (OPERATOR_CHART, {"rbac": {"namespaceScoped": True}}, "rbac.namespaceScoped=true is not supported"),
        (OPERATOR_CHART, {"webhook": {"standalone": True, "enabled": False}}, "needs webhook.enabled=true"),
        (OPERATOR_CHART, {"webhook": {"standalone": True}, "shards": SHARDS}, "cannot have shards"),
        (OPERATOR_CHART, {"leaderElection": {"enabled": False}}, "needs replicas=1"),
        (OPERATOR_CHART, {"podDisruptionBudget": {"minAvailable": 1, "maxUnavailable": 1}}, "set only one of"),
        (OPERATOR_CHART, {"networkPolicy": {"enabled": True}}, "needs networkPolicy.kubeApiServer.cidrs"),
        (OPERATOR_CHART, {"state": {"backendUrl": "s3://state"}}, "needs state.passphraseSecretRef.name"),
        (OPERATOR_CHART, {"state": {"volume": {"persistentVolumeClaim": {"claimName": "a"}}}}, "needs replicas=1"),
        (OPERATOR_CHART, {"shards": [SHARDS[0], SHARDS[0] | {"name": "west"}]}, "two shards have the selector"),
        (ACCESS_CHART, {"namespaces": []}, "set namespaces"),
        (ACCESS_CHART, {"namespaces": ["Cloud"]}, "does not match pattern"),
        (ACCESS_CHART, {"namespaces": ["operators"]}, "in a namespace other than"),
        (ACCESS_CHART, {"privilegedNamespaces": ["other"]}, "which is not in namespaces"),
        (ACCESS_CHART, {"privilegedNamespaces": ["nodes"], "createNamespaces": False}, "needs createNamespaces=true"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_that_cannot_work_are_refused(chart, values, message):
    assert message in helm(chart, values, "template", chart.name, status=1).stderr


def test_the_values_in_the_manual_render():
    values = {}
    for block in (*manual.blocks("docs/install.md", "yaml"), *manual.blocks("docs/monitoring.md", "yaml")):
        values |= {} if block.startswith("spec:") else yaml.safe_load(block)

    rendered = render(**values)

    assert len(rendered["Deployment"]) == 2
    assert rendered["PrometheusRule"][0]["spec"] == yaml.safe_load((OPERATOR_CHART / "alerts.yaml").read_text())
    assert json.loads(rendered["ConfigMap"][0]["data"]["neutron-operator.json"])["uid"] == "neutron-operator"
    assert rendered["ServiceMonitor"][0]["metadata"]["labels"]["release"] == "prometheus"


@pytest.mark.parametrize(("controller", "flag"), [({}, "6h"), ({"refreshInterval": 0}, "0")])
def test_the_refresh_interval_reaches_the_operator(controller, flag):
    [deployment] = render(controller=controller)["Deployment"]
    assert f"--refresh-interval={flag}" in container(deployment)["args"]
