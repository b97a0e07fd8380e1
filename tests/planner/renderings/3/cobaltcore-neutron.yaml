urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Api$kubernetes:apps/v1:Deployment::openstack/neutron:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: f4214d71daf961c9f57ab0ab90da1d6b, neutron.c5c3.io/previous-config: neutron-config-1158be28,
      neutron.c5c3.io/previous-grace-seconds: '30', neutron.c5c3.io/rendering: '3', pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
      app.kubernetes.io/name: neutron}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    replicas: 2
    selector:
      matchLabels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
    strategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
      type: RollingUpdate
    template:
      metadata:
        annotations: {neutron.c5c3.io/authtoken-hash: e0c591ab2717b8cecf70ba9673b93a1f97031c7c4558703a511a7d3356b76b37, neutron.c5c3.io/db-connection-hash: 4b50f8202080883fc5c203d68b766aab9599a359edc4703ab2e3ac41b433e1c8,
          neutron.c5c3.io/ovn-client-hash: 97b849952812dedc657e0e1524e9170d06548c735558528f03b892b22e9be61b, neutron.c5c3.io/transport-url-hash: fd74e47374e37d60999f22b834a42cbcb92f4c7c6f8357fc20240ba13cbb3edf}
        labels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
          app.kubernetes.io/name: neutron}
      spec:
        containers:
        - command: [uwsgi, --if-exists, /proc/net/if_inet6, --http, '[::]:9696', --endif, --if-not-exists, /proc/net/if_inet6,
            --http, ':9696', --endif, --http-keepalive, --log-master, --log-format, '%(method) %(uri) => generated %(rsize)
              bytes in %(msecs) msecs (%(proto) %(status))', --eval, "import hmac\nimport json\nimport os\nimport re\nimport\
              \ threading\nimport time\nimport uuid\nfrom collections.abc import Callable\nfrom typing import Any\nimport\
              \ webob\nfrom neutron.wsgi import api\nfrom neutron_lib.db import api as database\nPROOF = hmac.new(os.environ[\"\
              NEUTRON_PROBE_KEY\"].encode(), b\"probe\", \"sha256\").hexdigest().encode()\nWAIT_SECONDS = 8\nABANDON_SECONDS\
              \ = 60\ndef read_database() -> dict[str, Any]:\n    try:\n        with database.get_context_manager().writer.get_engine().connect()\
              \ as connection:\n            connection.exec_driver_sql(\"SELECT 1 FROM networks LIMIT 1\").all()\n    except\
              \ Exception as error:\n        code = re.search(r\"\\((\\d{4}),\", str(error))\n        return {\"database\"\
              : f\"error {code[1]}\" if code else type(error).__name__}\n    return {\"database\": \"\"}\ndef check_token()\
              \ -> dict[str, Any]:\n    request = webob.Request.blank(\"/v2.0/networks\", headers={\"X-Auth-Token\": uuid.uuid4().hex})\n\
              \    answer = request.get_response(api.application)\n    return {\"token\": answer.status_int, \"detail\": answer.body[:256].decode(errors=\"\
              replace\")}\nclass Question:\n    def __init__(self, ask: Callable[[], dict[str, Any]], unanswered: dict[str,\
              \ Any]) -> None:\n        self.ask, self.unanswered, self.lock = ask, unanswered, threading.Lock()\n       \
              \ self.thread, self.started, self.answer = threading.Thread(), 0.0, unanswered\n    def start(self) -> tuple[threading.Thread,\
              \ dict[str, Any]]:\n        with self.lock:\n            if not self.thread.is_alive() or time.monotonic() -\
              \ self.started > ABANDON_SECONDS:\n                self.started, self.answer = time.monotonic(), dict(self.unanswered)\n\
              \                self.thread = threading.Thread(target=lambda to: to.update(self.ask()), args=[self.answer],\
              \ daemon=True)\n                self.thread.start()\n            return self.thread, self.answer\nQUESTIONS\
              \ = (\n    Question(read_database, {\"database\": \"no answer\"}),\n    Question(check_token, {\"token\": 504,\
              \ \"detail\": \"no answer\"}),\n)\ndef application(environ: dict[str, Any], start_response: Any) -> Any:\n \
              \   proof = environ.get(\"HTTP_X_NEUTRON_PROBE\")\n    if not (proof and hmac.compare_digest(proof.encode(errors=\"\
              replace\"), PROOF)):\n        return api.application(environ, start_response)\n    deadline, found = time.monotonic()\
              \ + WAIT_SECONDS, {}\n    for thread, answer in [question.start() for question in QUESTIONS]:\n        thread.join(max(0,\
              \ deadline - time.monotonic()))\n        found.update(answer)\n    body = json.dumps(found).encode()\n    start_response(\"\
              200 OK\", [(\"Content-Type\", \"application/json\"), (\"Content-Length\", str(len(body)))])\n    return [body]\n",
            --master, --lazy-apps, --need-app, --processes, '2', --threads, '1', --ini, /etc/neutron/uwsgi.ini, --hook-master-start,
            'unix_signal:15 gracefully_kill_them_all', --buffer-size, '65535', --http-timeout, '600']
          env:
          - {name: OS_NEUTRON_CONFIG_DIR, value: /etc/neutron}
          - {name: OS_NEUTRON_CONFIG_FILES, value: neutron.conf;ml2_conf.ini}
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef: {key: connection, name: neutron-db-connection}
          - name: OS_DEFAULT__TRANSPORT_URL
            valueFrom:
              secretKeyRef: {key: transport_url, name: neutron-transport-url}
          - name: OS_KEYSTONE_AUTHTOKEN__PASSWORD
            valueFrom:
              secretKeyRef: {key: password, name: neutron-keystone}
          - name: OS_KEYSTONE_AUTHTOKEN__MEMCACHE_SECRET_KEY
            valueFrom:
              secretKeyRef: {key: token-cache, name: key.neutron.neutron}
          - name: NEUTRON_PROBE_KEY
            valueFrom:
              secretKeyRef: {key: token-cache, name: key.neutron.neutron}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command: [/bin/sh, -c, sleep 5]
          livenessProbe:
            httpGet: {path: /, port: 9696}
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 10
          name: neutron-api
          ports:
          - {containerPort: 9696, name: neutron-api}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /, port: 9696}
            initialDelaySeconds: 10
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            limits: {memory: 720Mi}
            requests: {cpu: 70m, memory: 720Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 42424
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          startupProbe:
            exec:
              command: [python3, -c, 'import http.client

                  import sys

                  import uuid

                  api = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))

                  api.request("GET", "/v2.0/networks?limit=1", headers={"X-Auth-Token": uuid.uuid4().hex})

                  status = api.getresponse().status

                  sys.exit(f"a token gets HTTP {status}: check Keystone and the service user''s password" if status >= 500
                  else 0)

                  ', '9696']
            failureThreshold: 30
            periodSeconds: 10
            timeoutSeconds: 8
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /var/lib/neutron, name: state}
          - {mountPath: /tmp, name: tmp}
        securityContext: {fsGroup: 42424}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        volumes:
        - configMap: {name: neutron-config-1158be28}
          name: config
        - name: ovn-tls
          secret: {defaultMode: 256, secretName: neutron-ovn-client}
        - emptyDir: {}
          name: state
        - emptyDir: {}
          name: tmp
urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Api$kubernetes:core/v1:Service::openstack/neutron:
  apiVersion: v1
  kind: Service
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: b5a451c6d6ff1075b60041aece48bc52, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator, app.kubernetes.io/name: neutron}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    ports:
    - {port: 9696, protocol: TCP, targetPort: 9696}
    selector: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Api$kubernetes:policy/v1:PodDisruptionBudget::openstack/neutron
: apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: d0a89287c74e5d4da34c0a575ba89969, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator, app.kubernetes.io/name: neutron}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    minAvailable: 1
    selector:
      matchExpressions:
      - {key: batch.kubernetes.io/job-name, operator: DoesNotExist}
      matchLabels: {app.kubernetes.io/component: api, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Config$kubernetes:core/v1:ConfigMap::openstack/neutron-config-1158be28
: apiVersion: v1
  data: {ml2_conf.ini: '[ml2]

      extension_drivers = port_security,dns_domain_ports,tag_ports_during_bulk_creation

      mechanism_drivers = ovn

      tenant_network_types = geneve

      type_drivers = geneve,flat


      [ml2_type_flat]

      flat_networks = *


      [ml2_type_geneve]

      max_header_size = 38

      vni_ranges = 1:65536


      [ovn]

      dns_servers = 0.0.0.0,::

      ovn_l3_scheduler = leastloaded

      ovn_metadata_enabled = true

      ovn_nb_ca_cert = /etc/ovn/tls/ca.crt

      ovn_nb_certificate = /etc/ovn/tls/tls.crt

      ovn_nb_connection = ssl:192.0.2.10:6641

      ovn_nb_private_key = /etc/ovn/tls/tls.key

      ovn_sb_ca_cert = /etc/ovn/tls/ca.crt

      ovn_sb_certificate = /etc/ovn/tls/tls.crt

      ovn_sb_connection = ssl:192.0.2.20:6642

      ovn_sb_private_key = /etc/ovn/tls/tls.key


      [securitygroup]

      enable_security_group = true

      ', neutron.conf: '[DEFAULT]

      api_paste_config = /var/lib/openstack/etc/neutron/api-paste.ini

      api_workers = 2

      auth_strategy = keystone

      core_plugin = ml2

      debug = false

      dhcp_agent_notification = false

      dns_domain = cobaltcore.local.

      notify_nova_on_port_data_changes = false

      notify_nova_on_port_status_changes = false

      rpc_state_report_workers = 0

      rpc_workers = 0

      service_plugins = ovn-router

      state_path = /var/lib/neutron

      use_stderr = true


      [database]

      connection = mysql+pymysql://placeholder


      [keystone_authtoken]

      auth_type = password

      auth_url = http://keystone.openstack.svc:5000/v3

      memcache_security_strategy = ENCRYPT

      memcached_servers = memcached:11211

      project_domain_name = Default

      project_name = service

      service_type = network

      user_domain_name = Default

      username = neutron

      www_authenticate_uri = http://keystone.openstack.svc:5000/v3


      [nova]


      [oslo_concurrency]

      lock_path = /var/lib/neutron/lock


      [oslo_messaging_notifications]

      driver = noop


      [oslo_messaging_rabbit]

      rabbit_quorum_queue = true

      rabbit_transient_quorum_queue = true

      use_queue_manager = true

      ', uwsgi.ini: '[uwsgi]

      start-time = %t

      '}
  immutable: true
  kind: ConfigMap
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 72a267b6c0552e61f4ac72ae5125414a, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {cobaltcore.c5c3.io/config-base: neutron-config}
    name: neutron-config-1158be28
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Database$kubernetes:batch/v1:Job::openstack/neutron-db-sync:
  apiVersion: batch/v1
  kind: Job
  metadata:
    annotations: {cobaltcore.c5c3.io/pod-spec-hash: 54837d537cc6c0579c30e7c31656d4f183da49332529f85d07265f2e6b3352f6, neutron.c5c3.io/accepts: 'Current,Empty',
      neutron.c5c3.io/db-connection-hash: 4b50f8202080883fc5c203d68b766aab9599a359edc4703ab2e3ac41b433e1c8, neutron.c5c3.io/manifest-hash: 0e2d750c92ba3739577508c9ce9d28af,
      pulumi.com/deletionPropagationPolicy: background, pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true',
      pulumi.com/skipAwait: 'true'}
    name: neutron-db-sync
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    backoffLimit: 4
    podFailurePolicy:
      rules:
      - action: FailJob
        onExitCodes:
          containerName: db-sync
          operator: In
          values: [14]
      - action: FailJob
        onExitCodes:
          containerName: check-schema
          operator: In
          values: [10, 11, 12, 13]
    podReplacementPolicy: Failed
    template:
      spec:
        containers:
        - command: [python3, -c, "import os\nimport re\nimport runpy\nimport shutil\nimport signal\nimport sys\nimport time\n\
              from collections.abc import Callable\nfrom pathlib import Path\nfrom typing import Any\nimport sqlalchemy\n\
              LOCK_SECONDS, PAUSE_SECONDS, PATIENCE_SECONDS = 2, 5, 3600\nLOCK_WAIT_TIMEOUT, GAVE_UP = 1205, 14\ndeadline\
              \ = float(os.environ.setdefault(\"LOCK_DEADLINE\", str(time.time() + PATIENCE_SECONDS)))\nsignals: list[int]\
              \ = []\nhalf_done = False\n\"\"\"A revision has changed a table, which no rollback undoes, and is not recorded\
              \ yet. It may not run twice.\"\"\"\ndef limit_waits(connection: Any, record: Any) -> None:\n    connection.cursor().execute(f\"\
              SET lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}\")\ndef patiently(cursor:\
              \ Any, statement: str, execute: Callable[[], object]) -> bool:\n    global half_done\n    alters = bool(re.match(r\"\
              \\s*(ALTER|CREATE|DROP|RENAME|TRUNCATE)\\b\", statement, re.IGNORECASE))\n    while True:\n        try:\n  \
              \          execute()\n            half_done = half_done or alters\n            if re.match(r\"(INSERT INTO|UPDATE|DELETE\
              \ FROM) alembic_version\", statement):\n                cursor.connection.commit()\n                half_done\
              \ = False\n            return True\n        except cursor.connection.OperationalError as error:\n          \
              \  if error.args[0] != LOCK_WAIT_TIMEOUT:\n                raise\n        waiting = f\"another session holds\
              \ a lock that this needs: {' '.join(statement.split())[:200]}\"\n        print(waiting, file=sys.stderr, flush=True)\n\
              \        if time.time() > deadline:\n            Path(\"/dev/termination-log\").write_text(waiting)\n      \
              \      os._exit(GAVE_UP)\n        if signals and not half_done:\n            os._exit(128 + signal.SIGTERM)\n\
              \        restarts = not (alters or half_done)\n        if restarts:\n            cursor.connection.rollback()\n\
              \        time.sleep(PAUSE_SECONDS)\n        if restarts and not signals:\n            os.execv(sys.executable,\
              \ sys.orig_argv)\n        if restarts:\n            os._exit(128 + signal.SIGTERM)\ndef execute(cursor: Any,\
              \ statement: str, parameters: Any, context: Any) -> bool:\n    return patiently(cursor, statement, lambda: cursor.execute(statement,\
              \ parameters))\ndef execute_many(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:\n    return\
              \ patiently(cursor, statement, lambda: cursor.executemany(statement, parameters))\ndef execute_plain(cursor:\
              \ Any, statement: str, context: Any) -> bool:\n    return patiently(cursor, statement, lambda: cursor.execute(statement))\n\
              signal.signal(signal.SIGTERM, lambda number, frame: signals.append(number))\nsqlalchemy.event.listen(sqlalchemy.pool.Pool,\
              \ \"connect\", limit_waits)\nsqlalchemy.event.listen(sqlalchemy.Engine, \"do_execute\", execute)\nsqlalchemy.event.listen(sqlalchemy.Engine,\
              \ \"do_executemany\", execute_many)\nsqlalchemy.event.listen(sqlalchemy.Engine, \"do_execute_no_params\", execute_plain)\n\
              del sys.argv[0]\nrunpy.run_path(shutil.which(sys.argv[0]) or sys.argv[0], run_name=\"__main__\")\n", neutron-db-manage,
            --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini, upgrade, head]
          env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef: {key: connection, name: neutron-db-connection}
          - name: OS_DEFAULT__TRANSPORT_URL
            valueFrom:
              secretKeyRef: {key: transport_url, name: neutron-transport-url}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          name: db-sync
          resources:
            limits: {memory: 368Mi}
            requests: {cpu: 70m, memory: 368Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 42424
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /tmp, name: tmp}
        initContainers:
        - command: [python3, -c, "import os\nimport signal\nimport sys\nfrom pathlib import Path\nfrom typing import Any,\
              \ NoReturn\nimport sqlalchemy\nfrom alembic.runtime.environment import EnvironmentContext\nfrom alembic.script\
              \ import ScriptDirectory\nfrom neutron.common import config as common_config\nfrom neutron.db.migration import\
              \ cli\nCODES = {\"Empty\": 10, \"Older\": 11, \"Newer\": 12, \"NoTLS\": 13}\nSSL_CONNECTION_ERROR = 2026\nsignal.signal(signal.SIGTERM,\
              \ lambda number, frame: os._exit(128 + number))\ndef end(finding: str, detail: str) -> NoReturn:\n    print(detail)\n\
              \    if finding in os.environ[\"ACCEPTS\"].split(\",\"):\n        sys.exit(0)\n    Path(\"/dev/termination-log\"\
              ).write_text(detail)\n    sys.exit(CODES[finding])\ndef connect() -> Any:\n    wants_tls = os.environ[\"TLS\"\
              ] == \"true\"\n    try:\n        connection = sqlalchemy.create_engine(cli.CONF.database.connection).connect()\n\
              \    except sqlalchemy.exc.OperationalError as error:\n        if wants_tls and error.orig.args[0] == SSL_CONNECTION_ERROR:\n\
              \            end(\"NoTLS\", str(error.orig.args[-1]))\n        raise\n    if wants_tls and not connection.exec_driver_sql(\"\
              SHOW SESSION STATUS LIKE 'Ssl_cipher'\").one()[1]:\n        end(\"NoTLS\", \"the connection is in plain text\"\
              )\n    return connection\ndef revisions(config: Any, scripts: Any) -> set[str]:\n    found: set[str] = set()\n\
              \    def note(current: tuple[str, ...], context: Any) -> list[Any]:\n        found.update(current)\n       \
              \ return []\n    with EnvironmentContext(config, scripts, fn=note, dont_mutate=True):\n        scripts.run_env()\n\
              \    return found\ndel sys.argv[0]\ncommon_config.register_common_config_options()\ncli.CONF(project=\"neutron\"\
              )\nwith connect() as database:\n    has_tables = sqlalchemy.inspect(database).has_table(\"networks\")\nbehind\
              \ = []\nfor project in cli.get_alembic_configs():\n    name, directory = project.get_main_option(\"neutron_project\"\
              ), ScriptDirectory.from_config(project)\n    current, heads = revisions(project, directory), set(directory.get_heads())\n\
              \    if unknown := current - {script.revision for script in directory.walk_revisions()}:\n        end(\"Newer\"\
              , f\"{name} is at revision {', '.join(sorted(unknown))}\")\n    if current != heads:\n        at = f\"is at\
              \ revision {', '.join(sorted(current))}\" if current else \"has no revision\"\n        behind.append(f\"{name}\
              \ {at}, and the image has {', '.join(sorted(heads))}\")\nif not has_tables:\n    end(\"Empty\", \"it has no\
              \ table of networks\")\nif behind:\n    end(\"Older\", \"; \".join(behind))\nprint(\"The schema is at the image's\
              \ revision.\")\n", neutron-db-manage, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini,
            upgrade, head]
          env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef: {key: connection, name: neutron-db-connection}
          - name: OS_DEFAULT__TRANSPORT_URL
            valueFrom:
              secretKeyRef: {key: transport_url, name: neutron-transport-url}
          - {name: ACCEPTS, value: 'Current,Empty'}
          - {name: TLS, value: 'false'}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          name: check-schema
          resources:
            limits: {memory: 368Mi}
            requests: {cpu: 70m, memory: 368Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 42424
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /tmp, name: tmp}
        restartPolicy: Never
        securityContext: {fsGroup: 42424}
        terminationGracePeriodSeconds: 3600
        volumes:
        - configMap: {name: neutron-config-1158be28}
          name: config
        - name: ovn-tls
          secret: {defaultMode: 256, secretName: neutron-ovn-client}
        - emptyDir: {}
          name: tmp
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Database$kubernetes:k8s.mariadb.com/v1alpha1:Database::openstack/neutron
: apiVersion: k8s.mariadb.com/v1alpha1
  kind: Database
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 07d4b9a28b267f4069f045580e7b67b8, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    characterSet: utf8
    cleanupPolicy: Skip
    collate: utf8_general_ci
    mariaDbRef: {name: mariadb, waitForIt: false}
    name: neutron
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Database$kubernetes:k8s.mariadb.com/v1alpha1:Grant::openstack/neutron
: apiVersion: k8s.mariadb.com/v1alpha1
  kind: Grant
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: c6e850f2ac930afefc0a7b213c7c894a, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    cleanupPolicy: Skip
    database: neutron
    mariaDbRef: {name: mariadb, waitForIt: false}
    privileges: [ALL PRIVILEGES]
    table: '*'
    username: neutron
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Database$kubernetes:k8s.mariadb.com/v1alpha1:User::openstack/neutron
: apiVersion: k8s.mariadb.com/v1alpha1
  kind: User
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: af6afdd0f642a5febfea00c9dbe2c417, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    cleanupPolicy: Skip
    mariaDbRef: {name: mariadb, waitForIt: false}
    maxUserConnections: 52
    passwordSecretKeyRef: {key: password, name: neutron-managed-db-user}
urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Ovn$kubernetes:core/v1:Secret::openstack/neutron-ovn-client:
  apiVersion: v1
  data: {ca.crt: ZXhhbXBsZS1vdm4tYXV0aG9yaXR5, tls.crt: ZXhhbXBsZS1vdm4tY2VydGlmaWNhdGU=, tls.key: ZXhhbXBsZS1vdm4tcHJpdmF0ZS1rZXk=}
  kind: Secret
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: ac1af4d35d1c08ab9201b12a4065ea0b, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron-ovn-client
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  type: Opaque
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Secrets$kubernetes:core/v1:Secret::openstack/neutron-db-connection
: apiVersion: v1
  data: {connection: bXlzcWwrcHlteXNxbDovL25ldXRyb246ZXhhbXBsZS1kYXRhYmFzZS1wYXNzd29yZEBtYXJpYWRiLm9wZW5zdGFjay5zdmM6MzMwNi9uZXV0cm9uP2NoYXJzZXQ9dXRmOA==}
  kind: Secret
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: b9eaa08884f23d4f2cb4d52b4709c4ea, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron-db-connection
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  type: Opaque
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Secrets$kubernetes:core/v1:Secret::openstack/neutron-managed-db-user
: apiVersion: v1
  data: {password: ZXhhbXBsZS1kYXRhYmFzZS1wYXNzd29yZA==}
  kind: Secret
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 056405265c30db0c265da281a152f660, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {k8s.mariadb.com/watch: ''}
    name: neutron-managed-db-user
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  type: Opaque
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Secrets$kubernetes:core/v1:Secret::openstack/neutron-transport-url
: apiVersion: v1
  data: {transport_url: cmFiYml0Oi8vbmV1dHJvbjpleGFtcGxlLWJyb2tlci1wYXNzd29yZEByYWJiaXRtcS5vcGVuc3RhY2suc3ZjOjU2NzIv}
  kind: Secret
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 4d31d844b2a19c0854513d3d66e4d074, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    name: neutron-transport-url
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  type: Opaque
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Workers$kubernetes:apps/v1:Deployment::openstack/neutron-ovn-maintenance-worker
: apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: a16245179b383f8fc6b23928b786df56, neutron.c5c3.io/previous-config: neutron-config-1158be28,
      neutron.c5c3.io/previous-grace-seconds: '30', neutron.c5c3.io/rendering: '3', pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/component: ovn-maintenance-worker, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
      app.kubernetes.io/name: neutron}
    name: neutron-ovn-maintenance-worker
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    minReadySeconds: 10
    replicas: 1
    selector:
      matchLabels: {app.kubernetes.io/component: ovn-maintenance-worker, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
    strategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
      type: RollingUpdate
    template:
      metadata:
        annotations: {neutron.c5c3.io/authtoken-hash: e0c591ab2717b8cecf70ba9673b93a1f97031c7c4558703a511a7d3356b76b37, neutron.c5c3.io/db-connection-hash: 4b50f8202080883fc5c203d68b766aab9599a359edc4703ab2e3ac41b433e1c8,
          neutron.c5c3.io/ovn-client-hash: 97b849952812dedc657e0e1524e9170d06548c735558528f03b892b22e9be61b, neutron.c5c3.io/transport-url-hash: fd74e47374e37d60999f22b834a42cbcb92f4c7c6f8357fc20240ba13cbb3edf}
        labels: {app.kubernetes.io/component: ovn-maintenance-worker, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
          app.kubernetes.io/name: neutron}
      spec:
        containers:
        - command: [python3, -c, "import contextlib\nimport functools\nimport os\nimport runpy\nimport shutil\nimport sys\n\
              import threading\nimport time\nfrom importlib import import_module, metadata\nfrom pathlib import Path\nfrom\
              \ typing import Any\nKEY = \"pulumi-neutron:maintenance-pass\"\nrelease, sys.argv = sys.argv[1], sys.argv[2:]\n\
              program = shutil.which(sys.argv[0]) or sys.argv[0]\ntry:\n    compile(Path(program).read_bytes(), program, \"\
              exec\")  # fails for a wrapper that is not Python\n    metadata.entry_points(group=\"console_scripts\")[sys.argv[0]].load()\n\
              \    maintenance: Any = import_module(\"neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb.maintenance\")\n \
              \   plain_start, of_neutron = maintenance.MaintenanceThread.start, maintenance.DBInconsistenciesPeriodics\n\
              \    never_again, log = maintenance.periodics.NeverAgain, maintenance.LOG\nexcept (AttributeError, ImportError,\
              \ KeyError, SyntaxError, ValueError) as error:\n    print(f\"No pass of this worker will be noted in OVN: {error!r}\"\
              , file=sys.stderr, flush=True)\n    os.execv(program, sys.argv)\ndef watched(task: Any, idl: Any, pending: set[Any])\
              \ -> Any:\n    @functools.wraps(task)\n    def run() -> None:\n        had_lock, last = idl.has_lock, None\n\
              \        try:\n            task()\n        except never_again as signal:\n            last = signal\n      \
              \  if had_lock and idl.has_lock:\n            pending.discard(task)\n        if last:\n            raise last\n\
              \    return run\ndef ask_again(northbound: Any) -> None:\n    with contextlib.suppress(AssertionError, AttributeError),\
              \ northbound.ovsdb_connection.lock:\n        idl = northbound.idl\n        if (name := idl.lock_name) and not\
              \ (idl.has_lock or idl.is_lock_contended):\n            idl.set_lock(None)\n            idl.set_lock(name)\n\
              def follow(thread: Any, northbound: Any, pending: set[Any]) -> None:\n    while not northbound.idl.has_lock:\n\
              \        ask_again(northbound)\n        time.sleep(1)\n    plain_start(thread)\n    while pending:\n       \
              \ time.sleep(1)\n    while True:\n        try:\n            northbound.db_set(\"NB_Global\", \".\", (\"external_ids\"\
              , {KEY: release})).execute(check_error=True)\n        except Exception:\n            log.exception(\"The maintenance\
              \ pass could not be noted in OVN\")\n            time.sleep(10)\n        else:\n            log.info(\"The maintenance\
              \ pass of %s has finished\", release)\n            return\ndef start(thread: Any) -> None:\n    try:\n     \
              \   tasks = [task for task, _, _ in thread._callables]\n        northbound = next(task.__self__ for task in\
              \ tasks if isinstance(task.__self__, of_neutron))._nb_idl\n        pending = {task for task in tasks if task._periodic_run_immediately}\n\
              \        thread._callables = [(watched(task, northbound.idl, pending), (), {}) for task in tasks]\n    except\
              \ (AttributeError, StopIteration, ValueError):\n        plain_start(thread)\n    else:\n        threading.Thread(target=follow,\
              \ args=(thread, northbound, pending), daemon=True).start()\nmaintenance.MaintenanceThread.start = start\nrunpy.run_path(program,\
              \ run_name=\"__main__\")\n", '2026.1', neutron-ovn-maintenance-worker, --config-file, /etc/neutron/neutron.conf,
            --config-file, /etc/neutron/ml2_conf.ini]
          env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef: {key: connection, name: neutron-db-connection}
          - name: OS_DEFAULT__TRANSPORT_URL
            valueFrom:
              secretKeyRef: {key: transport_url, name: neutron-transport-url}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command: [/bin/sh, -c, sleep 5]
          name: ovn-maintenance-worker
          resources:
            limits: {memory: 368Mi}
            requests: {cpu: 70m, memory: 368Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 42424
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          startupProbe:
            exec:
              command: [/bin/sh, -c, kill -0 1]
            failureThreshold: 30
            initialDelaySeconds: 10
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /var/lib/neutron, name: state}
          - {mountPath: /tmp, name: tmp}
        securityContext: {fsGroup: 42424}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: ovn-maintenance-worker, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: ovn-maintenance-worker, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        volumes:
        - configMap: {name: neutron-config-1158be28}
          name: config
        - name: ovn-tls
          secret: {defaultMode: 256, secretName: neutron-ovn-client}
        - emptyDir: {}
          name: state
        - emptyDir: {}
          name: tmp
? urn:pulumi:stack::project::neutron:index:Neutron$neutron:index:Workers$kubernetes:apps/v1:Deployment::openstack/neutron-periodic-workers
: apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: ca136a2f7311c2d950a63f595eb17b7f, neutron.c5c3.io/previous-config: neutron-config-1158be28,
      neutron.c5c3.io/previous-grace-seconds: '30', neutron.c5c3.io/rendering: '3', pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/component: periodic-workers, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
      app.kubernetes.io/name: neutron}
    name: neutron-periodic-workers
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: Neutron, name: neutron,
      uid: 11111111-2222-3333-4444-555555555555}
  spec:
    minReadySeconds: 10
    replicas: 1
    selector:
      matchLabels: {app.kubernetes.io/component: periodic-workers, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
    strategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
      type: RollingUpdate
    template:
      metadata:
        annotations: {neutron.c5c3.io/authtoken-hash: e0c591ab2717b8cecf70ba9673b93a1f97031c7c4558703a511a7d3356b76b37, neutron.c5c3.io/db-connection-hash: 4b50f8202080883fc5c203d68b766aab9599a359edc4703ab2e3ac41b433e1c8,
          neutron.c5c3.io/ovn-client-hash: 97b849952812dedc657e0e1524e9170d06548c735558528f03b892b22e9be61b, neutron.c5c3.io/transport-url-hash: fd74e47374e37d60999f22b834a42cbcb92f4c7c6f8357fc20240ba13cbb3edf}
        labels: {app.kubernetes.io/component: periodic-workers, app.kubernetes.io/instance: neutron, app.kubernetes.io/managed-by: neutron-operator,
          app.kubernetes.io/name: neutron}
      spec:
        containers:
        - command: [neutron-periodic-workers, --config-file, /etc/neutron/neutron.conf, --config-file, /etc/neutron/ml2_conf.ini]
          env:
          - name: OS_DATABASE__CONNECTION
            valueFrom:
              secretKeyRef: {key: connection, name: neutron-db-connection}
          - name: OS_DEFAULT__TRANSPORT_URL
            valueFrom:
              secretKeyRef: {key: transport_url, name: neutron-transport-url}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command: [/bin/sh, -c, sleep 5]
          name: periodic-workers
          resources:
            limits: {memory: 368Mi}
            requests: {cpu: 70m, memory: 368Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 42424
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          startupProbe:
            exec:
              command: [/bin/sh, -c, kill -0 1]
            failureThreshold: 30
            initialDelaySeconds: 10
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /var/lib/neutron, name: state}
          - {mountPath: /tmp, name: tmp}
        securityContext: {fsGroup: 42424}
        terminationGracePeriodSeconds: 30
        topologySpreadConstraints:
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: periodic-workers, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels: {app.kubernetes.io/component: periodic-workers, app.kubernetes.io/instance: neutron, app.kubernetes.io/name: neutron}
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        volumes:
        - configMap: {name: neutron-config-1158be28}
          name: config
        - name: ovn-tls
          secret: {defaultMode: 256, secretName: neutron-ovn-client}
        - emptyDir: {}
          name: state
        - emptyDir: {}
          name: tmp
