"""A finished run's result, in two lines."""

from air.models import MODELS
from air.run import Run

_REFERENCES = {"mean": "guessing the average", "covariates": "the covariates alone"}


def result_lines(run: Run) -> list[str]:
    return [_accuracy(run), _verdict(run)]


def _accuracy(run: Run) -> str:
    model, outcome, reference = run.settings.featured, run.outcome, run.verdict.reference
    own = run.errors(model)
    people = f"{run.cohort['person'].nunique():,} {'synthetic ' * run.settings.is_synthetic}people"
    return (
        f"{MODELS[model].label}, cross-validated in {people}: "
        f"RMSE {outcome.interval(own['rmse'], own['rmse_low'], own['rmse_high'])}, "
        f"against {outcome.number(run.errors(reference)['rmse'])} for {_REFERENCES[reference]}."
    )


def _verdict(run: Run) -> str:
    verdict, label = run.verdict, run.outcome.label
    if verdict.skilled:
        sentence = f"MRI predicted {label} better than {_REFERENCES[verdict.reference]}."
    else:
        rival = "chance" if verdict.by_chance else _REFERENCES[verdict.reference]
        sentence = f"MRI did not clearly predict {label} better than {rival}."
    if verdict.individualized is None:
        return sentence
    return f"{sentence} Individualizing {'helped' if verdict.individualizing_helped else 'did not help'}."
