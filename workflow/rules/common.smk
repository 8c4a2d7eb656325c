"""The checked config, and the helpers with which every rule calls its step in air/steps."""

import json
import sys

from air.config import resolve, select
from air.errors import InputError
from air.preflight import preflight
from air.results import Results

try:
    config = resolve(config)
    plan = preflight(config)
except InputError as error:
    sys.exit(f"\nAIR cannot start: {error}\n")

results = Results(config["output"])


def settings(*keys, **computed):
    """The param that hands a step these config keys ("air.patch" is a nested one), and reruns it on a change."""
    text = json.dumps(select(config, keys) | computed, sort_keys=True)
    return lambda wildcards: text


def step(name, *wildcards):
    """The command that runs air.steps.<name>, with these wildcards as keyword arguments."""
    arguments = "".join(f" {key}={{wildcards.{key}}}" for key in wildcards)
    return f"{{sys.executable:q}} -m air.steps {name} {{results.root:q}} {{params.settings:q}} {{log:q}}{arguments}"


def figures(*names):
    return [f"{results.figure(name)}.{extension}" for name in names for extension in ("png", "pdf")]
