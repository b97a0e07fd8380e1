import pytest

from tests.delivery.clusters import Site


@pytest.fixture(scope="package")
def charts():
    """Both charts installed and the target registered, by the manual's commands. No operator runs yet."""
    with Site() as site:
        site.start()
        site.follow("The operator")
        site.management.install_crds()  # so that the garbage collector knows of the chart's at once
        site.follow("Add a cluster")
        yield site


@pytest.fixture(scope="module")
def site(charts):
    """The same, with the operator running in a new pod. The resources that a module leaves are deleted."""
    charts.start_pod()
    try:
        yield charts
        charts.delete_resources()
    finally:
        charts.stop_pod()
