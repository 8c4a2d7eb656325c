"""The answers with which the report opens. Each is worded by the numbers, never by hope."""

from air.evaluation import Difference
from air.report._words import MODEL_NAMES, listed
from air.run import Run

_REGIONS_NAMED = 4


def summary(run: Run) -> dict[str, str]:
    return {
        "who": _who(run),
        "accuracy": " ".join(filter(None, [_accuracy(run), _covariates(run), _chance(run)])),
        "individualizing": _individualizing(run),
        "where": _where(run),
        "trust": _trust(run),
    }


def _who(run: Run) -> str:
    people, scans, scores = run.cohort["person"].nunique(), len(run.cohort), run.cohort["outcome"]
    who = "synthetic people" if run.settings.is_synthetic else "people"
    return (
        f"{people:,} {who}{f' with {scans:,} scans' if scans > people else ''} "
        f"were studied. Their {run.outcome.label} ran from {scores.min():.4g} to {scores.max():.4g}, with a mean of "
        f"{run.outcome.number(scores.mean())}."
    )


def _accuracy(run: Run) -> str:
    number, own, mean = run.outcome.number, run.errors(run.settings.featured), run.errors("mean")
    gain, source = (
        run.difference(run.settings.featured, "mean"),
        "MRI with the covariates" if run.settings.adjusted else "MRI",
    )
    verdict = "predicted" if gain.better and not run.verdict.by_chance else "did not clearly predict"
    return (
        f"{source} {verdict} {run.outcome.label} better than guessing the average. In people whom the model had not "
        f"seen, its typical error (RMSE) was {number(own['rmse'])} {run.outcome.units} (95% interval "
        f"{number(own['rmse_low'])} to {number(own['rmse_high'])}), against {number(mean['rmse'])} for the average."
    )


def _covariates(run: Run) -> str:
    if not run.covariates:
        return "No covariates were given, so this does not show what MRI adds to things known without a scan."
    gain = run.difference(run.settings.featured, "covariates")
    alone = f"{listed(run.covariates)} alone gave {run.outcome.number(run.errors('covariates')['rmse'])}"
    if run.difference("covariates", "mean").value >= 0:
        alone += ", no better than the average"
    wins = gain.better and run.verdict.skilled
    if run.settings.adjusted:
        verdict = "imaging added to them" if wins else "no imaging effect was found beyond them"
    else:
        verdict = "MRI did better" if wins else "MRI did worse" if gain.worse else "MRI showed no clear gain"
    return f"The covariates {alone}, and {verdict} ({_difference(run, gain)})."


def _chance(run: Run) -> str:
    if (p := run.verdict.p_value) is None:
        return ""
    count = run.settings.permutations
    as_good = round(p * (count + 1)) - 1
    return f"Of {count} refits with the scans shuffled among people, {as_good} did as well (p = {p:.2g})."


def _individualizing(run: Run) -> str:
    if (model := run.verdict.individualized) is None:
        return "This was not tested: it takes both an AIR model and the shared-only model, homo."
    gain = run.difference(model, "homo")
    errors = " against ".join(run.outcome.number(run.errors(name)["rmse"]) for name in (model, "homo"))
    if run.verdict.individualizing_helped:
        opening, verb = "Individualizing helped.", "beat"
    elif gain.better:
        opening, verb = (
            "Individualizing did not help, as the images showed no skill even with it.",
            "was ahead of",
        )
    else:
        opening, verb = "Individualizing did not help.", "did worse than" if gain.worse else "did not beat"
    return (
        f"{opening} The individualized model ({MODEL_NAMES[model]}) {verb} the one that weighs every brain alike "
        f"(homo): its error was {errors} ({_difference(run, gain)})."
    )


def _where(run: Run) -> str:
    if not run.verdict.skilled:
        rival = "the covariates, the average" if run.settings.adjusted else "the average"
        rival = listed([*rival.split(", "), *(["the shuffled refits"] if run.verdict.p_value else [])])
        return f"Nothing was found. A model must beat {rival} before its maps count, so no region is highlighted."
    if not run.highlighted.any():
        return "Nothing was found in any one place: no voxel survived the test, so no region is highlighted."
    sentence = (
        f"In {run.highlighted.sum():,} of {run.work.space.mask.sum():,} voxels, brightness went with "
        f"{run.outcome.label} more than chance allows."
    )
    named = list(run.regions["region"][run.regions["highlighted"]][:_REGIONS_NAMED])
    return f"{sentence} The pattern was strongest in: {listed(named)}." if named else sentence


def _trust(run: Run) -> str:
    own = run.subgroups[run.subgroups["model"] == run.settings.featured]
    bands, sentence = own[own["factor"] == "score"], ""
    if len(bands) > 1 and (lowest := bands.iloc[0])["bias_low"] > 0:
        sentence = (
            f"People with {run.outcome.label} {lowest['level']} were predicted {run.outcome.number(lowest['bias'])} "
            f"{run.outcome.units} too high on average. "
        )
    return f"{sentence}These are associations in one cohort, not causes. They are for research, not for diagnosis."


def _difference(run: Run, difference: Difference) -> str:
    value, low, high = (
        run.outcome.number(x, signed=True) for x in (difference.value, difference.low, difference.high)
    )
    return f"difference {value}, 95% interval {low} to {high}"
