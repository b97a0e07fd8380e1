"""The verdict that kstatus, and so Flux, gives a custom resource."""


def verdict(resource):
    if resource["metadata"].get("deletionTimestamp"):
        return "Terminating"
    status = resource.get("status") or {}
    if status.get("observedGeneration", resource["metadata"]["generation"]) != resource["metadata"]["generation"]:
        return "InProgress"
    said = {entry["type"]: entry["status"] for entry in status.get("conditions", ())}
    for type_ in said:
        if type_ in ("Reconciling", "Stalled") and said[type_] == "True":
            return "Failed" if type_ == "Stalled" else "InProgress"
    return "Current" if said.get("Ready", "True") == "True" else "InProgress"
