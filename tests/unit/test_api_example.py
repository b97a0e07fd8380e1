import subprocess
import sys

from tests.support import manual
from tests.support.examples import ROOT


def test_the_example_of_the_api_page_runs():
    (program,) = manual.blocks("docs/api.md", "python")
    said = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    first, *_, workers, end = said.splitlines()
    assert "Job neutron-db-sync" in first and "Deployment neutron-periodic-workers" in workers and end == "Ready"
