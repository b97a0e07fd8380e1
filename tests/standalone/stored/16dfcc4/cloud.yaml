apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata:
  name: neutron
  namespace: stored-stack
spec:
  cache:
    backend: dogpile.cache.pymemcache
    clusterRef:
      name: memcached
  database:
    clusterRef:
      name: mariadb
    database: neutron
    secretRef:
      name: neutron-db
  deployment:
    replicas: 2
  image:
    repository: ghcr.io/c5c3/neutron
    tag: '2026.1'
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  messaging:
    clusterRef:
      name: rabbitmq
  openStackRelease: '2026.1'
  ovn:
    centralRef:
      name: ovn
  serviceUser:
    secretRef:
      name: neutron-keystone
  workers:
    deployment:
      replicas: 1
---
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata:
  name: agent
  namespace: stored-stack
spec:
  chassisRef:
    name: hypervisors
  image:
    repository: ghcr.io/c5c3/neutron
    tag: '2026.1'
  novaMetadata:
    host: nova-metadata.openstack.svc
    sharedSecretRef:
      name: nova-metadata
  openStackRelease: '2026.1'
