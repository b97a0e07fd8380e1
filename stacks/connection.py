"""The Kubernetes provider's inputs for one cluster."""

from kube.credentials import Credentials


def provider_inputs(credentials: Credentials, cluster: str) -> dict[str, str]:
    """The same login as our own client's."""
    login = {"kubeconfig": credentials.kubeconfig, "context": credentials.context}
    return _inputs(cluster, '{"timeout":30}') | {key: value for key, value in login.items() if value}


def proxied_inputs(cluster: str) -> dict[str, str]:
    """For a run through `stacks.api_proxy`, whose kubeconfig changes each time. The API server does the throttling."""
    return _inputs(cluster, '{"timeout":30,"qps":1000,"burst":1000}')


def _inputs(cluster: str, client_settings: str) -> dict[str, str]:
    """Under a fixed identifier, new credentials replace nothing."""
    return {
        "clusterIdentifier": f"target/{cluster}" if cluster else "management",
        "enableSecretMutable": "true",
        "kubeClientSettings": client_settings,
    }
