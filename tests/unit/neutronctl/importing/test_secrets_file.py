"""The cloud's passwords go into one new private file, and nowhere else."""

import resource
from pathlib import Path

import pytest

from tests.support.cli import neutronctl

CONFIG = ("--config", Path(__file__).with_name("neutron.conf"), "--config", Path(__file__).with_name("ml2_conf.ini"))
REQUIRED = ("--release=2026.1", "--image=registry.example/neutron:2026.1")
PLANTED = {
    "[database]\nconnection": "mysql+pymysql://neutron:{}@db/neutron",
    "[DEFAULT]\ntransport_url": "rabbit://neutron:{}@broker/",
    "[keystone_authtoken]\npassword": "{}",
    "[keystone_authtoken]\nmemcache_secret_key": "{}",
    "[nova]\npassword": "{}",
    "[designate]\nurl": "https://dns:{}@designate/",
    "[switch:one]\nenable_secret": "{}",
}


def test_a_planted_password_is_only_in_the_secrets_file(tmp_path):
    words = [f"planted{number}" for number in range(len(PLANTED))]
    lines = (f"{name} = {value.format(word)}\n" for (name, value), word in zip(PLANTED.items(), words, strict=True))
    flags = (*CONFIG, "--config=-", *REQUIRED, "--name=east")
    result = neutronctl("import", *flags, input="".join(lines), cwd=tmp_path, umask=0)

    (file,) = tmp_path.iterdir()
    assert (file.name, file.stat().st_mode & 0o777) == ("east-secrets.yaml", 0o600) and file.name in result.stderr
    assert [word for word in words if word not in file.read_text()] == []
    assert "planted" not in result.stdout + result.stderr and "kind: Secret" not in result.stdout


@pytest.mark.parametrize("is_link", [False, True])
def test_an_existing_secrets_file_is_left_alone(tmp_path, is_link):
    file = tmp_path / "neutron-secrets.yaml"
    file.symlink_to("absent") if is_link else file.write_text("earlier")
    result = neutronctl("import", *CONFIG, *REQUIRED, cwd=tmp_path, check=1)
    assert "neutron-secrets.yaml exists" in result.stderr and result.stdout == ""
    assert list(tmp_path.iterdir()) == [file] and (is_link or file.read_text() == "earlier")


def test_a_write_that_fails_leaves_no_file_and_no_manifest(tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    result = neutronctl("import", *CONFIG, *REQUIRED, cwd=tmp_path, check=1, preexec_fn=small_files)
    assert "cannot write the Secrets to neutron-secrets.yaml" in result.stderr
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize(("given", "missing"), [(REQUIRED[0], "--image"), (REQUIRED[1], "--release")])
def test_neither_the_release_nor_the_image_is_guessed(tmp_path, given, missing):
    assert f"Missing option '{missing}'" in neutronctl("import", *CONFIG, given, cwd=tmp_path, check=1).stderr
