# A check for a rollout's wave: it creates and deletes a network, a subnet and a port.
#
# Its Job runs in the target's namespace, on the target's cluster. Put a Secret `network-check` there, with the login of
# a project's member: OS_AUTH_URL, OS_USERNAME, OS_PASSWORD and OS_PROJECT_NAME. OS_USER_DOMAIN_NAME and
# OS_PROJECT_DOMAIN_NAME are `Default` if unset. With a network policy, the API must admit this pod.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: network-check
  namespace: openstack
spec:
  # Only a template: it never runs by the clock.
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 42424
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: check
              # Any image with Python and keystoneauth1 will do.
              image: registry.example/neutron:2026.1
              envFrom:
                - secretRef: {name: network-check}
              resources:
                requests: {cpu: 10m, memory: 64Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              terminationMessagePolicy: FallbackToLogsOnError
              command:
                - python3
                - -uc
                - |
                  import contextlib, os, sys
                  from keystoneauth1 import exceptions, identity, session

                  env = os.environ
                  if env["TARGET_KIND"] != "Neutron":
                      print("An agent has no API to check")
                      sys.exit(0)
                  login = identity.Password(
                      auth_url=env["OS_AUTH_URL"],
                      username=env["OS_USERNAME"],
                      password=env["OS_PASSWORD"],
                      project_name=env["OS_PROJECT_NAME"],
                      user_domain_name=env.get("OS_USER_DOMAIN_NAME", "Default"),
                      project_domain_name=env.get("OS_PROJECT_DOMAIN_NAME", "Default"),
                  )
                  api = session.Session(login, verify=env.get("OS_CACERT", True), timeout=float(env.get("OS_TIMEOUT", 60)))
                  base = env["TARGET_ENDPOINT"].rstrip("/") + "/v2.0"

                  @contextlib.contextmanager
                  def created(kind, **fields):
                      print("Creating a", kind)
                      made = api.post(f"{base}/{kind}s", json={kind: {"name": "rollout-check", **fields}}).json()[kind]
                      try:
                          yield made["id"]
                      finally:
                          api.delete(f"{base}/{kind}s/{made['id']}")
                          print("Deleted the", kind)

                  try:
                      with created("network") as network:
                          with created("subnet", network_id=network, ip_version=4, cidr="192.0.2.0/24"):
                              with created("port", network_id=network):
                                  pass
                  except exceptions.ClientException as error:
                      sys.exit(f"Failed: {error}")
