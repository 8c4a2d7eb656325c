"""Names and lists as a reader sees them."""

from air.models import MODELS
from air.run import Run

_BASELINES = {
    "mean": "Guessing the average",
    "covariates": "Covariates only",
    "hippocampus": "Hippocampal volumes",
    "volumes": "Regional volumes",
}


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    """Unlike ``str.capitalize``, this leaves MMSE as it is."""
    return text[:1].upper() + text[1:]


def model_label(run: Run, name: str) -> str:
    """The words for a model or any baseline."""
    if name == "mean" and run.outcome.is_diagnosis:
        return "Base rate"
    return MODELS[name].label if name in MODELS else _BASELINES.get(name, capitalised(name))
