"""Every rule once: an object that breaks it, the field that is named, and words that the refusal must hold.

`server` is what the API server says in its place, where the schema or a CEL rule answers before the webhook does.
"""

from typing import NamedTuple

from tests.admission.resources import agent, changed, neutron, rollout


class Rule(NamedTuple):
    obj: dict
    path: str
    words: str
    server: tuple[str, str] | None = None
    old: dict | None = None

    @property
    def id(self):
        return f"{self.obj['kind']}:{self.path}:{self.words}"[:110].encode("unicode_escape").decode()


def field(build, path, value, words, server=None, at=None, also=None):
    """One field set, or removed for None. `server` is the schema's wording at the same path."""
    at = f"spec.{at or path}"
    return Rule(build({**(also or {}), path: value}), at, words, server and (at, server))


def cel(build, changes, path, words, deeper=""):
    """The API server names the block; the webhook may name a field within it."""
    path = f"spec.{path}".rstrip(".")
    return Rule(build(changes), path + deeper, words, (path, words))


def update(old, changes, path, words, server_path=None):
    return Rule(changed(old, changes), path, words, server_path and (server_path, words), old)


REF = {"name": "x"}
ACCOUNT = {"secretRef": REF}
NOVA = {"nova.serviceUser": ACCOUNT}
GATEWAY = {"gateway": {"hostname": "a.example", "parentRef": REF}}
HPA = {"autoscaling": {"maxReplicas": 5, "targetCPUUtilization": 80}}
EXTERNAL = {"northbound": "ssl:192.0.2.1:6641", "southbound": "ssl:192.0.2.1:6642", "clientSecretRef": REF}
PLAIN = {"northbound": "tcp:192.0.2.1:6641", "southbound": "tcp:192.0.2.1:6642"}
CHASSIS = {"southbound": "ssl:192.0.2.1:6642", "clientSecretRef": REF}
NEWLINE = "must not contain a newline or carriage return"
AT_LEAST, MATCH, REQUIRED, UNSUPPORTED = (
    "greater than or equal to",
    "should match",
    "Required value",
    "Unsupported value",
)
SHORT = "should be at least 1 chars long"
SELECTOR = {f"app.kubernetes.io/{k}": v for k, v in {"name": "neutron", "instance": "a", "component": "api"}.items()}
SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}
PINNED = {"image.digest": "sha256:" + "a" * 64}


def from_secret(section, option):
    return {"section": section, "option": option, "secretKeyRef": {"name": "s", "key": "k"}}


def pod_metadata(build):
    for name, words, keys in (
        ("podLabels", "the operator sets", ("app.kubernetes.io/component", "openstack.c5c3.io/owner-name")),
        ("podLabels", "Kubernetes sets", ("job-name", "batch.kubernetes.io/job-name", "pod-template-hash")),
        ("podAnnotations", "the operator sets", ("neutron.c5c3.io/restart", "pulumi.com/skipAwait")),
        ("podAnnotations", "Kubernetes sets", ("kubectl.kubernetes.io/restartedAt",)),
    ):
        for key in keys:
            yield field(build, name, {key: "a"}, f"Forbidden: {words} this key", at=f"{name}[{key}]")
    for name in ("podLabels", "podAnnotations"):
        yield field(build, name, {"a b": "c"}, "name part must consist of")
    yield field(build, "podLabels", {"a": "b c"}, "a valid label must be", at="podLabels[a]")


def secret_options(build):
    def items(words, *entries, at="", server=None, also=None):
        at = f"extraConfigFrom[{len(entries) - 1}]{at}"
        return field(build, "extraConfigFrom", list(entries), words, server, at, also)

    password = from_secret("designate", "password")
    yield items('did you mean "password"', from_secret("designate", "pasword"))
    yield items("no such section", from_secret("plugin", "password"))
    yield items("must not be set in extraConfigFrom", from_secret("ovn", "ovn_sb_connection"))
    yield items("is also set by spec.extraConfigFrom[0]", password, password)
    yield items("is also set by spec.extraConfig[", password, also={"extraConfig.designate.password": "x"})
    yield items("must be set", {**password, "secretKeyRef": REF}, at=".secretKeyRef.key", server=REQUIRED)
    yield items(MATCH, {**password, "secretKeyRef": {**REF, "key": "a/b"}}, at=".secretKeyRef.key")
    plugin = {"extraConfigSections": ["plugin"]}
    yield items("as something else", from_secret("plugin", "a=b"), also=plugin)
    yield items(NEWLINE, from_secret("plugin", "a\nb"), also=plugin)
    yield items("without brackets", from_secret("a]", "b"), at=".section", also={"openStackRelease": "2027.1"})
    for name, words in (("[a]", "without brackets"), ("a\nb", NEWLINE), ("default", "in capitals")):
        yield field(build, "extraConfigSections", [name], words, at="extraConfigSections[0]")
    at = "extraConfig[quotas][quota_prot]"
    yield field(build, "extraConfig.quotas.quota_prot", 1, "no such option", at=at, also=plugin)
    at, opened = "extraConfig[ovn][ovn_sb_connection]", {"extraConfigSections": ["ovn"]}
    yield field(build, "extraConfig.ovn.ovn_sb_connection", "x", "must not be set in extraConfig", at=at, also=opened)


