"""Files that would expand without bound are refused, within 2 GB of address space."""

import resource

import pytest
import yaml

from tests.support.cli import neutronctl


def imported(folder, text, check):
    def two_gigabytes():
        resource.setrlimit(resource.RLIMIT_AS, (2_000_000 * 1024,) * 2)

    flags = ("--config=-", "--release=2026.1", "--image=registry.example/neutron:2026.1")
    return neutronctl("import", *flags, input=text, cwd=folder, check=check, preexec_fn=two_gigabytes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[plugin]\n" + "a = 1\n" * 40_000, "<stdin>:10002: the files set more than 10000 options"),
        (
            f"[plugin]\nbig = {'x' * 200_000}\n" + "".join(f"o{n} = {'$big ' * 100}\n" for n in range(200)),
            "<stdin>:3: the files hold more than 1 MiB of options, with their references filled in",
        ),
        ("[plugin]\na = 1\n" + " more\n" * 1_000_000, "the files hold more than 1 MiB"),
        (f"[{'s' * 100_000}]\n" + "a = 1\n" * 9000, "<stdin>:2: the option or its section has a name of over 1024"),
    ],
    ids=["lines", "references", "continuations", "name"],
)
def test_past_a_limit_the_files_are_refused(tmp_path, text, words):
    result = imported(tmp_path, text, check=1)
    assert words in result.stderr and (result.stdout, list(tmp_path.iterdir())) == ("", [])


def test_at_the_limit_every_line_of_a_repeated_option_is_carried(tmp_path):
    result = imported(tmp_path, "[plugin]\n# a comment\n" + "".join(f"a = v{n}\n" for n in range(10_000)), check=0)
    assert yaml.safe_load(result.stdout)["spec"]["extraConfig"]["plugin"]["a"] == [f"v{n}" for n in range(10_000)]
