"""`neutronctl demo --real`: real Neutron from one resource, and an upgrade under traffic."""

import signal
from functools import partial

import yaml

from kube.kinds import Json
from neutron_base.errors import UserError
from neutronctl.demo.output import Printer
from sandbox.operator import Operator
from sandbox.real.cloud import Cloud, release_fields
from sandbox.real.cluster import RealSandbox
from sandbox.real.requirements import check_machine
from sandbox.real.traffic import Traffic
from sandbox.real.virtualenvs import RELEASES
from stacks.toolchain import ensure


class _CloudPrinter(Printer):
    """Also prints each change of the Neutron's pods and conditions."""

    def __init__(self) -> None:
        super().__init__()
        self._events = 0
        self._reasons: dict[str, str] = {}

    def follow(self, cloud: Cloud[RealSandbox], release: str) -> None:
        cloud.observer.wait(partial(self._has_reached, cloud, release), f"Neutron {release} to be ready")
        self.line(f"Ready, on {release}", "green")

    def _has_reached(self, cloud: Cloud[RealSandbox], release: str) -> bool:
        events = cloud.sandbox.kubelet.history(cloud.namespace)
        for event in events[self._events :]:
            if event.action != "terminating":
                self.line(f"pod of {event.owner} ({event.image.rpartition(':')[2]}) {event.action}", "dim")
        self._events = len(events)
        conditions = cloud.observer.conditions()
        for name in ("DatabaseReady", "DeploymentReady", "WorkersReady", "NeutronAPIReady"):
            if (entry := conditions.get(name)) and self._reasons.get(name) != entry["reason"]:
                self._reasons[name] = entry["reason"]
                self.line(f"{name}: {entry['reason']}", "green" if entry["status"] == "True" else "yellow")
        if any(event.action == "failed" for event in events):
            raise UserError(f"a Job failed:\n{cloud.observer.describe()}")
        installed = cloud.observer.resource().get("status", {}).get("installedRelease")
        return installed == release and cloud.observer.settled()


def run(keep: bool) -> None:
    old, new = RELEASES[-2:]
    printer = _CloudPrinter()
    check_machine()
    printer.heading("A control plane, MariaDB, OVN and Keystone, in a private network")
    ensure(printer.line)
    with RealSandbox("demo", releases=(old, new), progress=printer.line) as sandbox, Operator(sandbox):
        cloud = Cloud(sandbox, "cloud")
        cloud.prepare(database_password="demo", service_password="demo", broker_password="demo")

        printer.heading(f"One Neutron resource, at {old}")
        cloud.apply(cloud.neutron(old))
        printer.follow(cloud, old)
        cloud.join_keystone()

        printer.heading("A tenant's network, through the API and in OVN")
        network_id = _build_network(cloud, printer)
        before = cloud.ovn.nbctl("show")
        printer.plain(before.rstrip())

        printer.heading(f"The upgrade to {new}, while a client keeps calling")
        with Traffic(cloud, network_id) as traffic:
            cloud.edit(**release_fields(new))
            printer.follow(cloud, new)
        if traffic.failures:
            raise UserError(f"{len(traffic.failures)} of {traffic.requests} requests failed: {traffic.failures[0]}")
        printer.line(f"{traffic.requests} requests, none failed", "green")
        if sorted(cloud.ovn.nbctl("show").splitlines()) != sorted(before.splitlines()):
            raise UserError(f"the upgrade changed OVN's northbound database:\n{cloud.ovn.nbctl('show')}")
        printer.line("The switch, its ports and the router are as they were", "green")
        if keep:
            _keep_running(cloud, printer)


def _build_network(cloud: Cloud[RealSandbox], printer: _CloudPrinter) -> str:
    printer.line(f"GET /v2.0/networks without a token: {cloud.call('GET', 'networks', token='').status}")
    token = cloud.token()

    def create(noun: str, **fields: object) -> str:
        answer = cloud.call("POST", f"{noun}s", {noun: {"name": "demo", **fields}}, token=token)
        printer.line(f"POST /v2.0/{noun}s: {answer.status}")
        return str(answer.json()[noun]["id"])

    network = create("network")
    interface: Json = {"subnet_id": create("subnet", network_id=network, ip_version=4, cidr="10.0.0.0/24")}
    create("port", network_id=network)
    cloud.call("PUT", f"routers/{create('router')}/add_router_interface", interface, token=token).checked()
    return network


def _keep_running(cloud: Cloud[RealSandbox], printer: _CloudPrinter) -> None:
    clouds = cloud.sandbox.processes.folder / "clouds.yaml"
    clouds.write_text(yaml.safe_dump({"clouds": {"demo": cloud.client_settings()}}))
    printer.heading("It stays up until Ctrl-C. In another shell:")
    printer.plain(f"export KUBECONFIG={cloud.sandbox.kubeconfig} OS_CLIENT_CONFIG_FILE={clouds} OS_CLOUD=demo")
    printer.plain(f"{cloud.sandbox.kubectl_path} get neutrons,pods -n {cloud.namespace}")
    printer.plain("uvx --from python-openstackclient openstack network list")
    signal.pause()
