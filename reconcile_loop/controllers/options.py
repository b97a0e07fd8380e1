"""What the operator process is told at its start."""

from dataclasses import dataclass
from pathlib import Path

from reconcile_loop.runtime.servers import ListenAddress


@dataclass(frozen=True)
class Options:
    """Each field is the flag of the same name."""

    metrics_bind_address: ListenAddress | None
    health_probe_bind_address: ListenAddress | None
    webhook_bind_address: ListenAddress | None
    webhook_cert_dir: Path
    enable_webhooks: bool
    enable_controllers: bool
    leader_elect: bool
    leader_elect_lease_duration: float
    sync_period: float
    namespace: str
    clusters_namespace: str
    shard_selector: str
    max_concurrent_reconciles: int
    default_image_pull_policy: str
    state_dir: Path | None
    backend_url: str
    secrets_provider: str
    run_timeout: float
    refresh_interval: float
