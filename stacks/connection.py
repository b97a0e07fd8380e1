"""The Kubernetes provider's inputs for one cluster."""

from kube.credentials import Credentials


def provider_inputs(credentials: Credentials, cluster: str) -> dict[str, str]:
    """The same login as our own client's. Under a fixed identifier, new credentials replace nothing."""
    login = {"kubeconfig": credentials.kubeconfig, "context": credentials.context}
    return {
        "clusterIdentifier": f"target/{cluster}" if cluster else "management",
        "enableSecretMutable": "true",
        "kubeClientSettings": '{"timeout":30}',
        **{key: value for key, value in login.items() if value},
    }
