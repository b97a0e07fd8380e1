"""A rollout's first decision, which reviews every target. The file holds the rollout and then its targets, as JSON."""

import json
import sys
from pathlib import Path

from components.rollouts.machine import decide
from components.rollouts.rollout_status import CLAIMING
from kube.objects import condition, text_at

if __name__ == "__main__":
    rollout, *targets = json.loads(Path(sys.argv[1]).read_bytes())
    status = decide(rollout, targets, [], 0).status
    sys.exit(0 if text_at(condition({"status": status}, "Ready"), "reason") == CLAIMING else status["message"])
