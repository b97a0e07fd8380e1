"""The metrics of the runtime. Dashboards written for controller-runtime know these names."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_PASS_BUCKETS = (
    *(0.005, 0.01, 0.025),
    *(n / 100 for n in range(5, 51, 5)),
    *(0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60),
)

PASS_SECONDS = Histogram(
    "controller_runtime_reconcile_time_seconds", "Length of a whole pass.", ["controller"], buckets=_PASS_BUCKETS
)
PASSES = Counter("controller_runtime_reconcile_total", "Passes by how they ended.", ["controller", "result"])
QUEUE_DEPTH = Gauge("workqueue_depth", "Resources with a pass under way or waiting for a Pulumi worker.", ["name"])
API_CALLS = Counter("rest_client_requests_total", "The process's own calls to API servers.", ["method", "code"])
CLUSTER_REACHABLE = Gauge("neutron_operator_cluster_reachable", "1 while a target cluster answers.", ["cluster"])
LEADER = Gauge("leader_election_master_status", "1 while this process holds the Lease.", ["name"])
ENGINE_RUNS = Counter("neutron_operator_engine_runs_total", "Starts of the Pulumi CLI.", ["operation", "result"])
ENGINE_SECONDS = Histogram(
    "neutron_operator_engine_run_duration_seconds",
    "Length of a start of the Pulumi CLI.",
    ["operation"],
    buckets=(0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30, 60, 120),
)


def count_call(method: str, code: str) -> None:
    API_CALLS.labels(method, code).inc()


def count_operation(operation: str, succeeded: bool, seconds: float) -> None:
    ENGINE_RUNS.labels(operation, "succeeded" if succeeded else "failed").inc()
    ENGINE_SECONDS.labels(operation).observe(seconds)