def both_kinds(build):
    yield field(build, "openStackRelease", None, "must be set", REQUIRED)
    yield field(build, "openStackRelease", 2026.1, 'put it in quotes, as in "2026.1"', "must be of type string")
    for text in ("2026.3", "2026.1\n", "٢٠٢٦.1"):
        yield field(build, "openStackRelease", text, MATCH)
    yield field(
        build, "openStackRelease", "2024.2", "must be 2025.1 or later: this operator version no longer supports"
    )
    yield field(build, "image", None, "must be set", REQUIRED)
    yield field(build, "image.repository", "", "repository must be set", SHORT)
    yield field(build, "image.repository", "Upper/Case", MATCH)
    yield field(build, "image.tag", "a b", MATCH)
    yield field(build, "image.digest", "sha256:1", MATCH, also={"image.tag": None})
    yield field(build, "image.pullPolicy", "Sometimes", UNSUPPORTED)
    yield cel(build, {"image.tag": None}, "image", "exactly one of image.tag or image.digest must be set")
    upgrade = {"openStackRelease": "2026.2", "image.tag": "2026.2"}
    yield update(build(PINNED), upgrade, "spec.image.digest", "give the digest of the new release's image")
    yield from pod_metadata(build)
    for block in ({}, {"clusterRef": REF, "secretRef": REF}):
        yield cel(build, {"messaging": block}, "messaging", "exactly one of clusterRef or secretRef must be set")
    bus = {"messaging": {"secretRef": REF}}
    yield field(build, "messaging.tls.caBundleSecretRef.name", "", "must be set", SHORT, also=bus)
    yield field(build, "messaging.secretRef.name", "Not_A_Name", MATCH)
    yield field(build, "messaging.replicas", 0, "must be at least 1", AT_LEAST, also=bus)
    yield field(build, "logging.format", "xml", UNSUPPORTED)
    yield field(build, "logging.level", "TRACE", UNSUPPORTED)
    yield field(build, "logging.debug", "true", "remove the quotes", "must be of type boolean")
    levels = "logging.perLoggerLevels"
    yield cel(build, {levels: {"": "INFO"}}, levels, "logger name must not be empty")
    yield cel(build, {levels: {"a": "x"}}, levels, "level must be one of DEBUG, INFO, WARNING, ERROR, CRITICAL", "[a]")
    yield field(build, levels, {"a\nb": "INFO"}, f"logger name {NEWLINE}: it is rendered verbatim into neutron")
    yield field(build, "targetClusterRef.name", "", "target cluster name must be set", SHORT)
    yield Rule(build({"imagee": 1}), "spec.imagee", 'unknown field; did you mean "image"?', ("spec.imagee", "unknown"))
    for name, words in (("", "must be set"), ("A", "RFC 1123 subdomain")):
        yield field(build, "imagePullSecrets", [{"name": name}], words, at="imagePullSecrets[0].name")

    placed = build({"targetClusterRef": REF})
    added = "targetClusterRef is immutable (adding or removing it after creation is not permitted)"
    renamed = "targetClusterRef is immutable (the children already exist on the previously named cluster)"
    yield update(build(), {"targetClusterRef": REF}, "spec.targetClusterRef", added, "spec")
    yield update(placed, {"targetClusterRef": None}, "spec.targetClusterRef", added, "spec")
    yield update(placed, {"targetClusterRef.name": "y"}, "spec.targetClusterRef.name", renamed, "spec")
    yield update(build(), {"openStackRelease": "2024.2"}, "spec.openStackRelease", "must be 2025.1 or later")


def metadata(build):
    yield Rule(build({"/metadata.name": "Upper"}), "metadata.name", "a lowercase RFC 1123 subdomain must consist of")
    yield Rule(build({"/metadata.labels": {"a b": "c"}}), "metadata.labels", "name part must consist of")
    yield Rule(build({"/metadata.annotations": {"/a": ""}}), "metadata.annotations", "prefix part must be non-empty")
    yield Rule(build({"/metadata.lables": {}}), "metadata.lables", "unknown field")
    yield Rule(build({"/spec": None}), "spec", REQUIRED)


