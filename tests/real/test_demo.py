import pytest

from tests.support.cli import neutronctl

pytestmark = pytest.mark.demo


def test_the_real_demo_builds_a_network_and_upgrades_under_traffic():
    said = neutronctl("demo", "--real").stdout
    for text in ("without a token: 401", "POST /v2.0/routers: 201", "Ready, on 2026.2", "requests, none failed"):
        assert text in said
