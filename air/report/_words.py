"""Names and numbers as a reader sees them."""

from air.models import MODELS
from air.run import Run

MODEL_NAMES = {name: model.label for name, model in MODELS.items()}
MODEL_NAMES |= {"covariates": "Covariates only", "mean": "Guessing the average"}


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def model_label(run: Run, name: str) -> str:
    """The words for a model or any baseline."""
    if name == "mean" and run.outcome.is_diagnosis:
        return "Base rate"
    return (MODEL_NAMES | {"hippocampus": "Hippocampal volumes", "volumes": "Regional volumes"}).get(
        name, name
    )
