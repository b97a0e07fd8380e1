"""Hypothesis strategies for objects that admission takes. Each optional block comes and goes.

They are valid by construction, and not defaulted. Referenced objects have fixed names, so one set of inputs serves all.
"""

from hypothesis import strategies as st

from crds.blocks.workloads import LOG_LEVELS
from crds.config import catalog, owned_keys
from crds.values import release
from kube.kinds import AGENT, API_VERSION, NEUTRON

NAMESPACE = "openstack"
RELEASES = ("2026.1", "2026.2", "2027.1")  # the last has no catalog
_SITE_PASSWORD = {"name": "neutron-keystone", "key": "custom"}


def one_of(*values):
    return st.sampled_from(values).map(_copy)


def _copy(value):
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


def block(required=None, /, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def merged(*blocks):
    return st.tuples(*blocks).map(lambda parts: {key: value for part in parts for key, value in part.items()})


def ref(name):
    return one_of({"name": name})


def secret_ref(name):
    return one_of({"name": name}, {"name": name, "key": ""}, {"name": name, "key": "custom"})


# Rich in what oslo.config gives a meaning to.
one_line_text = st.text("ab $\\\"'#;=:%{}[],\t", max_size=6) | st.text(
    st.characters(codec="utf-8", exclude_characters="\r\n\0"), max_size=6
)
small = st.integers(1, 5)

images = merged(
    block({"repository": one_of("ghcr.io/c5c3/neutron", "registry.example:5000/neutron")}),
    one_of({"tag": "2026.1"}, {"tag": "2026.2"}, {"tag": "latest"}, {"digest": "sha256:" + "a" * 64}),
    block(pullPolicy=one_of("Always", "IfNotPresent", "Never")),
)
messaging = merged(
    block({"clusterRef": ref("rabbitmq")}) | block({"secretRef": secret_ref("neutron-transport")}),
    block(tls=block({"caBundleSecretRef": secret_ref("rabbitmq-ca")}), replicas=small),
)
logging = block(
    format=one_of("text", "json"),
    level=one_of(*LOG_LEVELS),
    debug=st.booleans(),
    perLoggerLevels=st.dictionaries(one_line_text.filter(bool), one_of(*LOG_LEVELS), max_size=2),
)
resources = block(
    requests=block(cpu=one_of("100m", "0.5", 1), memory=one_of("512Mi", "1024Mi", "1e9")),
    limits=block(cpu=one_of("1500m", 2), memory=one_of("2Gi", "4G"), **{"ephemeral-storage": one_of("1Gi")}),
)
vertical_autoscaling = block(
    {"updateMode": one_of("Off", "Initial", "Recreate", "InPlaceOrRecreate", "Auto")},
    minReplicas=small,
    minAllowed=block(cpu=one_of("50m", "0.1"), memory=one_of("128Mi")),
    maxAllowed=block(cpu=one_of(2), memory=one_of("4096Mi")),
)
_TERM = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
placement = {
    "nodeSelector": one_of({}, {"example.com/hypervisor": "true"}),
    "tolerations": st.lists(
        one_of(
            {"operator": "Exists"},
            {"key": "dedicated", "value": "network", "effect": "NoSchedule"},
            {"key": "down", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0},
        ),
        max_size=2,
    ),
}
pod = {
    **placement,
    "resources": resources,
    "priorityClassName": one_of("", "system-cluster-critical"),
    "affinity": block(
        nodeAffinity=one_of({}, {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_TERM]}}),
        podAntiAffinity=one_of({"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}),
    ),
}
ovn_addresses = one_of("ssl:192.0.2.1:{0}", "ssl:192.0.2.1:{0},tcp:[2001:db8::1]:{0}", "ssl:ovn.example:{0}")


def _ovn(port):
    return ovn_addresses.map(lambda text: text.format(port))


def extra_configs(kind, version):
    """Any option that the kind takes, owned ones more often than their share, with any one-line value."""
    registry = owned_keys.REGISTRY[kind]
    known = catalog.load(release.parse(version)) or {"plugin": catalog.Section(frozenset({"a", "b"}), {})}
    names = sorted((name, key) for name, section in known.items() for key in (*section.options, *section.deprecated))
    free = [name for name in names if name not in registry]
    honoured = [name for name, owned in registry.items() if not owned.refused]

    def nested(options):
        sections = {}
        for (section, key), value in options.items():
            sections.setdefault(section, {})[key] = value
        return sections

    return st.dictionaries(st.sampled_from(free) | st.sampled_from(honoured), one_line_text, max_size=4).map(nested)


def _both(kind, version):
    mounts = one_of(
        {"mountPath": "/etc/keystone-ca", "secretRef": {"name": "keystone-ca"}},
        {"mountPath": "/etc/neutron-policy/", "configMapRef": {"name": "policy"}},
    )
    return block(
        {"openStackRelease": st.just(version), "image": images, "extraConfigSections": one_of(["site"])},
        logging=logging,
        targetClusterRef=ref("site-b"),
        extraConfig=extra_configs(kind, version),
        extraConfigFrom=one_of([], [{"section": "site", "option": "password", "secretKeyRef": _SITE_PASSWORD}]),
        podLabels=one_of({}, {"team": "cloud"}),
        podAnnotations=one_of({}, {"example.com/scrape": "true"}),
        imagePullSecrets=st.lists(ref("registry"), max_size=1),
        extraMounts=st.lists(mounts, max_size=2, unique_by=lambda mount: mount["mountPath"]),
        changePolicy=st.just("Immediate"),
        suspend=one_of(False, False, False, True),
    )


def _account(secret):
    names = dict.fromkeys(("username", "projectName", "userDomainName", "projectDomainName"), one_line_text)
    credential = one_of({"name": secret, "idKey": "password", "secretKey": "custom"})
    return block({"secretRef": secret_ref(secret)}, **names) | block({"applicationCredentialSecretRef": credential})


def _deployment(**more):
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "50%", "maxUnavailable": 0}}
    return block(
        replicas=st.integers(0, 5),
        terminationGracePeriodSeconds=one_of(20, 600),
        preStopSleepSeconds=one_of(0, 9),
        strategy=one_of({}, {"type": "Recreate"}, rolling),
        **pod,
        **more,
    )


