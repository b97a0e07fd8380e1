"""The way to an API server is the one that Go would take. Nothing here connects."""

import pytest

from kube import credentials
from tests.kube.mock_server import kubeconfig

PROXY = "http://proxy.example:3128"


@pytest.fixture(autouse=True)
def behind_a_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("HTTPS_PROXY", PROXY)


def proxy_to(server, **cluster):
    return credentials.from_document(kubeconfig(server, **cluster)).proxy


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "192.0.2.1", False),
        ("", "127.0.0.1:6443", True),
        ("", "localhost", True),
        ("*", "api.example", True),
        (".svc, 192.0.2.0/24", "192.0.2.1:443", True),
        ("192.0.2.7/25", "192.0.2.1", True),
        ("192.0.2.0/25,,", "192.0.2.200", False),
        ("192.0.2.1", "192.0.2.10", False),
        ("192.0.2.1:6443", "192.0.2.1:6443", True),
        ("192.0.2.1:6443", "192.0.2.1", False),
        ("2.1", "192.0.2.1", False),
        ("2001:db8::/32", "[2001:db8::1]:443", True),
        ("[2001:db8::1]:443", "[2001:db8::1]", True),
        ("Site.Example", "api.site.example", True),
        ("site.example:443", "site.example", True),
        (".site.example", "site.example", False),
        ("*.site.example", "api.site.example", True),
        ("site.example", "offsite.example", False),
    ],
)
@pytest.mark.parametrize("variable", ["NO_PROXY", "no_proxy"])
def test_no_proxy_decides_which_hosts_are_reached_directly(monkeypatch, variable, no_proxy, host, direct):
    monkeypatch.setenv(variable, no_proxy)
    assert proxy_to(f"https://{host}") == (None if direct else PROXY)


def test_a_proxy_needs_no_scheme_and_serves_only_its_own(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    assert (proxy_to("https://api.example"), proxy_to("http://api.example")) == (PROXY, None)


def test_the_proxy_of_a_kubeconfig_wins(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    assert proxy_to("https://127.0.0.1", **{"proxy-url": "http://own.example"}) == "http://own.example"


def test_the_token_of_a_kubeconfig_is_sent():
    login = credentials.from_document(kubeconfig("https://api.example"))
    assert login.authorization() == {"Authorization": "Bearer example"}
