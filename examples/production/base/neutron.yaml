apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata:
  name: neutron
spec:
  openStackRelease: "2026.1"
  image: {repository: registry.example/neutron, tag: "2026.1"}
  requireSecretStore: false
  approvals: [Expand, Contract, DBSync]
  database:
    host: mariadb.openstack.svc
    database: neutron
    secretRef: {name: neutron-db}
    tls:
      mode: verify-full
      caBundleSecretRef: {name: internal-ca}
  cache:
    backend: dogpile.cache.pymemcache
    servers: [memcached-0.memcached.openstack.svc:11211, memcached-1.memcached.openstack.svc:11211]
  messaging:
    secretRef: {name: neutron-broker}
    tls:
      caBundleSecretRef: {name: internal-ca}
  ovn:
    external:
      northbound: ssl:192.0.2.10:6641
      southbound: ssl:192.0.2.10:6642
      clientSecretRef: {name: ovn-client}
  keystoneEndpoint: https://keystone.openstack.svc:5000/v3
  keystonePublicEndpoint: https://identity.cloud.example.com/v3
  serviceUser:
    secretRef: {name: neutron-keystone}
  nova:
    serviceUser:
      secretRef: {name: neutron-nova}
  deployment: {replicas: 3}
  workers:
    deployment: {replicas: 2}
  ovnDBSync: {schedule: "30 3 * * *", syncMode: log}
  checkSchedule: "*/5 * * * *"
  backup:
    claimName: neutron-backups
    image: {repository: docker.io/library/mariadb, tag: "11.4"}
    keep: 14
    schedule: "0 2 * * *"
  gateway:
    hostname: network.cloud.example.com
    parentRef: {name: public, namespace: gateways, sectionName: https}
  logging: {format: json}
  podLabels: {example.com/team: networking}
  extraMounts:
    - {mountPath: /etc/internal-ca, secretRef: {name: internal-ca}}
  extraConfig:
    DEFAULT:
      service_plugins: ovn-router,qos,trunk
      dns_domain: cloud.example.com.
      external_dns_driver: designate
      global_physnet_mtu: 9000
    keystone_authtoken:
      cafile: /etc/internal-ca/ca.crt
    nova:
      cafile: /etc/internal-ca/ca.crt
    designate:
      url: https://designate.openstack.svc:9001/v2
      auth_type: password
      auth_url: https://keystone.openstack.svc:5000/v3
      username: neutron-dns
      project_name: service
      user_domain_name: Default
      project_domain_name: Default
      cafile: /etc/internal-ca/ca.crt
      allow_reverse_dns_lookup: true
    oslo_messaging_notifications:
      driver: [messagingv2, log]
    quotas:
      quota_port: 1000
    ml2:
      type_drivers: geneve,flat,vlan
      extension_drivers: port_security,qos,dns_domain_ports,tag_ports_during_bulk_creation
      path_mtu: 9000
    ovn:
      dns_servers: 192.0.2.53,192.0.2.54,2001:db8::53  # for subnets that name none, of either family
      enable_distributed_floating_ip: true
  extraConfigFrom:
    - section: designate
      option: password
      secretKeyRef: {name: neutron-dns, key: password}