def _api_scaling(name):
    """The API's Deployment with an HPA, or with a VPA, never both."""
    labels = {"name": "neutron", "instance": name, "component": "api"}
    selector = {"matchLabels": {f"app.kubernetes.io/{key}": value for key, value in labels.items()}}
    constraint = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
    spread = one_of([], [constraint])
    rules = {"stabilizationWindowSeconds": 0, "selectPolicy": "Min", "tolerance": "0.05"}
    policies = {"policies": [{"type": "Pods", "value": 1, "periodSeconds": 60}]}
    horizontal = merged(
        block({"maxReplicas": st.integers(5, 9)}, minReplicas=small),
        block(behavior=block(scaleUp=one_of(rules), scaleDown=one_of(policies))),
        one_of({"targetCPUUtilization": 80}, {"targetMemoryUtilization": 100}),
        block(targetMemoryUtilization=st.just(70)),
    )
    return block(deployment=_deployment(topologySpreadConstraints=spread, verticalAutoscaling=vertical_autoscaling)) | (
        block({"autoscaling": horizontal}, deployment=_deployment(topologySpreadConstraints=spread))
    )


_database = merged(
    block({"clusterRef": ref("mariadb")}, credentialsMode=one_of("Static", "Dynamic"))
    | block({"host": one_of("db.example", "192.0.2.7", "2001:db8::7")}, credentialsMode=st.just("Static")),
    block(
        {"database": one_of("neutron", "Neutron_2"), "secretRef": ref("neutron-db")},
        port=one_of(3306, 13306),
        tls=block(
            {"caBundleSecretRef": secret_ref("db-ca"), "clientCertSecretRef": ref("db-client")},
            mode=one_of("disabled", "prefer", "require", "verify-ca", "verify-full"),
        ),
        replicas=small,
        storageSize=st.just("10Gi"),
    ),
)
_urls = one_of("http://keystone.openstack.svc:5000/v3", "https://keystone.example/a$b", "https://[2001:db8::5]:5000")
_ingress = block({"namespaceSelector": one_of({}, {"matchLabels": {"a": "b"}})}, podSelector=one_of({}, _TERM))
_egress = {"ports": [{"port": 8774, "protocol": "TCP"}], "to": [{"ipBlock": {"cidr": "192.0.2.0/24"}}]}
_uwsgi = merged(
    block(processes=st.integers(0, 4), threads=st.integers(0, 4), harakiri=st.integers(1, 10)),
    block(httpKeepAlive=st.just(False)) | block(httpKeepAlive=st.just(True), httpKeepAliveTimeout=small),
)
_neutron = block(
    {
        "database": _database,
        "cache": merged(
            block({"clusterRef": ref("memcached")}) | block({"servers": one_of(["a:11211"], ["a:11211", "b:11212"])}),
            block(backend=st.just("dogpile.cache.pymemcache"), replicas=small),
        ),
        "messaging": messaging,
        "ovn": block({"centralRef": block({"name": st.just("ovn")}, namespace=one_of("", NAMESPACE, "ovn"))})
        | block(
            {"external": block({"northbound": _ovn(6641), "southbound": _ovn(6642), "clientSecretRef": ref("ovn-tls")})}
        ),
        "keystoneEndpoint": _urls,
        "serviceUser": _account("neutron-keystone"),
    },
    keystonePublicEndpoint=_urls,
    checkSchedule=one_of("@hourly", "*/5 * * * *"),
    nova=block({"serviceUser": _account("neutron-nova")}, region=one_line_text),
    workers=block(
        deployment=_deployment(topologySpreadConstraints=one_of([]), verticalAutoscaling=vertical_autoscaling)
    ),
    backup=one_of({"claimName": "dumps", "image": {"repository": "mariadb", "tag": "11.4"}}),
    rpc=block(deployment=_deployment(verticalAutoscaling=vertical_autoscaling)),
    jobs=block(**pod),
    apiServer=block(uwsgi=_uwsgi),
    service=block(
        type=one_of("ClusterIP", "LoadBalancer"),
        annotations=one_of({}, {"example.com/pool": "a"}),
        ipFamilyPolicy=one_of("SingleStack", "PreferDualStack"),
    ),
    ovnDBSync=block(
        schedule=one_of("", "@daily", "*/15 1-5 * jan mon"), syncMode=one_of("log", "repair"), suspend=st.booleans()
    ),
    gateway=block(
        {
            "hostname": st.just("neutron.example"),
            "parentRef": block({"name": st.just("edge")}, namespace=one_of("", "edge"), sectionName=one_of("", "tls")),
        },
        path=one_of("", "/", "/network"),
        requestTimeoutSeconds=one_of(0, 30),
        annotations=one_of({}, {"example.com/note": "a"}),
    ),
    networkPolicy=block(
        {"ingress": st.lists(_ingress, min_size=1, max_size=2)}, additionalEgress=one_of([], [_egress])
    ),
    podDisruptionBudget=one_of({"maxUnavailable": 1}, {"maxUnavailable": "25%"}, {"minAvailable": 0}),
    secretStoreRef=block({"name": st.just("store")}, kind=one_of("ClusterSecretStore", "SecretStore")),
    requireSecretStore=st.booleans(),
    approvals=st.lists(one_of("Expand", "Contract", "DBSync"), unique=True),
)
_registration = block(
    {
        "admin": block({"secretRef": secret_ref("keystone-admin")}, username=one_of("root", "a $b")),
        "publicEndpoint": one_of("https://neutron.example/a$b"),
    },
    internalEndpoint=one_of("http://[2001:db8::9]:9696"),
)
_region = block(region=one_line_text) | block(
    {"region": one_of("RegionOne", "a $b"), "keystoneRegistration": _registration}
)
_agent = merged(
    block({"chassisRef": ref("chassis")})
    | block({"chassis": block({"southbound": _ovn(6642), "clientSecretRef": ref("ovn-tls")}, **placement)}),
    block(
        messaging=messaging,
        novaMetadata=merged(
            block(host=one_line_text, port=one_of(0, 443), sharedSecretRef=secret_ref("nova-metadata")),
            block(protocol=one_of("", "http"))
            | block({"protocol": st.just("https")}, caBundleSecretRef=secret_ref("nova-metadata-ca")),
        ),
        updateStrategy=one_of({}, {"type": "OnDelete"}, {"rollingUpdate": {"maxUnavailable": "10%"}}),
        priorityClassName=one_of("", "system-node-critical"),
        program=one_of("neutron-ovn-metadata-agent", "neutron-ovn-agent"),
        metadataWorkers=st.integers(0, 8),
        resources=resources,
        verticalAutoscaling=vertical_autoscaling,
    ),
)


def _resources(kind, name, *parts):
    metadata = one_of({"name": name, "namespace": NAMESPACE})
    spec = merged(st.one_of(_both(kind, version) for version in RELEASES), *parts)
    return block({"apiVersion": st.just(API_VERSION), "kind": st.just(kind), "metadata": metadata, "spec": spec})


def neutrons(name="neutron"):
    return _resources(NEUTRON.name, name, _neutron, _region, _api_scaling(name))


def agents(name="agent"):
    return _resources(AGENT.name, name, _agent)
