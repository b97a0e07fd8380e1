# The children go to the registered cluster `region-b`. Its namespace holds the Secrets of ../minimal/inputs.yaml.
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata:
  name: region-b
  namespace: openstack
spec:
  targetClusterRef: {name: region-b}
  openStackRelease: "2026.1"
  image: {repository: registry.example/neutron, tag: "2026.1"}
  requireSecretStore: false
  database:
    host: mariadb.openstack.svc
    database: neutron
    secretRef: {name: neutron-db}
  cache:
    backend: dogpile.cache.pymemcache
    servers: [memcached.openstack.svc:11211]
  messaging:
    secretRef: {name: neutron-broker}
  ovn:
    external:
      northbound: ssl:192.0.2.10:6641
      southbound: ssl:192.0.2.20:6642
      clientSecretRef: {name: ovn-client}
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  serviceUser:
    secretRef: {name: neutron-keystone}
  deployment: {replicas: 2}
  workers:
    deployment: {replicas: 1}
