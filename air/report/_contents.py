"""Which figures a run has. Reading this module loads no plotting library."""

from air.config import Settings
from air.models import MODELS


def figure_names(settings: Settings) -> dict[str, list[str]]:
    """The names of the figures, in groups that are drawn by one job each.

    ``interaction`` is not among them, as only the results say whether there is one. It is drawn with ``findings``.
    """
    overview = ["cohort", "flow", "hero_accuracy", "predicted_observed", "ablation", "error_by_score"]
    overview += ["test_accuracy"] * settings.has_test + ["hero_map", "findings"]
    maps = ["coefficients"] * (len(linear_models(settings)) > 1)
    for model in settings.models:
        maps += [f"{model}_maps"] + [f"{model}_W"] * ("W" in MODELS[model].coefficients)
    return {"overview": overview, "maps": maps}


def figure_formats(settings: Settings) -> list[str]:
    """PNG is always among them, as pages embed it."""
    return list(dict.fromkeys(["png", *settings.figures.formats]))


def linear_models(settings: Settings) -> list[str]:
    return [model for model in settings.models if "C" in MODELS[model].coefficients]