def extra_config(build):
    def option(section, key, words, value="x", release="2026.1", at=None):
        changes = {"openStackRelease": release}
        at = at or f"extraConfig[{section}][{key}]"
        return field(build, "extraConfig", {section: {key: value}}, words, at=at, also=changes)

    yield option("", "a", "extraConfig section name must not be empty", at="extraConfig")
    yield option("a\nb", "a", f"extraConfig section name {NEWLINE}", at="extraConfig")
    yield option("quotas", "", "extraConfig key must not be empty", at="extraConfig[quotas]")
    yield option("quotas", "quota_port", f"extraConfig key and value {NEWLINE}: the rendered INI", "1\r[ovn]")
    yield option("quotas", "a\nb", f"extraConfig key and value {NEWLINE}", release="2027.1")
    yield option(
        "quotas", "quota_prot", 'no such option in the neutron 2026.1 option catalog; did you mean "quota_port"'
    )
    yield option("DEFAULT", "quota_port", '"quota_port" is an option of [quotas]')
    yield option("default", "debug", 'no such section in the neutron 2026.1 option catalog; did you mean "DEFAULT"')
    yield option("quotas", "quota-port", "no such option")
    yield option("quotas", "quota_router_route", "no such option in the neutron 2026.1")
    yield option("DEFAULT", "api_workers", "no such option in the neutron 2026.2", release="2026.2")
    yield option("OVN", "ovn_sb_connection", "Forbidden: ovn_sb_connection is managed via", release="2027.1")
    yield option("ovn", "ovn_sb_connection:x", "Forbidden: ovn_sb_connection is managed via", release="2027.1")
    for key in (" a", "[a]", "#a", "a=b"):
        yield option("quotas", key, "oslo.config would read the line as something else", release="2027.1")
    yield option("quotas", "quota_port", "put it in quotes", 1.1)
    nested = option("quotas", "quota_port", "must be of type string, whole number or boolean", {"a": "b"})
    yield nested._replace(server=("spec.extraConfig.quotas.quota_port", "must have at most 0"))
    yield option("quotas", "quota_port", "is not multi-valued, so only its last line counts; write one value", [1])
    yield option("DEFAULT", "service_plugins", 'commas between the items, as in "a,b"', ["ovn-router", "qos"])
    yield option("oslo_policy", "policy_dirs", NEWLINE, ["a", "b\n[ovn]"])
    nested = option("oslo_policy", "policy_dirs", "or a list of these", [["a"]])
    yield nested._replace(server=("spec.extraConfig.oslo_policy.policy_dirs[0]", "must have at most 0"))
    yield option("bgpvpn_site", "west", "name the section of a plugin in spec.extraConfigSections")
    dropped = build({"extraConfig": {"DEFAULT": {"api_workers": "2"}}})
    yield update(dropped, {"openStackRelease": "2026.2"}, "spec.extraConfig[DEFAULT][api_workers]", "no such option")

    files = ("private_key", "certificate", "ca_cert")
    refused = {("ovn", f"ovn_sb_{name}"): "operator-computed" for name in files}
    if build is neutron:
        refused |= {("ovn", f"ovn_nb_{name}"): "operator-computed" for name in files} | {
            ("DEFAULT", "auth_strategy"): "operator-computed",
            ("DEFAULT", "api_paste_config"): "operator-computed",
            ("DEFAULT", "transport_url"): "spec.messaging",
            ("database", "connection"): "spec.database",
            ("keystone_authtoken", "password"): "spec.serviceUser.secretRef",
            ("nova", "password"): "spec.nova.serviceUser.secretRef",
            ("securitygroup", "enable_security_group"): "operator-computed",
            ("ovn", "ovn_nb_connection"): "spec.ovn.centralRef",
            ("ovn", "ovn_sb_connection"): "spec.ovn.centralRef",
        }
        yield option("ovn", "ovn_nb_connection", "points the mechanism driver at a logical model it does not own")
    else:
        refused |= {
            ("DEFAULT", "metadata_proxy_shared_secret"): "spec.novaMetadata.sharedSecretRef",
            ("ovs", "ovsdb_connection"): "spec.chassisRef",
            ("ovn", "ovn_sb_connection"): "spec.chassisRef",
        }
    for (section, key), owner in refused.items():
        yield option(section, key, f"Forbidden: {key} is managed via {owner} and must not be set in extraConfig (")


def extra_mounts(build, own):
    def mounts(words, *paths):
        items = [{"mountPath": path, "secretRef": REF} for path in paths]
        return field(build, "extraMounts", items, words, at=f"extraMounts[{len(paths) - 1}].mountPath")

    for path in ("etc/ca", "/etc/ca/../neutron", "/etc//neutron", "/a:b", "/a\nb"):
        yield mounts("must be an absolute path", path)
    for path in ("/etc/neutron/", "/etc/neutron/policy.d", "/etc", "/"):
        yield mounts("collides with /etc/neutron,", path)
    yield mounts(f"collides with {own},", own)
    yield mounts("which the image needs", "/var/lib/openstack")
    yield mounts("which the container runtime provides", "/var/run/secrets")
    yield mounts("collides with spec.extraMounts[0].mountPath", "/etc/a", "/etc/a/b")
    for sources in ({}, {"secretRef": REF, "configMapRef": REF}):
        changes = {"extraMounts": [{"mountPath": "/etc/a", **sources}]}
        yield cel(build, changes, "extraMounts[0]", "exactly one of secretRef or configMapRef must be set")
    many = [{"mountPath": f"/etc/a{number}", "secretRef": REF} for number in range(33)]
    yield field(build, "extraMounts", many, "must have at most 32 items")


def ovn_addresses(build, path, also):
    for text in ("192.0.2.1:6642", "ssl:192.0.2.1", "unix:/run/db.sock", "ssl:2001:db8::1:6642", "ssl:a:1\n[ovn]"):
        yield field(build, path, text, "each address must be ssl:IP:PORT", also=also)
    yield field(build, path, "ssl:192.0.2.1:6642,", "each address must be", also=also)
    yield field(build, path, "ssl:192.0.2.1:70000", "port must be between 1 and 65535", also=also)
    yield field(build, path, "ssl:192.0.2.300:6642", "neither an IP address nor a host name", also=also)
    yield field(build, path, "", "must be set", SHORT, also=also)


def placement(build, block, also=None):
    def toleration(at, words, **fields):
        return field(build, f"{block}.tolerations", [fields], words, at=f"{block}.tolerations[0].{at}", also=also)

    selector = f"{block}.nodeSelector"
    yield field(build, selector, {"a b": "c"}, "name part must consist of alphanumeric characters", also=also)
    yield field(build, selector, {"a": "b c"}, "a valid label must be an empty string", at=f"{selector}[a]", also=also)
    yield toleration("key", "name part must consist of", key="a b")
    yield toleration("operator", "operator must be Exists when", operator="Equal")
    yield toleration("operator", "value must be empty", key="a", operator="Exists", value="b")
    yield toleration("operator", UNSUPPORTED, key="a", operator="Near")
    yield toleration("value", "a valid label must be", key="a", value="b c")
    yield toleration("value", "must be an integer", key="a", operator="Gt", value="b")
    yield toleration("effect", "effect must be 'NoExecute'", key="a", tolerationSeconds=0)
    yield toleration("effect", UNSUPPORTED, key="a", effect="Evict")


