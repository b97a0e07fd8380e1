"""What derives from the models, or from Neutron's packages, is current."""

import json

import jsonschema
import pytest

from crds import releases
from crds.config import catalog
from sandbox.real.virtualenvs import LOCKS
from scripts.generate import ROOT, generated
from tests.admission.resources import agent, neutron, rollout


def test_no_generated_file_is_stale_or_left_over():
    files = generated()
    stale = [name for name, text in files.items() if (ROOT / name).read_text(encoding="utf-8") != text]
    assert not stale, "run: uv run python -m scripts.generate"
    assert not [path for path in (ROOT / "deploy").rglob("*") if path.is_symlink()]
    folders = ("crds/manifests", "deploy/schemas", "deploy/neutron-operator/crds")
    present = {path for folder in folders for path in (ROOT / folder).iterdir()}
    assert present <= {ROOT / name for name in files}


def test_each_release_has_a_catalog_and_a_lock_of_what_its_file_pins():
    assert catalog.releases() == list(releases.known())
    for release in releases.known():
        pinned = {package for package in releases.facts(release).packages if "==" in package}
        assert pinned <= set((LOCKS / f"neutron-{release}.txt").read_text().split())


@pytest.mark.parametrize("build", [neutron, agent, rollout])
def test_the_editor_schema_takes_a_file_as_written_and_marks_a_typo(build):
    schema = json.loads((ROOT / f"deploy/schemas/{build()['kind'].lower()}.json").read_text())
    jsonschema.validate(build(), schema)
    with pytest.raises(jsonschema.ValidationError, match="'sepc' was unexpected"):
        jsonschema.validate(build({"sepc": 1}), schema)
