"""What the check ahead of a migration finds on simulated nodes."""

from components.neutron.database.job_guards import EXIT_CODES


def schema_is(cloud, finding, detail=""):
    """A kubelet's rule: as the real check does, it ends each pod that does not accept the finding."""

    def refuses(pod):
        checks = pod["spec"].get("initContainers", ())
        accepted = [each["value"] for check in checks for each in check.get("env", ()) if each["name"] == "ACCEPTS"]
        return bool(accepted) and finding not in accepted[0].split(",")

    return cloud.sandbox.kubelet.fail_init(cloud.namespace, refuses, message=detail, exit_code=EXIT_CODES[finding])