def vertical_autoscaling(build, block):
    mode = {f"{block}.updateMode": "Off"}
    yield field(build, f"{block}.updateMode", "Now", UNSUPPORTED)
    yield field(build, f"{block}.updateMode", False, "put it in quotes", "must be of type string")
    yield field(build, f"{block}.minReplicas", 0, "must be at least 1", AT_LEAST, also=mode)
    for bound in ("minAllowed", "maxAllowed"):
        changes = {**mode, f"{block}.{bound}": {"gpu": 1}}
        yield cel(build, changes, f"{block}.{bound}", f"{bound} may only name cpu and memory")
    bounds = {"updateMode": "Off", "minAllowed": {"memory": "1Gi"}, "maxAllowed": {"memory": "1G"}}
    yield field(build, block, bounds, "must not exceed maxAllowed", at=f"{block}.minAllowed[memory]")


def neutron_backends():
    yield Rule(neutron({"/metadata.name": "n" * 41}), "metadata.name", "name must be at most 40 characters")
    for name in ("database", "cache", "messaging", "ovn", "keystoneEndpoint", "serviceUser", "serviceUser.secretRef"):
        yield field(neutron, name, None, "must be set", REQUIRED)
    for changes in ({"database.host": None}, {"database.clusterRef": REF}):
        yield cel(neutron, changes, "database", "exactly one of clusterRef or host must be set")
    dynamic = {"database.credentialsMode": "Dynamic"}
    yield cel(neutron, dynamic, "database", "credentialsMode Dynamic requires clusterRef", ".credentialsMode")
    yield field(neutron, "database.credentialsMode", "Other", UNSUPPORTED)
    for name, text in (("host", "a b"), ("host", "a\n"), ("database", "a-b"), ("storageSize", "1G")):
        yield field(neutron, f"database.{name}", text, MATCH)
    yield field(neutron, "database.database", "a" * 65, "may not be more than 64", " than 64")
    yield field(neutron, "database.port", 0, "port must be between 1 and 65535", AT_LEAST)
    yield field(neutron, "database.port", 65536, "port must be between 1 and 65535", "less than or equal to 65535")
    tls = {"database.tls": {"caBundleSecretRef": REF, "clientCertSecretRef": REF}}
    yield field(neutron, "database.tls.mode", "on", UNSUPPORTED, also=tls)
    yield field(neutron, "database.tls.caBundleSecretRef", None, "must be set", REQUIRED, also=tls)
    for changes in ({"cache.servers": []}, {"cache.servers": None}, {"cache.clusterRef": REF}):
        yield cel(neutron, changes, "cache", "exactly one of clusterRef or servers must be set")
    yield cel(neutron, {"cache": {"clusterRef": {"name": "a\nb"}}}, "cache", NEWLINE, ".clusterRef.name")
    yield field(neutron, "cache.servers", ["a\rb"], NEWLINE, MATCH, at="cache.servers[0]")
    yield field(neutron, "secretStoreRef.kind", "Vault", UNSUPPORTED, also={"secretStoreRef": REF})
    yield field(neutron, "secretStoreRef.name", "", "must be set", SHORT)

    yield field(neutron, "keystoneEndpoint", "", "keystoneEndpoint must be set", SHORT)
    for url in ("keystoneEndpoint", "keystonePublicEndpoint"):
        yield field(neutron, url, "ftp://a", "scheme must be http or https", MATCH)
        yield field(neutron, url, "http:///v3", "URL must include a host")
        for text in ("http://a/\n[ovn]", "http://a b", "http://a:port", "http://[::1", "http://a/%zz"):
            yield field(neutron, url, text, "must be a valid URL")
        yield field(neutron, url, "https://user:password@a/v3", "must hold no login")
    both = {"serviceUser.applicationCredentialSecretRef": REF}
    yield cel(neutron, both, "serviceUser", "exactly one of secretRef or applicationCredentialSecretRef must be set")
    mounted = {"extraMounts": [{"mountPath": "/etc/paste", "configMapRef": REF}]}
    for path in ("api.ini", "/etc/other/api.ini", "/etc/paste/", "/etc/paste/a/b", "/etc/paste/a\n"):
        yield field(neutron, "apiServer.pasteFile", path, "must be the mountPath of an entry", also=mounted)
    yield field(neutron, "service.type", "ExternalName", UNSUPPORTED)
    yield field(neutron, "service.annotations", {"a b": "c"}, "name part must consist of")
    ours = "pulumi.com/skipAwait"
    yield field(neutron, "service.annotations", {ours: "a"}, "the operator sets", at=f"service.annotations[{ours}]")
    names = ("username", "projectName", "userDomainName", "projectDomainName")
    for name in ("region", *(f"serviceUser.{name}" for name in names)):
        yield field(neutron, name, "a\nb", NEWLINE)
        yield field(neutron, f"nova.{name}", "a\rb", NEWLINE, also=NOVA)
    yield field(neutron, "nova.serviceUser.secretRef.name", "", "must be set", SHORT)

    for name in ("name", "namespace"):
        yield field(neutron, f"ovn.centralRef.{name}", "a\nb", NEWLINE)
    yield field(neutron, "ovn.centralRef.name", "", "centralRef.name must be set", SHORT)
    yield field(neutron, "ovn.centralRef", None, "Required value: centralRef must be set")
    yield cel(neutron, {"ovn.external": EXTERNAL}, "ovn", "exactly one of centralRef or external must be set")
    external = {"ovn": {"external": EXTERNAL}}
    for name in ("northbound", "southbound"):
        yield from ovn_addresses(neutron, f"ovn.external.{name}", external)
    yield field(neutron, "ovn.external.clientSecretRef", None, "must be set", REQUIRED, also=external)
    override = {**external, "extraConfig": {"ovn": {"ovn_nb_connection": "x"}}}
    yield Rule(neutron(override), "spec.extraConfig[ovn][ovn_nb_connection]", "is managed via spec.ovn.external")
    yield field(neutron, "approvals", ["Migrate"], UNSUPPORTED, at="approvals[0]")
    yield field(neutron, "approvals", ["Expand", "Expand"], "Duplicate value", at="approvals[1]")
    yield field(neutron, "requireSecretStore", "false", "remove the quotes", "must be of type boolean")


