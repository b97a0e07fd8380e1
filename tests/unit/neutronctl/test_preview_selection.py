"""Which faults of a file stop a preview before the spec is merged with the live one."""

import pytest

from neutron_base.errors import UserError
from neutronctl.preview import selection

HEAD = "apiVersion: neutron.openstack.c5c3.io/v1alpha1\nkind: Neutron\nmetadata: {name: neutron}\nspec:\n"


def read(tmp_path, spec):
    (path := tmp_path / "neutron.yaml").write_text(HEAD + spec)
    return selection.read([str(path)], recursive=False)


def test_a_repeated_key_stops_the_reading_of_the_files(tmp_path):
    with pytest.raises(UserError, match=r"spec\.region: .*duplicate key"):
        read(tmp_path, "  region: a\n  region: b\n")


def test_a_faulty_value_does_not_stop_the_reading_whatever_it_says(tmp_path):
    (document,) = read(tmp_path, "  openStackRelease: duplicate key\n")
    assert document.ours
