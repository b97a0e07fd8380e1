# Beside the rest of CobaltCore: a schema on a managed MariaDB, a RabbitmqCluster and an OVNCentral.
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata:
  name: neutron
  namespace: openstack
spec:
  openStackRelease: "2026.1"
  image: {repository: registry.example/neutron, tag: "2026.1"}
  database:
    clusterRef: {name: mariadb}
    database: neutron
    secretRef: {name: neutron-db}
  cache:
    backend: dogpile.cache.pymemcache
    clusterRef: {name: memcached}
  messaging:
    clusterRef: {name: rabbitmq}
  ovn:
    centralRef: {name: ovn}
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  serviceUser:
    secretRef: {name: neutron-keystone}
  deployment: {replicas: 2}
  workers:
    deployment: {replicas: 1}
