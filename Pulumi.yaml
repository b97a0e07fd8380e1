name: pulumi-neutron
description: OpenStack Neutron (ML2/OVN) on Kubernetes, with no operator
runtime:
  name: python
  options:
    virtualenv: .venv