def neutron_pods():
    for block in ("deployment", "workers.deployment"):
        yield field(neutron, f"{block}.replicas", -1, "replicas must be at least 1", AT_LEAST)
        yield field(neutron, f"{block}.terminationGracePeriodSeconds", 9, "Seconds must be at least 10", AT_LEAST)
        yield field(neutron, f"{block}.preStopSleepSeconds", -1, "preStopSleepSeconds must be non-negative", AT_LEAST)
        late = "must be strictly less than terminationGracePeriodSeconds"
        yield cel(neutron, {f"{block}.preStopSleepSeconds": 30}, block, late, ".preStopSleepSeconds")
        words = "rollingUpdate must not be set when strategy.type is Recreate"
        yield field(neutron, f"{block}.strategy.rollingUpdate", {}, words, also={f"{block}.strategy.type": "Recreate"})
        yield from vertical_autoscaling(neutron, f"{block}.verticalAutoscaling")
    for block in ("deployment", "workers.deployment", "jobs"):
        limit = {f"{block}.resources.limits.cpu": "900m"}
        yield field(neutron, f"{block}.resources.requests.cpu", 1, "cpu request must not exceed limit", also=limit)
        yield field(neutron, f"{block}.priorityClassName", "No/Such", "Not found")
        yield from placement(neutron, block)
    for value, words, server in (("lots", "must be a quantity", MATCH), (0.05, "in quotes", "must be of type")):
        path = "spec.jobs.resources.limits"
        yield Rule(neutron({"jobs.resources.limits.cpu": value}), f"{path}[cpu]", words, (f"{path}.cpu", server))

    spread = "deployment.topologySpreadConstraints"
    expressions = {"matchLabels": SELECTOR, "matchExpressions": [{"key": "a", "operator": "Exists"}]}
    for selector, deeper, words in (
        ({}, "", "Required value: labelSelector is required"),
        ({"labelSelector": {"matchLabels": {**SELECTOR, "a": "b"}}}, "", "must equal the Deployment selector labels"),
        ({"labelSelector": expressions}, ".matchExpressions", "matchExpressions are not allowed"),
    ):
        yield field(neutron, spread, [SPREAD | selector], words, at=f"{spread}[0].labelSelector{deeper}")
    yield field(neutron, f"workers.{spread}", [SPREAD], "Forbidden: topologySpreadConstraints is not supported here")

    uwsgi = "apiServer.uwsgi"
    for name in ("processes", "threads", "harakiri", "httpKeepAliveTimeout"):
        yield field(neutron, f"{uwsgi}.{name}", -1, f"{name} must be at least 1", AT_LEAST)
    words = "httpKeepAliveTimeout may only be set when httpKeepAlive is true"
    yield cel(
        neutron, {uwsgi: {"httpKeepAlive": False, "httpKeepAliveTimeout": 1}}, uwsgi, words, ".httpKeepAliveTimeout"
    )
    words = "must be strictly less than terminationGracePeriodSeconds - preStopSleepSeconds"
    yield field(neutron, f"{uwsgi}.harakiri", 25, words)

    yield field(neutron, "ovnDBSync.syncMode", "fix", UNSUPPORTED)
    yield field(neutron, "checkSchedule", "often", "invalid cron expression")
    yield field(neutron, "ovnDBSync.schedule", "CRON_TZ=UTC 0 * * * *", "TZ and CRON_TZ are not allowed")
    for text in (
        "* * * *",
        "60 * * * *",
        "* * * * 7",
        "5-1 * * * *",
        "*/0 * * * *",
        "* * L * *",
        "@often",
        "@every 1d",
    ):
        yield field(neutron, "ovnDBSync.schedule", text, "invalid cron expression")
    yield field(neutron, "gateway.hostname", "", "hostname must be set", SHORT, also=GATEWAY)
    yield field(neutron, "gateway.hostname", "a\nb", NEWLINE, also=GATEWAY)
    yield field(neutron, "gateway.parentRef.name", "", "parentRef.name must be set", SHORT, also=GATEWAY)
    words = "at least one ingress source must be specified"
    yield cel(neutron, {"networkPolicy.ingress": []}, "networkPolicy", words, ".ingress")
    at = "networkPolicy.ingress[0].namespaceSelector"
    yield field(neutron, "networkPolicy.ingress", [{}], "must be set", REQUIRED, at=at)


