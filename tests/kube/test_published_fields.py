"""Which fields a custom kind has, from a real API server."""

from components.plan.view import MANAGEMENT
from kube.kinds import HTTP_ROUTE, Kind
from sandbox.waiting import until
from stacks.live_view import LiveView


def test_a_field_is_found_through_lists_and_only_where_the_crd_names_it(sandbox):
    def has(kind, *path):
        return LiveView({MANAGEMENT: sandbox.client}).has_field(MANAGEMENT, kind, path)

    until(lambda: has(HTTP_ROUTE, "spec", "rules", "backendRefs", "weight"), "the schema to be published")
    assert not has(HTTP_ROUTE, "spec", "rules", "timeouts")
    assert not has(Kind("absent.example/v1", "Absent", "absents"), "spec")
