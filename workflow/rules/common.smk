"""The checked config, and the helpers with which every rule calls its step in air/steps."""

import json
import math
import os
import sys

from snakemake.settings.types import DeploymentMethod

from air import __version__
from air.config import HOME, refuse_repeated_keys, resolve, select
from air.errors import InputError
from air.evaluation import coefficients_of, option_keys
from air.preflight import preflight
from air.results import Results

try:
    for path in workflow.configfiles:
        refuse_repeated_keys(path)
    config = resolve(config)
    plan = preflight(config)
except InputError as error:
    sys.exit(f"\nAIR cannot start: {error}\n")

results = Results(config["output"])
ENVIRONMENT = str(HOME / "envs" / "air.yaml")

# In the environment and not in the commands, so that moving the installation reruns nothing.
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
os.environ.update(
    AIR_PYTHON="python" if in_conda else sys.executable,
    AIR_STEP=str(HOME / "workflow" / "scripts" / "step.py"),
)


def settings(*keys, **computed):
    """The param that hands a step these config keys ("air.patch" is a nested one), and reruns it on a change."""
    text = json.dumps(select(config, ("output", *keys)) | computed | {"version": __version__}, sort_keys=True)
    return lambda wildcards: text


def step(name, *wildcards):
    """The command that runs air.steps.<name>, with these wildcards as keyword arguments."""
    arguments = "".join(f" {key}={{wildcards.{key}}}" for key in wildcards)
    return f'"$AIR_PYTHON" "$AIR_STEP" {name} {{params.settings:q}} {{log:q}}{arguments}'


def memory(base_mb, copies=0):
    """Megabytes for a job that holds `copies` of the cohort's slices. A retry gets more."""
    return lambda wildcards, attempt: attempt * math.ceil(base_mb + copies * plan.megabytes)


def minutes(base, per_gigabyte=0):
    """Run time for a job whose work follows the size of the cohort's slices. A retry gets more."""
    return lambda wildcards, attempt: attempt * math.ceil(base + per_gigabyte * plan.megabytes / 1000)


def figures(*names, of=results):
    return [f"{of.figure(name)}.{extension}" for name in names for extension in ("png", "pdf")]


def cohort_keys(*without):
    """The keys under `cohort` that decide the join."""
    ignored = {"orientation", "max_excluded", "include", *without}
    return [f"cohort.{key}" for key in config["cohort"] if key not in ignored]


def recipe_keys(model):
    return ["sample", "adjust", "harmonize", "inner_folds", "seed", *(f"air.{key}" for key in option_keys(model, config))]


def recipe_settings(wildcards):
    return settings(*recipe_keys(wildcards.model))(wildcards)


def fold_fits(model):
    return [results.fit(model, fold) for fold in range(plan.folds)]


def maps_of(model):
    return [*coefficients_of(model), "pattern"]


def figures_of(model):
    return [f"{model}_maps", *([f"{model}_W"] if "W" in coefficients_of(model) else [])]


# Models read the covariates and sites only when they use them, so that listing a covariate refits nothing else.
USES_COLUMNS = config["adjust"] != "none" or config["harmonize"] or config["validation"] == "sites"
STUDY = [results.slices, results.folds, results.outcome, *([results.cohort] if USES_COLUMNS else [])]
PREPROCESSING = ["cohort.space", "cohort.orientation", "normalize"]
SLAB = ["sample"] if config["sample"] == "volume" else ["slices"]
LOOK = ["cohort.layout", "cohort.space", "credit"]


wildcard_constraints:
    model="|".join(config["models"]),
    fold=r"\d+|all",
    batch=r"\d+",
    batches=r"\d+",
    number=r"\d+",
