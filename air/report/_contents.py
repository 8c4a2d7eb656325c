"""Which sections and figures a run has. Reading this module loads no plotting library."""

from air.config import Settings
from air.models import MODELS

SECTIONS = ("who", "accuracy", "where", "person", "trust")  # templates, in the page's order


def figure_names(settings: Settings) -> dict[str, list[str]]:
    """The names of the figures, in groups that are drawn by one job each."""
    overview = ["cohort", "predicted_observed", "ablation", "error_by_score", "findings"]
    groups = {"overview": overview + ["coefficients"] * (len(linear_models(settings)) > 1)}
    for model in settings.models:
        groups[model] = [f"{model}_maps"] + [f"{model}_W"] * ("W" in MODELS[model].coefficients)
    return groups


def linear_models(settings: Settings) -> list[str]:
    return [model for model in settings.models if "C" in MODELS[model].coefficients]
