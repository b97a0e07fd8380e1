"""Whatever is wrong with an installed toolchain, the error names the repair."""

import pytest

from neutron_base.errors import UserError
from stacks.toolchain.layout import PROGRAMS, RECORD, Toolchain


def test_the_repair_is_named_for_a_folder_with_braces_in_its_name(tmp_path):
    with pytest.raises(UserError, match="neutronctl setup --force"):
        Toolchain.at(tmp_path / "${HOME}")


@pytest.mark.parametrize("record", ["", "{}", "[]", "null"])
def test_the_repair_is_named_for_a_record_with_no_version(record, tmp_path):
    for program in PROGRAMS:
        (tmp_path / program).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / program).touch(0o755)
    (tmp_path / RECORD).write_text(record)
    with pytest.raises(UserError, match="neutronctl setup --force"):
        Toolchain.at(tmp_path)
