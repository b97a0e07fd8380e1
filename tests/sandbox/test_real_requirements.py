import pytest

from sandbox.errors import SandboxError
from sandbox.real.requirements import check_machine


def test_missing_system_packages_are_named_with_the_command_that_installs_them(tmp_path):
    listing = tmp_path / "packages.txt"
    listing.write_text(
        f"# a comment\npresent  # sh {listing}\nno-program  # sh no-such-program\n\nno-file  # {tmp_path}/absent\n"
    )
    with pytest.raises(SandboxError, match=r"apt-get install --no-install-recommends no-program no-file$"):
        check_machine(listing)
