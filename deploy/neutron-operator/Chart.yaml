apiVersion: v2
name: neutron-operator
description: Runs OpenStack Neutron (ML2/OVN) on Kubernetes, with Pulumi as the engine
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.29.0-0"
keywords: [openstack, neutron, ovn, pulumi]
