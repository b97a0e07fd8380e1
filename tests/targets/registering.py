"""What a user applies to register a target cluster."""

from kube import rbac

LABEL = "sigs.k8s.io/multicluster-runtime-kubeconfig"


def registration(name, kubeconfig, namespaces=None):
    values = {"kubeconfig": kubeconfig} | ({} if namespaces is None else {"namespaces": namespaces})
    metadata = {"name": name, "labels": {LABEL: "true"}}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


def grants(account, namespace, *, privileged):
    """Just the documented grants, for the ServiceAccount of this name in `default`."""
    group = "rbac.authorization.k8s.io"
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": "default"}]
    head = {"apiVersion": f"{group}/v1", "metadata": {"name": account, "namespace": namespace}}
    namespaced = rbac.TARGET_NAMESPACE + (rbac.TARGET_PRIVILEGED if privileged else ())
    documents = []
    for kind, granted in (("Role", namespaced), ("ClusterRole", rbac.TARGET_CLUSTER)):
        reference = {"apiGroup": group, "kind": kind, "name": account}
        documents.append({**head, "kind": kind, "rules": rbac.rules(granted)})
        documents.append({**head, "kind": f"{kind}Binding", "roleRef": reference, "subjects": subjects})
        head = head | {"metadata": {"name": account}}
    return documents