def neutron_scaling():
    for name in ("minReplicas", "maxReplicas", "targetCPUUtilization", "targetMemoryUtilization"):
        yield field(neutron, f"autoscaling.{name}", 0, f"{name} must be at least 1", AT_LEAST, also=HPA)
    words = "at least one of targetCPUUtilization or targetMemoryUtilization"
    yield cel(neutron, {"autoscaling.maxReplicas": 5}, "autoscaling", words)
    words = "minReplicas must not exceed maxReplicas"
    yield cel(neutron, {**HPA, "autoscaling.minReplicas": 6}, "autoscaling", words, ".minReplicas")
    words = "spec.deployment.verticalAutoscaling cannot be set while spec.autoscaling scales the same Deployment"
    both = {**HPA, "deployment.verticalAutoscaling.updateMode": "Off"}
    yield cel(neutron, both, "", words, ".deployment.verticalAutoscaling")
    yield field(neutron, "autoscaling.maxReplicas", 2, "maxReplicas must be >= spec.deployment.replicas", also=HPA)
    for word in ("request", "limit"):
        yield field(neutron, f"deployment.resources.{word}s.cpu", 0, f"cpu {word} must be greater than zero", also=HPA)
    for name, target, resources in (
        ("Memory", 101, {}),
        ("CPU", 101, {"limits": {"cpu": 1}}),
        ("CPU", 334, {"requests": {"cpu": "300m"}, "limits": {"cpu": 1}}),
    ):
        also = {**HPA, "deployment.resources": resources}
        yield field(neutron, f"autoscaling.target{name}Utilization", target, "can never be reached", also=also)
    for direction in ("autoscaling.behavior.scaleUp", "autoscaling.behavior.scaleDown"):
        for name, value, words in (
            ("stabilizationWindowSeconds", 3601, "stabilizationWindowSeconds must be between 0 and 3600"),
            ("selectPolicy", "Any", UNSUPPORTED),
            ("tolerance", "-0.1", "tolerance must not be negative"),
        ):
            yield field(neutron, f"{direction}.{name}", value, words, also=HPA)
        for name, value, words in (
            ("type", "Nodes", UNSUPPORTED),
            ("value", 0, "value must be greater than zero"),
            ("periodSeconds", 1801, "periodSeconds must be between 1 and 1800"),
        ):
            policy = {"type": "Pods", "value": 1, "periodSeconds": 1, name: value}
            yield field(
                neutron, f"{direction}.policies", [policy], words, at=f"{direction}.policies[0].{name}", also=HPA
            )

    budget = "podDisruptionBudget"
    for block in ({}, {"minAvailable": 1, "maxUnavailable": 1}):
        yield cel(neutron, {budget: block}, budget, "exactly one of minAvailable or maxUnavailable must be set")
    for value in (-1, "1", "101%", "05%", "+5%"):
        yield field(neutron, f"{budget}.minAvailable", value, "must be a non-negative integer or a percentage")
    for name, value in (("minAvailable", 3), ("minAvailable", "67%"), ("maxUnavailable", 0), ("maxUnavailable", "0%")):
        yield field(neutron, f"{budget}.{name}", value, "allows no voluntary eviction")
    also = {**HPA, "autoscaling.minReplicas": 2}
    yield field(neutron, f"{budget}.minAvailable", 2, "allows no voluntary eviction", also=also)


def backups():
    block = {"backup": {"claimName": "dumps", "image": {"repository": "mariadb", "tag": "11.4"}}}
    yield field(neutron, "backup.schedule", "never", "invalid cron expression", also=block)
    yield cel(neutron, {**block, "backup.image.tag": None}, "backup.image", "image.tag or image.digest must be set")


def rpc_server():
    block = "rpc.deployment"
    yield field(neutron, f"{block}.replicas", -1, "must be at least 1", AT_LEAST)
    yield field(neutron, f"{block}.priorityClassName", "No/Such", "Not found")
    yield field(neutron, f"{block}.nodeSelector", {"a b": "c"}, "name part must consist of")
    spread, constraint = f"{block}.topologySpreadConstraints", {**SPREAD, "labelSelector": {"matchLabels": SELECTOR}}
    yield field(neutron, spread, [constraint], "component: rpc-server", at=f"{spread}[0].labelSelector")


def agent_only():
    rolling = "updateStrategy.rollingUpdate"
    yield field(agent, "updateStrategy.type", "Recreate", UNSUPPORTED)
    on_delete = {"updateStrategy": {"type": "OnDelete", "rollingUpdate": {}}}
    yield cel(agent, on_delete, "updateStrategy", "rollingUpdate must not be set", ".rollingUpdate")
    yield field(agent, f"{rolling}.maxUnavailable", "0%", "cannot be 0 when maxSurge is 0")
    yield field(agent, f"{rolling}.maxUnavailable", "101%", "a percentage from 0% to 100%")
    yield field(agent, f"{rolling}.maxSurge", 1, "unless maxUnavailable is 0")
    yield field(agent, "priorityClassName", "No/Such", "Not found")
    no_secret = {"chassisRef": None, "chassis.southbound": "tcp:192.0.2.1:6642,ssl:192.0.2.2:6642"}
    words = "Required value: clientSecretRef must be set"
    yield cel(agent, no_secret, "chassis.clientSecretRef", words)
    yield cel(
        neutron,
        {"ovn": {"external": {**PLAIN, "southbound": "ssl:192.0.2.1:6642"}}},
        "ovn.external.clientSecretRef",
        words,
    )
    words = "name must be at most 63 characters: it is the app.kubernetes.io/instance label value on every child"
    yield Rule(agent({"/metadata.name": "n" * 64}), "metadata.name", words)
    words = "chassisRef.name must be set (the OVNChassis this agent runs alongside)"
    yield field(agent, "chassisRef.name", "", words, SHORT)
    yield field(agent, "chassisRef", None, "Required value: chassisRef must be set")
    yield cel(agent, {"chassis": CHASSIS}, "", "exactly one of chassisRef or chassis must be set")
    inline = {"chassisRef": None, "chassis": CHASSIS}
    yield update(agent(), {"chassisRef.name": "y"}, "spec.chassisRef.name", "chassisRef is immutable", "spec")
    yield update(agent(), inline, "spec.chassisRef", "chassisRef is immutable", "spec")
    yield from ovn_addresses(agent, "chassis.southbound", inline)
    yield from placement(agent, "chassis", inline)
    for name in ("chassisRef.name", "novaMetadata.host"):
        words = f"value {NEWLINE}: it is rendered verbatim into neutron_ovn_metadata_agent.ini, so a newline injects"
        yield field(agent, name, "a\nb", words)
    yield field(agent, "novaMetadata.port", -1, "port must be between 1 and 65535", AT_LEAST)
    yield field(agent, "novaMetadata.protocol", "ftp", "protocol must be http or https", UNSUPPORTED)
    for ref in ("sharedSecretRef", "caBundleSecretRef"):
        words = f"{ref}.name must be set when spec.novaMetadata.{ref} is configured"
        yield field(agent, f"novaMetadata.{ref}.name", "", words, SHORT)
    words = "caBundleSecretRef requires protocol https"
    yield cel(agent, {"novaMetadata.caBundleSecretRef": REF}, "novaMetadata", words, ".caBundleSecretRef")
    yield field(agent, "metadataWorkers", -1, "metadataWorkers must be non-negative", AT_LEAST)
    yield from vertical_autoscaling(agent, "verticalAutoscaling")


