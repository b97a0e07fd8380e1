? urn:pulumi:stack::project::neutron:index:NeutronMetadataAgent$neutron:index:Agent$kubernetes:apps/v1:DaemonSet::openstack/agent-metadata-agent
: apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 4d5bff4609bbbecade42745ae9249993, neutron.c5c3.io/previous-config: agent-config-35598a03,
      neutron.c5c3.io/previous-grace-seconds: '30', neutron.c5c3.io/rendering: '3', pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/component: metadata-agent, app.kubernetes.io/instance: agent, app.kubernetes.io/managed-by: neutronmetadataagent-operator,
      app.kubernetes.io/name: neutronmetadataagent}
    name: agent-metadata-agent
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: NeutronMetadataAgent,
      name: agent, uid: 11111111-2222-3333-4444-555555555555}
  spec:
    minReadySeconds: 10
    selector:
      matchLabels: {app.kubernetes.io/component: metadata-agent, app.kubernetes.io/instance: agent, app.kubernetes.io/name: neutronmetadataagent}
    template:
      metadata:
        annotations: {neutron.c5c3.io/metadata-secret-hash: 1bbbd48dea3c46c7632d0bb1e2be4bb942ba2b675685d0a66de580dcdc9a805a,
          neutron.c5c3.io/ovn-client-hash: cc96f751c0de4baa159a1d099d2b07f97759463a921c38ae3e8b3a7681460876}
        labels: {app.kubernetes.io/component: metadata-agent, app.kubernetes.io/instance: agent, app.kubernetes.io/managed-by: neutronmetadataagent-operator,
          app.kubernetes.io/name: neutronmetadataagent}
      spec:
        containers:
        - command: [python3, -c, "\"\"\"Runs the agent's program, given with its arguments, so that it can share its node's\
              \ namespaces with another agent.\n\nNeutron assumes one agent on a node. If its code has other names than are\
              \ used here, the program runs as it is.\n\"\"\"\n\nimport contextlib\nimport logging\nimport os\nimport runpy\n\
              import shutil\nimport sys\nimport threading\nimport time\nfrom collections.abc import Callable\nfrom importlib\
              \ import import_module\nfrom pathlib import Path\nfrom typing import Any\n\nLAST_ERROR = Path(os.environ.get(\"\
              TMPDIR\", \"/tmp\"), \"last-error\")\nPAUSES = (0.5, 1, None)\nLONGEST_START_SECONDS = 60\n\n\ndef stop_stranded_haproxy(neutron:\
              \ Any, agent: Any, port: Any) -> None:\n    \"\"\"After the other agent has removed a namespace, this one would\
              \ keep its haproxy there, and start no other.\"\"\"\n    with contextlib.suppress(Exception):\n        driver\
              \ = neutron.metadata_driver.MetadataDriver\n        network = neutron.ovn_utils.get_network_name_from_datapath(port.datapath)\n\
              \        namespace, inside = Path(f\"/run/netns/ovnmeta-{network}\"), Path(f\"/proc/{driver.monitors[network].pid}/ns/net\"\
              )\n        if not (namespace.exists() and namespace.samefile(inside)):\n            driver.destroy_monitored_metadata_proxy(agent._process_monitor,\
              \ network, agent.conf, None)\n\n\ndef shared(neutron: Any, provision: Callable[[Any, Any], None]) -> Callable[[Any,\
              \ Any], None]:\n    def provision_datapath(agent: Any, port: Any) -> None:\n        # neutron-ovn-agent gets\
              \ ports before it has read its chassis. It would remove their namespaces as unused.\n        while getattr(agent,\
              \ \"_chassis\", \"\") is None:\n            time.sleep(0.1)\n        # Both agents make a new network's interface\
              \ at the same moment. One fails, and would never try again.\n        for pause in PAUSES:\n            stop_stranded_haproxy(neutron,\
              \ agent, port)\n            try:\n                provision(agent, port)\n                break\n          \
              \  except Exception as error:\n                cause = f\"{type(error).__name__}: {error}\"\n              \
              \  # A conflict is a RuntimeError of Neutron's, an OSError or a NetlinkError.\n                if pause is None\
              \ or isinstance(error, ValueError | LookupError | TypeError | AttributeError):\n                    with contextlib.suppress(OSError):\n\
              \                        LAST_ERROR.write_text(cause)\n                    raise\n                logging.getLogger(neutron.__name__).warning(\"\
              Provisioning again after %s\", cause)\n                time.sleep(pause)\n        stop_stranded_haproxy(neutron,\
              \ agent, port)\n\n    return provision_datapath\n\n\ndef answer_first(neutron: Any) -> None:\n    \"\"\"A haproxy\
              \ takes its share of the requests at once, so none is started before the agent answers them.\"\"\"\n    proxy,\
              \ event = neutron.metadata_server.UnixDomainMetadataProxy, neutron.PortBindingEvent\n    serve, handle, serving\
              \ = proxy.wait, event.run, threading.Event()\n\n    def wait(self: Any) -> None:\n        serving.set()\n  \
              \      serve(self)\n\n    def run(*arguments: Any) -> None:\n        serving.wait(LONGEST_START_SECONDS)\n \
              \       serving.set()\n        handle(*arguments)\n\n    proxy.wait, event.run = wait, run\n\n\nif __name__\
              \ == \"__main__\":\n    del sys.argv[0]\n    if not (program := shutil.which(sys.argv[0])):\n        sys.exit(f\"\
              the image has no {sys.argv[0]} on its PATH\")\n    try:\n        # First, since the program chooses its concurrency\
              \ library before it imports the agent.\n        main = runpy.run_path(program)[\"main\"]\n    except (SyntaxError,\
              \ ValueError, KeyError):  # a wrapper of the image's own\n        os.execv(program, sys.argv)\n    with contextlib.suppress(ImportError,\
              \ AttributeError):\n        module = import_module(\"neutron.agent.ovn.metadata.agent\")\n        module.MetadataAgent.provision_datapath\
              \ = shared(module, module.MetadataAgent.provision_datapath)\n        answer_first(module)\n    sys.exit(main())\n",
            neutron-ovn-metadata-agent, --config-file, /etc/neutron/neutron_ovn_metadata_agent.ini]
          env:
          - name: OS_DEFAULT__METADATA_PROXY_SHARED_SECRET
            valueFrom:
              secretKeyRef: {key: shared_secret, name: nova-metadata}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          lifecycle:
            preStop:
              exec:
                command: [python3, -I, -S, -c, "\"\"\"Has this pod's haproxies stop listening, and waits for their requests.\
                    \ Takes the most seconds to wait.\"\"\"\n\nimport contextlib\nimport os\nimport signal\nimport sys\nimport\
                    \ time\nfrom pathlib import Path\n\n\ndef stop_softly() -> bool:\n    \"\"\"Whether one is left. The agent\
                    \ may have started it since the last look.\"\"\"\n    found = False\n    for file in Path(\"/proc\").glob(\"\
                    [0-9]*/cmdline\"):\n        with contextlib.suppress(OSError):\n            program, _, arguments = file.read_bytes().partition(b\"\
                    \\0\")\n            if program.endswith(b\"haproxy\") and b\"/ovn-metadata-proxy/\" in arguments:\n  \
                    \              os.kill(int(file.parent.name), signal.SIGUSR1)\n                found = True\n    return\
                    \ found\n\n\ndeadline = time.monotonic() + float(sys.argv[1])\nwhile stop_softly() and time.monotonic()\
                    \ < deadline:\n    time.sleep(0.2)\n", '20']
          name: metadata-agent
          readinessProbe:
            exec:
              command: [python3, -I, -S, -c, "\"\"\"Exits with 0 if the agent has a live haproxy for each network that needs\
                  \ one. Takes the agent's config files.\"\"\"\n\nimport contextlib\nimport errno\nimport json\nimport os\n\
                  import socket\nimport subprocess\nimport sys\nimport time\nfrom functools import cache\nfrom pathlib import\
                  \ Path\nfrom string import Template\nfrom typing import Any\n\nDEADLINE = time.monotonic() + 6\n# Each query\
                  \ scans a table of the whole cloud, so a pod that serves every network it knows of asks less often.\nREUSE_SECONDS\
                  \ = 30\nMEMORY = Path(os.environ.get(\"TMPDIR\", \"/tmp\"), \"readiness.json\")\nLAST_ERROR = MEMORY.with_name(\"\
                  last-error\")\noptions = {\n    \"DEFAULT.metadata_proxy_socket\": \"${state_path}/metadata_proxy\",\n \
                  \   \"DEFAULT.external_pids\": \"${state_path}/external/pids\",\n}\n\n\nclass UnknownError(Exception):\n\
                  \    pass\n\n\ndef read_config(path: str) -> None:\n    section = \"\"\n    for line in Path(path).read_bytes().decode().split(\"\
                  \\n\"):\n        if line.startswith(\"[\"):\n            section = line.strip()[1:-1]\n            section\
                  \ = section if section == \"DEFAULT\" else section.lower()\n        elif not line[:1].isspace():\n     \
                  \       key, _, value = (part.strip() for part in line.partition(\"=\"))\n            options[f\"{section}.{key}\"\
                  ] = value[1:-1] if value[:1] + value[-1:] in ('\"\"', \"''\") else value\n\n\n@cache\ndef option(name: str)\
                  \ -> str:\n    value = Template(options.get(name, \"\"))\n    names = {found[\"named\"] or found[\"braced\"\
                  ] for found in value.pattern.finditer(value.template)} - {None}\n    return value.safe_substitute({each:\
                  \ option(f\"DEFAULT.{each}\") for each in names})\n\n\ndef select(database: str, table: str, wheres: list[Any],\
                  \ *columns: str) -> list[Any]:\n    \"\"\"The rows that match any of the `wheres`.\"\"\"\n    command =\
                  \ [\"ovsdb-client\", \"--no-leader-only\", \"transact\", option(\"ovs.ovsdb_connection\")]\n    if database\
                  \ == \"OVN_Southbound\":\n        command[-1] = option(\"ovn.ovn_sb_connection\")\n        files = {\"-p\"\
                  : \"private_key\", \"-c\": \"certificate\", \"-C\": \"ca_cert\"}\n        command[1:1] = [flag + path for\
                  \ flag, name in files.items() if (path := option(f\"ovn.ovn_sb_{name}\"))]\n    rows = []\n    for start\
                  \ in range(0, len(wheres), 500):  # Linux limits the length of an argument\n        selects = [{\"op\":\
                  \ \"select\", \"table\": table, \"where\": w, \"columns\": columns} for w in wheres[start:][:500]]\n   \
                  \     query, left = json.dumps([database, *selects]), DEADLINE - time.monotonic()\n        try:\n      \
                  \      done = subprocess.run([*command, query], capture_output=True, text=True, timeout=left, check=False)\n\
                  \            rows += [row for result in json.loads(done.stdout) for row in result[\"rows\"]]\n        except\
                  \ subprocess.TimeoutExpired:\n            raise UnknownError(f\"{database} does not answer\") from None\n\
                  \        except (ValueError, KeyError, TypeError):\n            raise UnknownError(f\"cannot read {database}:\
                  \ {(done.stderr or done.stdout).strip()[-200:]}\") from None\n    return rows\n\n\ndef addresses(port: Any)\
                  \ -> list[str]:\n    \"\"\"Its MAC, then its IP addresses.\"\"\"\n    entries = [port[\"mac\"]] if isinstance(port[\"\
                  mac\"], str) else port[\"mac\"][1]\n    return entries[0].split() if entries and \":\" in entries[0] else\
                  \ []\n\n\ndef look() -> tuple[list[str], list[str]]:\n    \"\"\"The networks that are served, and those\
                  \ that are missing. The agent skips all others.\"\"\"\n    local = select(\"Open_vSwitch\", \"Open_vSwitch\"\
                  , [[]], \"external_ids\")\n    name = dict(local[0][\"external_ids\"][1] if local else ()).get(\"system-id\"\
                  , \"\")\n    if not (chassis := select(\"OVN_Southbound\", \"Chassis\", [[[\"name\", \"==\", name]]], \"\
                  _uuid\")):\n        raise UnknownError(f\"OVN_Southbound has no chassis {name!r}\")\n    bound = [[\"chassis\"\
                  , \"==\", chassis[0][\"_uuid\"]]]\n    ports = select(\"OVN_Southbound\", \"Port_Binding\", [bound], \"\
                  type\", \"mac\", \"datapath\")\n    used = {p[\"datapath\"][1] for p in ports if p[\"type\"] in (\"\", \"\
                  external\", \"localport\") and addresses(p)[1:]}\n    by_id = [[[\"_uuid\", \"==\", [\"uuid\", each]]] for\
                  \ each in used]\n    networks = {\n        row[\"_uuid\"][1]: dict(row[\"external_ids\"][1]).get(\"name\"\
                  , \"\").removeprefix(\"neutron-\")\n        for row in select(\"OVN_Southbound\", \"Datapath_Binding\",\
                  \ by_id, \"_uuid\", \"external_ids\")\n    }\n    unserved = {datapath for datapath, network in networks.items()\
                  \ if not has_haproxy(network)}\n    owner = [\"map\", [[\"neutron:device_owner\", \"network:distributed\"\
                  ]]]\n    metadata = [[[\"type\", \"==\", \"localport\"], [\"external_ids\", \"includes\", owner]]] if unserved\
                  \ else []\n    ports = select(\"OVN_Southbound\", \"Port_Binding\", metadata, \"mac\", \"datapath\")\n \
                  \   missing = unserved & {port[\"datapath\"][1] for port in ports if addresses(port)}\n    return [networks[each]\
                  \ for each in networks.keys() - unserved], [networks[each] for each in missing]\n\n\ndef has_haproxy(network:\
                  \ str) -> bool:\n    \"\"\"Another pod's haproxy is in another PID namespace, and one that has ended has\
                  \ no command line.\n\n    One whose network namespace was removed lives on, and nothing reaches it.\n  \
                  \  \"\"\"\n    with contextlib.suppress(OSError, ValueError):\n        pid = int(Path(option(\"DEFAULT.external_pids\"\
                  ), f\"{network}.pid.haproxy\").read_text())\n        alive = network.encode() in Path(f\"/proc/{pid}/cmdline\"\
                  ).read_bytes()\n        return alive and Path(f\"/proc/{pid}/ns/net\").samefile(f\"/run/netns/ovnmeta-{network}\"\
                  )\n    return False\n\n\ndef missing_networks() -> list[str]:\n    \"\"\"While OVN cannot be read, the last\
                  \ answer stands, less the networks that the agent has torn down since.\"\"\"\n    try:\n        asked, served,\
                  \ missing = json.loads(MEMORY.read_text())\n    except (OSError, ValueError):\n        asked, served, missing\
                  \ = None, [], []\n    lost = [network for network in served if not has_haproxy(network)]\n    if asked is\
                  \ not None and not (lost or missing) and 0 <= time.time() - asked < REUSE_SECONDS:\n        return []\n\
                  \    try:\n        served, missing = look()\n    except UnknownError:\n        if asked is None:\n     \
                  \       raise\n        folder = Path(option(\"DEFAULT.state_path\"), \"ovn-metadata-proxy\")\n        crashed\
                  \ = [network for network in lost if (folder / f\"{network}.conf\").exists()]\n        return crashed + [network\
                  \ for network in missing if not has_haproxy(network)]\n    with contextlib.suppress(OSError):\n        MEMORY.with_suffix(\"\
                  .new\").write_text(json.dumps([time.time(), served, missing]))\n        MEMORY.with_suffix(\".new\").replace(MEMORY)\n\
                  \    return missing\n\n\ndef is_open(path: str) -> bool:\n    \"\"\"The file outlasts the agent. A socket\
                  \ of the wrong type tells, without a connection for the agent to log.\"\"\"\n    with socket.socket(socket.AF_UNIX,\
                  \ socket.SOCK_DGRAM) as other:\n        return other.connect_ex(path) == errno.EPROTOTYPE\n\n\ndef fault()\
                  \ -> str:\n    if not is_open(path := option(\"DEFAULT.metadata_proxy_socket\")):\n        return f\"the\
                  \ agent has not opened {path}\"\n    try:\n        missing = sorted(missing_networks())\n    except UnknownError\
                  \ as error:\n        return f\"the networks of this chassis are not known yet: {error}\"\n    more = f\"\
                  \ and {len(missing) - 20} more\" if missing[20:] else \"\"\n    cause = f\"; the agent's last error: {LAST_ERROR.read_text()[:200]}\"\
                  \ if LAST_ERROR.exists() else \"\"\n    return f\"no haproxy for the networks {', '.join(missing[:20])}{more}{cause}\"\
                  \ if missing else \"\"\n\n\nfor file in sys.argv[1:]:\n    read_config(file)\nif found := fault():\n   \
                  \ print(found)\n    sys.exit(1)\n", /etc/neutron/neutron_ovn_metadata_agent.ini]
            initialDelaySeconds: 5
            periodSeconds: 5
            timeoutSeconds: 10
          resources:
            limits: {memory: 2Gi}
            requests: {cpu: 230m, memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: true, privileged: true, readOnlyRootFilesystem: true, runAsNonRoot: false,
            runAsUser: 0}
          volumeMounts:
          - {mountPath: /run/openvswitch, name: run-ovs}
          - {mountPath: /run/netns, mountPropagation: Bidirectional, name: run-netns}
          - {mountPath: /etc/neutron, name: config, readOnly: true}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
          - {mountPath: /var/lib/neutron, name: state}
          - {mountPath: /tmp, name: tmp}
        dnsPolicy: ClusterFirstWithHostNet
        hostNetwork: true
        initContainers:
        - command: [/bin/sh, -c, "if [ -z \"${OVN_SB_CONNECTION:-}\" ]; then\n  echo \"OVN_SB_CONNECTION is not set\" >&2\n\
              \  exit 1\nfi\n\nask() {\n  answer=$(ovsdb-client --timeout=5 \"$@\" 2>&1) && return\n  answer=$(printf '%s\\\
              n' \"$answer\" | sed -n 'H;${x;s/\\n/ /g;s/^ *//;p;}')\n  return 1\n}\n\n# The id stays the JSON string that\
              \ the local database gave, so it may hold any character.\ncheck() {\n  if ! ask transact unix:/run/openvswitch/db.sock\
              \ \\\n    '[\"Open_vSwitch\",{\"op\":\"select\",\"table\":\"Open_vSwitch\",\"where\":[],\"columns\":[\"external_ids\"\
              ]}]'; then\n    state=\"cannot read the local Open vSwitch database: $answer\"\n    return 1\n  fi\n  id=$(printf\
              \ '%s\\n' \"$answer\" | LC_ALL=C sed -nE 's/.*\\[\"system-id\", ?\"(([^\"\\\\]|\\\\.)+)\"\\].*/\\1/p')\n  if\
              \ [ -z \"$id\" ]; then\n    state=\"waiting for the chassis to write its system-id into the local Open vSwitch\
              \ database\"\n    return 1\n  fi\n  if ! ask --no-leader-only -p /etc/ovn/tls/tls.key -c /etc/ovn/tls/tls.crt\
              \ -C /etc/ovn/tls/ca.crt \\\n    transact \"$OVN_SB_CONNECTION\" \\\n    '[\"OVN_Southbound\",{\"op\":\"select\"\
              ,\"table\":\"Chassis_Private\",\"where\":[[\"name\",\"==\",\"'\"$id\"'\"]],\"columns\":[\"name\"]}]'\n  then\n\
              \    state=\"cannot read the Southbound database: $answer\"\n    return 1\n  fi\n  state=\"waiting for chassis\
              \ $id to register in the Southbound database\"\n  printf '%s\\n' \"$answer\" | grep -Eq '\"rows\": ?\\[ ?\\\
              {'\n}\n\n# It gives up after a while, because only a container that has ended can put its reason into the pod's\
              \ status.\nsaid=\nwaited=0\nuntil check; do\n  if [ \"$waited\" -ge 60 ]; then\n    printf '%s\\n' \"$state\"\
              \ >&2\n    exit 1\n  fi\n  [ \"$state\" = \"$said\" ] || printf '%s\\n' \"$state\"\n  said=$state\n  sleep 2\n\
              \  waited=$((waited + 2))\ndone\nprintf 'chassis %s is registered in the Southbound database\\n' \"$id\"\n"]
          env:
          - {name: OVN_SB_CONNECTION, value: 'ssl:192.0.2.20:6642'}
          image: ghcr.io/c5c3/neutron:2026.1
          imagePullPolicy: Always
          name: wait-for-chassis
          resources:
            limits: {memory: 2Gi}
            requests: {cpu: 230m, memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add: [DAC_OVERRIDE]
              drop: [ALL]
            readOnlyRootFilesystem: true
            runAsGroup: 0
            runAsNonRoot: false
            runAsUser: 0
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
          - {mountPath: /run/openvswitch, name: run-ovs}
          - {mountPath: /etc/ovn/tls, name: ovn-tls, readOnly: true}
        nodeSelector: {example.com/hypervisor: 'true'}
        securityContext:
          seccompProfile: {type: RuntimeDefault}
        shareProcessNamespace: true
        terminationGracePeriodSeconds: 30
        volumes:
        - hostPath: {path: /run/openvswitch, type: DirectoryOrCreate}
          name: run-ovs
        - hostPath: {path: /run/netns, type: DirectoryOrCreate}
          name: run-netns
        - configMap: {name: agent-config-35598a03}
          name: config
        - name: ovn-tls
          secret: {secretName: ovn-client}
        - emptyDir: {}
          name: state
        - emptyDir: {}
          name: tmp
    updateStrategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
      type: RollingUpdate
? urn:pulumi:stack::project::neutron:index:NeutronMetadataAgent$neutron:index:Config$kubernetes:core/v1:ConfigMap::openstack/agent-config-35598a03
: apiVersion: v1
  data: {neutron_ovn_metadata_agent.ini: '[DEFAULT]

      debug = false

      metadata_workers = 4

      nova_metadata_host = nova-metadata.openstack.svc

      nova_metadata_port = 8775

      state_path = /var/lib/neutron


      [agent]

      root_helper = env


      [oslo_concurrency]

      lock_path = /var/lib/neutron/lock


      [oslo_messaging_notifications]

      driver = noop


      [ovn]

      ovn_sb_ca_cert = /etc/ovn/tls/ca.crt

      ovn_sb_certificate = /etc/ovn/tls/tls.crt

      ovn_sb_connection = ssl:192.0.2.20:6642

      ovn_sb_private_key = /etc/ovn/tls/tls.key


      [ovs]

      ovsdb_connection = unix:/run/openvswitch/db.sock

      '}
  immutable: true
  kind: ConfigMap
  metadata:
    annotations: {neutron.c5c3.io/manifest-hash: 89538add334a5b4b5fc007cfc6e5a6f1, pulumi.com/deletionPropagationPolicy: background,
      pulumi.com/patchFieldManager: cobaltcore-operator, pulumi.com/patchForce: 'true', pulumi.com/skipAwait: 'true'}
    labels: {app.kubernetes.io/name: neutronmetadataagent, cobaltcore.c5c3.io/config-base: agent-config}
    name: agent-config-35598a03
    namespace: openstack
    ownerReferences:
    - {apiVersion: neutron.openstack.c5c3.io/v1alpha1, blockOwnerDeletion: true, controller: true, kind: NeutronMetadataAgent,
      name: agent, uid: 11111111-2222-3333-4444-555555555555}
