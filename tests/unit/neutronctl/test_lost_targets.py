"""`status`, `preview` and `rollout plan` while targets are down, against servers that hold a planner's objects."""

import json
import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import yaml
from click.testing import CliRunner

from components.plan.view import MANAGEMENT
from kube.client import path_of
from kube.kinds import API_VERSION, BY_NAME, SECRET, kind_of
from neutron_base.errors import UserError
from neutronctl import preview, rollout, status
from reconcile_loop.runtime.registration import LABEL
from tests.kube.mock_server import kubeconfig
from tests.planner.bench import neutron, stored
from tests.support import examples

TARGETS = ("east", "north", "west")


class Server(ThreadingHTTPServer):
    """Gets and lists. `admit` is called before each answer."""

    request_queue_size = 100

    def __init__(self, objects):
        super().__init__(("127.0.0.1", 0), Reads)
        self.objects, self.admit = objects, lambda: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path):
        for obj in self.objects:
            if path == path_of(kind_of(obj), obj["metadata"]["namespace"], obj["metadata"]["name"]):
                return obj
        for kind in BY_NAME.values():
            if path in (path_of(kind), path_of(kind, "openstack")):
                return {"metadata": {}, "items": [obj for obj in self.objects if kind_of(obj) == kind]}
        served = [{"name": kind.plural} for kind in BY_NAME.values() if path == path_of(kind).rpartition("/")[0]]
        return {"resources": served} if served else None

    def handle_error(self, *request):
        """The caller has hung up."""


class Reads(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.admit()
        found = self.server.answer(urlsplit(self.path).path)
        self.send_response(200 if found else 404)
        self.end_headers()
        self.wfile.write(json.dumps(found or {"message": "not found"}).encode())

    def log_message(self, *line):
        pass


class Fleet:
    """A settled Neutron on each target, named after it."""

    def __init__(self, folder, opened):
        self.folder, self.opened, self.targets = folder, opened, {}
        self.management = self._serve([])
        for name in TARGETS:
            bench = neutron("minimal", {"name": name}, targetClusterRef={"name": name}).run()
            self.targets[name] = self._serve([obj for key, obj in bench.view.objects.items() if key[0] != MANAGEMENT])
            self.management.objects.append(bench.resource)
            self.register(name, self.targets[name].url)
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig(self.management.url)))

    def _serve(self, objects):
        server = self.opened.enter_context(Server(objects))
        self.opened.callback(server.shutdown)
        return server

    def register(self, name, url):
        secret = examples.secret(name, kubeconfig=json.dumps(kubeconfig(url)))
        metadata = {"namespace": "c5c3-clusters", "labels": {LABEL: "true"}}
        self.management.objects.insert(0, stored(examples.patched(secret, {"metadata": metadata})))

    def silence(self, name):
        over = threading.Event()
        self.opened.callback(over.set)
        self.targets[name].admit = over.wait

    def refuse(self, name):
        port = self.opened.enter_context(socket.socket())
        port.bind(("127.0.0.1", 0))
        self.register(name, f"http://127.0.0.1:{port.getsockname()[1]}")

    def files(self, *objects):
        (self.folder / "files.yaml").write_text(yaml.safe_dump_all(objects))
        return "-f", str(self.folder / "files.yaml")

    def run(self, command, *arguments, patience=2):
        where = ("--kubeconfig", str(self.folder / "kubeconfig"), "-n", "openstack", f"--patience={patience}")
        return CliRunner().invoke(command, [*arguments, *where], catch_exceptions=False)


@pytest.fixture
def fleet(tmp_path):
    with ExitStack() as opened:
        yield Fleet(tmp_path, opened)


def written(*names):
    """With their Secrets, as the clusters have them."""
    placed = (examples.neutron("minimal", {"name": name}, targetClusterRef={"name": name}) for name in names)
    return (*placed, *(each for each in examples.inputs("minimal") if kind_of(each) == SECRET))


ROLLOUT = {
    "apiVersion": API_VERSION,
    "kind": "NeutronRollout",
    "metadata": {"name": "all"},
    "spec": {"selector": {}, "waves": [{"name": "all", "checks": [{"cronJobRef": {"name": "own"}}]}]},
}
COMMANDS = {
    "status": lambda fleet: (status.command, "--json"),
    "a preview of drift": lambda fleet: (preview.command, "--json"),
    "a preview of files": lambda fleet: (preview.command, "--json", *fleet.files(*written(*TARGETS))),
    "a preview that prunes": lambda fleet: (preview.command, "--json", "--prune", *fleet.files(*written("east"))),
    "a rollout's plan": lambda fleet: (rollout.plan, *fleet.files(ROLLOUT)),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_no_target_is_waited_for_before_all_have_been_called(fleet, command):
    called = {name: threading.Event() for name in TARGETS}

    def admit_once_all_are_called(name):
        called[name].set()
        all(each.wait(30) for each in called.values())

    for name, server in fleet.targets.items():
        server.admit = lambda name=name: admit_once_all_are_called(name)
    said = fleet.run(*COMMANDS[command](fleet), patience=10).output
    assert "did not answer" not in said and all(each.is_set() for each in called.values()), said


@pytest.mark.parametrize("command", ["a preview of drift", "a preview of files"])
def test_a_preview_refuses_the_resources_of_lost_targets_and_shows_the_others(fleet, command):
    fleet.silence("east")
    fleet.refuse("west")
    result = fleet.run(*COMMANDS[command](fleet))
    found = {each["name"]: each for each in json.loads(result.stdout)["resources"]}
    assert (result.exit_code, found["north"]["stop"]) == (1, None), result.output
    assert found["east"]["stop"]["messages"] == [f"{fleet.targets['east'].url} did not answer in time"]
    assert found["west"]["stop"]["messages"][0].startswith("cannot reach")


def test_inputs_for_a_lost_target_alone_are_an_error(fleet):
    fleet.refuse("west")
    with pytest.raises(UserError, match="cannot reach"):
        fleet.run(preview.command, "--inputs-on=west", *fleet.files(*written()))


def test_a_rollouts_plan_names_a_lost_target_and_goes_on(fleet):
    fleet.refuse("west")
    result = fleet.run(*COMMANDS["a rollout's plan"](fleet))
    assert result.exit_code == 1 and "checks cannot be read: cannot reach" in result.output and "north" in result.output


def test_status_counts_the_pods_of_the_other_targets(fleet):
    fleet.silence("east")
    fleet.refuse("west")
    found = {each["name"]: each for each in json.loads(fleet.run(status.command, "--json").stdout)["resources"]}
    assert found["north"]["pods"]["ready"]
    assert "did not answer in time" in found["east"]["podsError"] and "cannot reach" in found["west"]["podsError"]


def test_a_file_with_a_garbled_target_is_refused(fleet):
    garbled, *secrets = written("east")
    garbled["spec"]["targetClusterRef"] = "east"
    result = fleet.run(preview.command, "--json", *fleet.files(garbled, *secrets))
    assert json.loads(result.stdout)["resources"][0]["stop"]["type"] == "admission"
