apiVersion: v2
name: target-cluster-access
description: Lets a neutron-operator on another cluster work in chosen namespaces of this one
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.29.0-0"
keywords: [openstack, neutron, multi-cluster]