def rollout_only():
    for name in ("selector", "waves"):
        yield field(rollout, name, None, "must be set", REQUIRED)
    yield field(rollout, "patches", {}, "should have at least 1")
    yield field(rollout, "waves", [], "should have at least 1")
    words = "patches may only name Neutron and NeutronMetadataAgent"
    yield cel(rollout, {"patches.Nova": {}}, "patches", words, "[Nova]")
    for path, value, words in (
        ("metadata", {"name": "b"}, "a patch may only change spec"),
        ("spec", {}, "must change at least one field"),
        ("spec.imagee", {}, 'did you mean "image"?'),
        ("spec.openStackRelease", 2026.2, 'as in "2026.2"'),
    ):
        yield field(rollout, f"patches.Neutron.{path}", value, words, at=f"patches[Neutron].{path}")
    yield cel(rollout, {"waves": [REF, REF]}, "waves", "wave names must be unique", "[1].name")
    yield field(rollout, "waves", [{"name": "A"}], MATCH, at="waves[0].name")
    yield field(rollout, "waves", [{**REF, "soak": "1d"}], MATCH, at="waves[0].soak")
    yield field(rollout, "waves", [{**REF, "maxParallel": 0}], "at least 1", AT_LEAST, at="waves[0].maxParallel")
    wave = {**REF, "selector": {"matchLabels": {"a": "b c"}}}
    yield field(rollout, "waves", [wave], "a valid label must be", at="waves[0].selector.matchLabels[a]")
    for at, words, requirement in (
        ("operator", UNSUPPORTED, {"key": "a", "operator": "Near"}),
        ("values", "must be specified when", {"key": "a", "operator": "In"}),
        ("values", "may not be specified when", {"key": "a", "operator": "Exists", "values": ["b"]}),
        ("values[0]", "a valid label must be", {"key": "a", "operator": "In", "values": ["b c"]}),
        ("key", "name part must consist of", {"key": "a b", "operator": "Exists"}),
    ):
        yield field(rollout, "selector.matchExpressions", [requirement], words, at=f"selector.matchExpressions[0].{at}")
    yield cel(rollout, {"repeat": True}, "repeat", "repeat is only for a rollout without patches")
    window = {"schedule": "0 22 * * *", "duration": "1h"}
    yield field(rollout, "windows", [window | {"schedule": "0 22"}], "exactly 5 fields", at="windows[0].schedule")
    yield field(rollout, "windows", [window | {"timeZone": "Berlin"}], "unknown time zone", at="windows[0].timeZone")
    wave, at = (
        {**REF, "checks": [{"cronJobRef": {**REF, "namespace": "other"}}]},
        "waves[0].checks[0].cronJobRef.namespace",
    )
    yield field(rollout, "waves", [wave], "from its own namespace", at=at)
    for check in ({}, {"builtIn": False}, {"builtIn": True, "cronJobRef": REF}):
        yield cel(rollout, {"waves": [{**REF, "checks": [check]}]}, "waves[0].checks[0]", "either builtIn: true or")
    yield field(rollout, "timeout", "soon", MATCH)
    yield field(rollout, "timeout", "0s", "timeout must be greater than zero")
    yield field(rollout, "onFailure", "Ignore", UNSUPPORTED)
    for name, path, value in (
        ("selector", "selector.matchLabels.fleet", "test"),
        ("patches", "patches.Neutron.spec.image.tag", "2027.1"),
        ("patches", "patches", None),
        ("waves", "waves", [REF]),
    ):
        yield update(rollout(), {path: value}, f"spec.{name}", f"{name} is immutable", f"spec.{name}")


RULES = [
    *(
        rule
        for build in (neutron, agent)
        for rules in (both_kinds, extra_config, secret_options)
        for rule in rules(build)
    ),
    *(rule for build in (neutron, agent, rollout) for rule in metadata(build)),
    *extra_mounts(neutron, "/etc/neutron-db-tls"),
    *extra_mounts(agent, "/run/netns"),
    *neutron_backends(),
    *neutron_pods(),
    *neutron_scaling(),
    *rpc_server(),
    *backups(),
    *agent_only(),
    *rollout_only(),
]

