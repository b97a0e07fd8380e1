# Do not apply this to a real cluster. These are stand-ins, for the sandbox and `neutronctl render`, for what the rest
# of CobaltCore provides. There, each `status` is written by that object's own operator.
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: openbao-cluster-store}
spec: {}
status:
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata: {name: mariadb, namespace: openstack}
spec: {}
status:
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: rabbitmq, namespace: openstack}
spec: {}
status:
  defaultUser:
    secretReference: {name: rabbitmq-default-user}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata: {name: ovn, namespace: openstack}
spec: {}
status:
  northbound: {internalDbAddress: "ssl:192.0.2.10:6641"}
  southbound: {internalDbAddress: "ssl:192.0.2.20:6642"}
  clientSecretName: ovn-client
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNChassis
metadata: {name: hypervisors, namespace: openstack}
spec:
  centralRef: {name: ovn}
  nodeSelector: {example.com/hypervisor: "true"}
status: {clientSecretName: ovn-client}
---
apiVersion: v1
kind: Secret
metadata: {name: neutron-db, namespace: openstack}
stringData: {username: neutron, password: example-database-password}
---
apiVersion: v1
kind: Secret
metadata: {name: neutron-keystone, namespace: openstack}
stringData: {password: example-keystone-password}
---
apiVersion: v1
kind: Secret
metadata: {name: rabbitmq-default-user, namespace: openstack}
stringData: {username: neutron, password: example-broker-password, host: rabbitmq.openstack.svc, port: "5672"}
---
apiVersion: v1
kind: Secret
metadata: {name: ovn-client, namespace: openstack}
stringData: {tls.crt: example-ovn-certificate, tls.key: example-ovn-private-key, ca.crt: example-ovn-authority}
---
apiVersion: v1
kind: Secret
metadata: {name: nova-metadata, namespace: openstack}
stringData: {shared_secret: example-metadata-secret}
