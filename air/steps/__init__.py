"""What the workflow's rules run: read the inputs, call the library, write the outputs.

A step is a function ``step(results, settings, **wildcards)``. `settings` holds only the part of the config
that its rule declares, so a step cannot depend on a setting that Snakemake does not watch.
"""

from typing import Any

Settings = dict[str, Any]