# Right at a bound, or close to something that is refused.
ADMITTED = [
    neutron(),
    agent(),
    rollout(),
    *(
        build(changes)
        for build in (neutron, agent)
        for changes in (
            PINNED,
            {"podLabels": {"team": "cloud", "app.kubernetes.io/part-of": "a"}, "podAnnotations": {"a.b/C": "d e"}},
            {"extraConfig": {"quotas": {"quota_port": -1, "track_quota_usage": False}}},
            {"extraConfig.oslo_policy.policy_dirs": ["/usr/a", "/usr/b"]},
            {"extraConfig.network_log.rate_limit": 400, "extraConfig.ironic.valid_interfaces": "internal"},
            {"extraConfig.quotas.quota_rbac_policy": 5, "extraConfig.keystone_authtoken.project_id": "a"},
            {
                "extraConfigFrom": [from_secret("designate", "password"), from_secret("a:b", "c")],
                "extraConfigSections": ["a:b"],
            },
            {
                "extraConfig": {"site": {"a": ["b", 1, True]}, "quotas": {"quota_firewall_rule": 1}},
                "extraConfigSections": ["site", "quotas"],
            },
        )
    ),
    neutron({"rpc": {}}),
    neutron({"ovn": {"external": PLAIN}}),
    neutron({"database.tls": {"mode": "verify-full", "caBundleSecretRef": REF}}),
    agent({"chassisRef": None, "chassis.southbound": PLAIN["southbound"]}),
    agent({"updateStrategy.type": "OnDelete", "priorityClassName": "system-node-critical"}),
    agent({"updateStrategy.rollingUpdate.maxUnavailable": "10%"}),
    neutron({"/metadata.name": "n" * 40}),
    agent({"/metadata.name": "n" * 63}),
    neutron({"deployment.replicas": 0, "apiServer.uwsgi": {"processes": 0, "threads": 0, "harakiri": 24}}),
    neutron({"cache": {"clusterRef": {}, "servers": []}, "logging": {"format": "", "level": ""}}),
    neutron({"deployment.topologySpreadConstraints": [{**SPREAD, "labelSelector": {"matchLabels": SELECTOR}}]}),
    neutron(
        {"workers.deployment": {"topologySpreadConstraints": [], "verticalAutoscaling": {"updateMode": "Off"}}, **HPA}
    ),
    neutron({"jobs": {"priorityClassName": "", "nodeSelector": {}, "tolerations": [], "affinity": {}}}),
    neutron({"deployment.priorityClassName": "system-cluster-critical"}),
    neutron({"jobs.tolerations": [{"key": "a", "operator": "Lt", "value": "-5"}, {"operator": "Exists"}]}),
    neutron({**HPA, "autoscaling.targetCPUUtilization": 900}),
    neutron(
        {
            **HPA,
            "autoscaling.targetCPUUtilization": 333,
            "deployment.resources": {"requests": {"cpu": "300m"}, "limits": {"cpu": 1}},
        }
    ),
    neutron({"podDisruptionBudget.minAvailable": "66%"}),
    neutron({"podDisruptionBudget.maxUnavailable": "1%"}),
    *(neutron({"ovnDBSync.schedule": text}) for text in ("", "@every 1h30m", "5/10 ? 1,15 JAN-dec sun-Sat")),
    neutron({"extraConfig": {"ovs": {"ovsdb_connection": "x"}, "keystone_authtoken": {"auth_url": "x"}, "nope": {}}}),
    neutron({"extraConfig": {"ml2": {"tenant_network_types": "geneve"}}}),
    neutron({"ovn": {"external": {**EXTERNAL, "northbound": "tcp:[2001:db8::1]:6641,ssl:192.0.2.2:6641"}}}),
    neutron({"extraMounts": [{"mountPath": "/etc/neutron-policy", "configMapRef": REF}]}),
    agent({"extraConfig": {"ovn": {"ovn_nb_connection": "x"}}, "novaMetadata": {"port": 0}, "metadataWorkers": 0}),
    agent({"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}),
    rollout({"patches.Neutron.spec.image": {"tag": None, "digest": "sha256:" + "a" * 64}}),
]

_UNCHECKED = "spec.extraConfig was not validated against an option catalog: "
_CONFIG = {"extraConfig": {"quotas": {"nope": "1"}}}
WARNINGS = [
    (
        agent({"openStackRelease": "2027.1", **_CONFIG}),
        _UNCHECKED + 'no catalog for release "2027.1" is embedded in this operator build',
    ),
    (
        neutron({"openStackRelease": "2009.1", **_CONFIG}),
        _UNCHECKED + "spec.openStackRelease does not name an OpenStack release",
    ),
    (
        neutron({"extraConfig": {"DEFAULT": {"logfile": "a"}}}),
        "spec.extraConfig [DEFAULT] logfile: deprecated option in neutron 2026.1, replaced by [DEFAULT] log_file",
    ),
    (agent({"extraConfig": {"ml2": {"tenant_network_types": "a"}}}), "replaced by [ml2] project_network_types"),
    (agent({"extraConfig": {"DEFAULT": {"transport_url": "rabbit://a"}}}), "[DEFAULT] transport_url is ignored"),
    (neutron({**NOVA, "networkPolicy.ingress": [{"namespaceSelector": {}}]}), "has no additionalEgress"),
    (neutron({"ovn": {"external": {**EXTERNAL, "northbound": "ssl:nb.ovn.svc:6641"}}}), 'host name "nb.ovn.svc"'),
    (neutron({"ovn": {"external": {**EXTERNAL, "northbound": EXTERNAL["southbound"]}}}), "equals northbound"),
    (agent({"chassisRef": None, "chassis": {**CHASSIS, "southbound": "ssl:sb:6642"}}), 'host name "sb"'),
    (neutron({"requireSecretStore": False, "secretStoreRef": REF}), "spec.secretStoreRef is not used"),
    (neutron({"service.type": "NodePort", "networkPolicy.ingress": [{"namespaceSelector": {}}]}), "admits only pods"),
    (rollout({"waves": [REF, {"name": "late"}]}), "spec.waves[1] gets no target"),
]
