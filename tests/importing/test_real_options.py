"""Each option that the pods would read differently is kept or listed, by Neutron's own options and oslo.config.

`IMPORT_CLOUDS` sets the number of generated clouds, and `IMPORT_SEED` the first one's seed.
"""

import contextlib
import functools
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from components.inputs import ini
from components.plan.child import pod_spec
from crds.config import catalog
from kube.kinds import CONFIG_MAP, DAEMON_SET, DEPLOYMENT, SECRET
from neutronctl.importing import command, database, layout, logins, options
from sandbox.real.pods import inputs
from sandbox.real.virtualenvs import RELEASES, virtualenv
from tests.importing import clouds
from tests.planner.bench import Bench

pytestmark = pytest.mark.real
FIRST, COUNT = int(os.environ.get("IMPORT_SEED", 0)), int(os.environ.get("IMPORT_CLOUDS", 24))
LINE = re.compile(r"^(supply|dropped|changed): (?:\S+ )?\[(\w+)\] ([\w-]+):", re.M)
# A line excuses a difference, so there may be none for these, which a pod reads as any server does.
KEPT_WHOLE = {"quotas", "cors", "profiler", "healthcheck", "ml2_type_vlan", "service_providers", "bgpvpn_site"}
NOTIFICATIONS = [f"DEFAULT notify_nova_on_port_{what}_changes" for what in ("status", "data")]


@pytest.fixture(scope="module")
def read():
    def ask(release, arguments=(), files=(), folders=(), variables=None):
        process = {"arguments": arguments, "files": files, "folders": folders, "variables": variables or {}}
        print(json.dumps(process, default=str), file=reader(release).stdin, flush=True)
        return json.loads(reader(release).stdout.readline())

    @functools.cache
    def reader(release):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        program = ("-I", "-Wignore", Path(__file__).with_name("real_reader.py"))
        python = virtualenv(f"neutron-{release}") / "bin/python"
        return stack.enter_context(subprocess.Popen([python, *program], **pipes))

    with contextlib.ExitStack() as stack:
        yield ask


def before(cloud, read):
    """The API runs under uWSGI with no arguments, unless it needs one for a folder."""
    folders = [cloud.paths[0].with_name("neutron.conf.d")]
    if not cloud.agent and not any(map(Path.is_dir, cloud.paths)):
        return read(cloud.release, files=cloud.paths, folders=folders)
    flags = [f"--config-{'dir' if path.is_dir() else 'file'}={path}" for path in cloud.paths]
    return read(cloud.release, flags, folders=folders)


