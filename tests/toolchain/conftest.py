"""A machine with an empty cache, whose pulumi, go and release server are small stand-ins. Nothing is really built."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stacks.toolchain import build, release
from stacks.toolchain.layout import CLI_VERSION, LANGUAGE_HOST, PROVIDER, RECORD, location

GO = """#!/bin/sh
[ "$1" = version ] && { echo go version go1.26.0 linux/amd64; exit; }
here=$(dirname "$0")
echo "$PWD $*" >> "$here/builds"
while [ -e "$here/hold" ]; do sleep 0.05; done
[ -e "$here/break" ] && { echo "go: downloading example.com/x"; echo "main.go:1: no such module"; exit 1; }
while [ "$1" != -o ]; do shift; done
printf '#!/bin/sh\\necho v%s # built\\n' VERSION > "$2"
chmod +x "$2"
""".replace("VERSION", CLI_VERSION)


def program(version, origin):
    return f"#!/bin/sh\necho v{version} # {origin}\n"


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class Releases(ThreadingHTTPServer):
    """Serves `files` by name. With `fault` it hangs up before an answer, or halfway through an archive."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Download)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.fault = {}, [], None

    def publish(self, without=""):
        for wanted, algorithm in zip(release.releases(), ("sha256", "sha1"), strict=True):
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:gz") as tar:
                for name in ("../stray", *(f"pulumi/{file.name}" for file in wanted.files if file.name != without)):
                    content = program(CLI_VERSION, "downloaded").encode()
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
            digest = hashlib.new(algorithm, packed.getvalue()).hexdigest()
            self.files[wanted.archive] = packed.getvalue()
            self.files[wanted.checksums] = f"{'0' * 64}  other.zip\n{digest}  {wanted.archive}\n".encode()


class Download(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path.rpartition("/")[2])
        if self.server.fault == "no answer":
            return
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:40] if self.server.fault == "cut" and self.path.endswith(".gz") else content)

    def log_message(self, *arguments):
        pass


class Machine:
    def __init__(self, folder, releases):
        self.folder, self.programs, self.home = folder, folder / "bin", folder / "pulumi-home"
        self.cache = folder / "the cache"
        self.toolchain = self.cache / "toolchain" / location().name
        write_program(self.programs / "go", GO)
        for name in ("dirname", "sleep", "chmod"):
            (self.programs / name).symlink_to(f"/usr/bin/{name}")
        language_host = build.language_host()
        (self.cache / "conda").mkdir(parents=True)
        (self.cache / "conda" / language_host.name).symlink_to(language_host)
        self.env = {
            "PATH": str(self.programs),
            "HOME": str(folder),
            "PULUMI_HOME": str(self.home),
            "NEUTRONCTL_CACHE": str(self.cache),
            "NEUTRONCTL_RELEASES": releases.url,
        }

    def give_pulumi(self, version, *, language_host=True):
        for name in ("pulumi", *(file.name for file in LANGUAGE_HOST if language_host)):
            write_program(self.programs / name, program(version, "the user's"))

    def give_provider(self):
        write_program(self.home / PROVIDER, program("0", "the user's"))

    def start(self, *arguments):
        command = [sys.executable, "-m", "neutronctl", *map(os.fspath, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.env, text=True, start_new_session=True, **pipes)

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        assert "Traceback" not in errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def origins(self):
        return json.loads((self.toolchain / RECORD).read_text())["origins"]

    def builds(self):
        log = self.programs / "builds"
        return log.read_text().splitlines() if log.exists() else []

    def leftovers(self):
        return [entry.name for entry in self.toolchain.parent.iterdir() if entry.is_dir() and entry != self.toolchain]


@pytest.fixture
def releases():
    with Releases() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def machine(tmp_path, releases):
    return Machine(tmp_path / "machine", releases)


@pytest.fixture
def other_machine(tmp_path, releases):
    return Machine(tmp_path / "other", releases)
