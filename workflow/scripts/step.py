"""The command behind every rule. It runs one function of air.steps."""

import sys
from pathlib import Path

# A conda environment holds AIR's dependencies but not AIR, which is beside the Snakefile or around it.
home = Path(__file__).resolve().parents[2]
sys.path.append(str(home.parents[1] if home.name == "_bundle" else home))

from air.steps.runner import main  # noqa: E402

sys.exit(main())