def imported(cloud, folder):
    """The report, and the cluster once its Secrets and those that the report asks for are applied."""
    flags = [f"--release={cloud.release}", "--image=registry.example/neutron:any", "--namespace=openstack"]
    flags += [*(f"--config={path}" for path in cloud.paths), *["--agent"] * cloud.agent]
    with contextlib.chdir(folder):
        result = CliRunner().invoke(command, flags, catch_exceptions=False)
    secrets = [each for path in folder.glob("*-secrets.yaml") for each in yaml.safe_load_all(path.read_bytes())]
    for name, keys in re.findall(r"create the Secret (\S+) with (.*)", result.stderr):
        content = dict.fromkeys(keys.split(", "), "rabbit://supplied/")
        secrets.append({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": content})
    bench = Bench(yaml.safe_load(result.stdout), secrets).run()
    assert bench.ready, bench.says("Ready")
    public = [obj for key, obj in bench.view.objects.items() if key[1] != SECRET]
    assert not re.findall("PW[0-9a-f]{10}", result.stdout + result.stderr + str(public))
    assert not [password for password in cloud.unused_passwords if password in str(secrets)]
    return result.stderr, bench


def after(cloud, bench, folder, read):
    """What each workload's process reads, from its own mounts, arguments and variables."""
    objects = bench.view.objects.items()
    sources = {(key[1], key[3]): inputs.content_of(obj) for key, obj in objects if key[1] in (SECRET, CONFIG_MAP)}
    for name, pod in ((key[3], pod_spec(obj)) for key, obj in objects if key[1] in (DEPLOYMENT, DAEMON_SET)):
        root, (container,) = folder / name, pod["containers"]
        volumes, variables = {each["name"]: each for each in pod["volumes"]}, inputs.environment(container, sources)
        for mount in container["volumeMounts"]:
            inputs.write_files(Path(f"{root}{mount['mountPath']}"), volumes[mount["name"]], sources, {"runAsUser": 0})
        words = container["command"]
        flags = [f"{flag}={root}{path}" for flag, path in itertools.pairwise(words) if flag.startswith("--config-")]
        listed = filter(None, variables.get("OS_NEUTRON_CONFIG_FILES", "").split(";"))
        files = [f"{root}{Path(variables['OS_NEUTRON_CONFIG_DIR'], each)}" for each in listed]
        yield name, read(cloud.release, flags, files, variables=variables)


def broken_promises(seed, folder, read, releases=RELEASES):
    cloud = clouds.write(seed, folder / "etc", releases)
    report, bench = imported(cloud, folder)
    known, old = catalog.load(catalog.parse(cloud.release)), before(cloud, read)
    lines = [(label, catalog.section_as_read(section), key) for label, section, key in LINE.findall(report)]
    named = [(label, " ".join((catalog.find(known, *name) or name)[:2])) for label, *name in lines]
    listed, supplied = {name for _, name in named}, {name for label, name in named if label == "supply"}
    if not cloud.agent:
        yield from (f"{name} is not kept" for name in listed - supplied if name.split()[0] in KEPT_WHOLE)
    pods = dict(after(cloud, bench, folder, read))
    assert len(pods) >= (1 if cloud.agent else 3)
    for pod, new in pods.items():
        for part in ("options",) if cloud.agent else ("options", "logins", "database"):
            for name in sorted(old[part].keys() | new[part].keys()):
                was, now = old[part].get(name), new[part].get(name)
                if was == now or (
                    name.startswith("keystone_authtoken ") and pod not in ("neutron", "agent-metadata-agent")
                ):
                    continue
                # No line but `supply` excuses another database or login, or notifications that stop.
                vital = part != "options" or (name in NOTIFICATIONS and old["logins"]["nova auth_type"])
                excuses = supplied if vital and (was or now) and not cloud.agent else listed
                if ("database connection" if part == "database" else name) not in excuses:
                    yield f"{pod} reads {part} {name} as {now!r}, and the cloud as {was!r}"


@pytest.mark.timeout(900 + 2 * COUNT)
def test_import_lists_every_option_that_real_neutron_reads_differently(read, tmp_path):
    found = {seed: list(broken_promises(seed, tmp_path / str(seed), read))[:2] for seed in range(FIRST, FIRST + COUNT)}
    broken = [f"seed {seed}: {text}" for seed, texts in found.items() for text in texts]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("target", "name", "fault", "words"),
    [
        (options, "_keep_defaults", lambda *_: None, "DEFAULT dns_domain"),
        (options, "_operators_value", lambda *_: None, "DEFAULT use_stderr"),
        (options, "_list_moved_defaults", lambda *_: None, "DEFAULT external_pids"),
        (options, "_why_dropped", lambda *_: "planted", "is not kept"),
        (ini, "quoted", str.strip, "reads options"),
        (logins, "follow_auth_sections", lambda *_: None, "reads logins"),
        (database, "_tls", lambda *_: {}, "database tls as False"),
        (layout, "_DEFAULT_FOLDER", "elsewhere", "reads options"),
    ],
)
def test_the_comparison_with_real_neutron_finds_a_planted_fault(
    read, tmp_path, monkeypatch, target, name, fault, words
):
    monkeypatch.setattr(target, name, fault)
    assert any(words in each for seed in range(24) for each in broken_promises(seed, tmp_path / str(seed), read))
