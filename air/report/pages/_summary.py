"""The sentences of the report. Each is worded by the verdict and the numbers, never by hope."""

from air.evaluation import MIN_COMPARED
from air.report._words import capitalised, listed
from air.report.figures import pattern_words, worse_end
from air.report.pages import _phrases as phrases
from air.report.pages._phrases import Lead, counted, interval, measured, people, word
from air.report.pages._places import NOTABLE, by_change, changes, named, places, sides
from air.run import Run

_IN_THE_FINDING, _IN_THE_SECTION = 2, 3  # regions that are named
_FEW = 30  # people, below which a bootstrap interval is clearly too narrow


def finding(run: Run) -> str:
    """The whole study in one sentence. A test set, if there is one, has the word."""
    lead = run.test or run
    sentence = _claim(run, lead)
    if run.test:
        sentence = f"In a separate test set, {sentence}"
        if run.verdict.skilled != lead.verdict.skilled:
            showed = "skill" if run.verdict.skilled else "no clear skill"
            return f"{sentence}, though cross-validation showed {showed}."
    if not changes(run):
        return f"{sentence}{'; no single place stood out' if lead.verdict.skilled else ''}."
    what = f"{changes(run)[0]} {sides(run)}"
    if found := places(run, NOTABLE):
        what = (
            f"{found[0].change}, most of all in {named(by_change(found)[found[0].change][:_IN_THE_FINDING])}"
        )
    if run.outcome.is_diagnosis:
        return f"{sentence}; cases had {what}."
    end = "higher" if worse_end(run) > 0 else "lower"
    return f"{sentence}; {end} {word(run.outcome.label)} went with {what}."


def answers(run: Run) -> dict[str, str]:
    """What stands beside the first pictures, by question."""
    lead = run.test or run
    found = {"Who was studied?": _who(run), "How accurate?": _accuracy(run, lead)}
    if run.covariates or run.settings.baselines:
        found["Better than the baselines?"] = _against_baselines(run, lead)
    if "hippocampus" in set(lead.metrics["model"]):
        found["Does it beat hippocampal volume?"] = _against_volumes(run, lead)
    if run.verdict.individualized:
        found["Did individualizing help?"] = _against_one_rule(run, run.verdict.individualized)
    return found | {"How far to trust it?": _trust(run, lead)}


def cross_validated(run: Run) -> str:
    """What the training set said, where a test set has the word."""
    return f"In cross-validation on the training set, {_claim(run, run)}. {_accuracy(run, run)}"


def where(run: Run) -> str:
    if not run.verdict.skilled:
        return "Nothing was found. The model did not show skill in cross-validation, so no region is highlighted."
    if not changes(run):
        return "Nothing was found in any one place: no voxel survived the test, so no region is highlighted."
    opening, found = capitalised(pattern_words(run)), places(run, NOTABLE)
    if not found:
        why = "The scans are not in a standard space" if run.atlas is None else "It lies outside the atlas"
        return f"{opening} there was {listed(changes(run))}, {sides(run)}. {why}, so no region is named."
    parts = [
        f"{words}, most of all in {named(alike[:_IN_THE_SECTION])}"
        for words, alike in list(by_change(found).items())[:3]
    ]
    return " ".join([f"{opening} there was {parts[0]}.", *(f"There was also {part}." for part in parts[1:])])


def individualizing(run: Run) -> str:
    """Empty unless the run has both models that the question takes."""
    if (model := run.verdict.individualized) is None:
        return ""
    gain, errors = run.difference(model, "homo"), _errors(run, run, model, "homo")
    if run.verdict.individualizing_helped:
        sentence = f"Weighing each brain in its own way beat weighing all alike ({errors})."
        if run.test and not run.test.verdict.individualizing_helped:
            sentence += " The test set did not confirm that."
        return sentence
    if gain.better:
        outcome = "was ahead of weighing all alike, but did not pass every test of skill"
    else:
        outcome = f"did {'worse' if gain.worse else 'not do clearly better'} than weighing all alike"
    return f"Nothing individual was found: weighing each brain in its own way {outcome} ({errors})."


def _claim(run: Run, lead: Lead) -> str:
    outcome, covariates = run.outcome, phrases.covariates(run)
    verb, target, guess = "predict", word(outcome.label), "guessing the average"
    if outcome.is_diagnosis:
        verb, target, guess = "distinguish", f"{outcome.case_label} from {outcome.control_label}", "chance"
    if lead.verdict.people < MIN_COMPARED:
        return f"{people(lead.verdict.people)} were too few to tell whether MRI can {verb} {target}"
    match lead.verdict.failed:
        case "mean":
            return f"MRI did not {verb} {target} clearly better than {guess}"
        case "covariates":
            return f"MRI added nothing clear to {covariates} in {verb}ing {target}"
        case "sites":
            return f"MRI did not clearly {verb} {target} within sites: the model may only be recognising the site"
        case "chance":
            return f"MRI did not {verb} {target} clearly better than scans shuffled among people did"
    if run.settings.adjusted:
        return f"MRI added to {covariates} in {verb}ing {target}"
    if not run.covariates:
        return f"MRI {verb}ed {target} better than {guess}"
    gain = lead.difference(run.settings.featured, "covariates")
    how = " better" if gain.better else ", but less well" if gain.worse else ", but not clearly better"
    return f"MRI {verb}ed {target}{how} than {covariates} did"


def _who(run: Run) -> str:
    cohort, outcome = run.cohort, run.outcome
    count, scores = cohort["person"].nunique(), cohort["outcome"]
    who = people(count) + (f" with {len(cohort):,} scans" if len(cohort) > count else "")
    if outcome.is_diagnosis:
        who += f", of whom {cohort['person'][scores == 1].nunique():,} had {outcome.case_label}"
    else:
        who += f", with {word(outcome.label)} from {phrases.short(scores.min())} to {phrases.short(scores.max())}"
    return (
        f"{who}; and a test set of {people(run.test.cohort['person'].nunique())}." if run.test else f"{who}."
    )


def _accuracy(run: Run, lead: Lead) -> str:
    outcome, own = run.outcome, lead.errors(run.settings.featured)

    def value(name: str, row: str = run.settings.featured) -> str:
        return measured(outcome, name, lead.errors(row)[name])

    if outcome.is_diagnosis:
        if not value("auc"):
            return f"Brier score {value('brier')}. With only one class there is no AUC."
        featured = lead.predictions["model"] == run.settings.featured
        if lead.predictions.loc[featured, "predicted"].nunique() == 1:
            return "It found nothing to go by, and gave everyone the same probability."
        return (
            f"AUC {value('auc')} (95% interval {interval(outcome, own, 'auc') or 'unknown'}), where 0.5 is chance. "
            f"It recognised {value('sensitivity')} of cases and {value('specificity')} of controls."
        )
    return (
        f"The typical error was {value('rmse')} {outcome.units} (95% interval {interval(outcome, own, 'rmse')}), "
        f"against {value('rmse', 'mean')} for guessing the average."
    )


def _against_baselines(run: Run, lead: Lead) -> str:
    metric, sentences = run.outcome.metric, list[str]()
    names = {"covariates": phrases.covariates(run)} if run.covariates else {}
    for name, words in (names | {name: name for name in run.settings.baselines}).items():
        gain = lead.difference(run.settings.featured, name)
        errors = _errors(run, lead, run.settings.featured, name)
        if sentences:
            errors = measured(run.outcome, metric, lead.errors(name)[metric])
        if gain.people < lead.cohort["person"].nunique():
            errors += f"; compared in the {people(gain.people)} without blanks"
        sentences.append(
            f"{capitalised(words)}: {_answer(lead, gain.better, gain.worse).lower()} ({errors})."
        )
    return " ".join(sentences)


def _against_volumes(run: Run, lead: Lead) -> str:
    featured, metric = run.settings.featured, run.outcome.metric
    hippocampus, volumes = (lead.difference(featured, name) for name in ("hippocampus", "volumes"))
    beside = "head size and the covariates" if run.covariates else "head size"
    unclear = "does not clearly differ from"
    standing = "is behind" if volumes.worse else "is ahead of" if volumes.better else unclear
    return (
        f"{_answer(lead, hippocampus.better, hippocampus.worse)}: {_errors(run, lead, featured, 'hippocampus')} "
        f"from the hippocampi with {beside}. It {standing} all regional volumes together "
        f"({measured(run.outcome, metric, lead.errors('volumes')[metric])})."
    )


def _against_one_rule(run: Run, model: str) -> str:
    """Cross-validation decides, as it does whether the factors are drawn."""
    helped, worse = run.verdict.individualizing_helped, run.difference(model, "homo").worse
    answer = "Yes" if helped else _answer(run, False, worse)
    sentence = f"{answer}: {_errors(run, run, model, 'homo')} with one rule for all brains"
    if run.test is None:
        return f"{sentence}."
    unconfirmed = helped and not run.test.verdict.individualizing_helped
    return f"{sentence}, in cross-validation.{' The test set did not confirm it.' if unconfirmed else ''}"


def _answer(lead: Lead, better: bool, worse: bool) -> str:
    """A model without skill beats nothing, however badly the other does."""
    return "Yes" if better and lead.verdict.skilled else "No, it did worse" if worse else "Not clearly"


def _errors(run: Run, lead: Lead, *models: str) -> str:
    metric = run.outcome.metric
    values = " against ".join(measured(run.outcome, metric, lead.errors(model)[metric]) for model in models)
    return f"{'Brier score' if run.outcome.is_diagnosis else 'error'} {values}"


def _trust(run: Run, lead: Lead) -> str:
    verdict, settings = lead.verdict, run.settings
    who = people(verdict.people)
    if verdict.people < lead.cohort["person"].nunique():
        who = f"the {who} with every covariate"
    if run.test:
        sentences = [f"The verdict rests on {who} of the test set, from whom nothing was learned."]
    else:
        times = f", in {settings.repeats} different splits" if settings.repeats > 1 else ""
        sentences = [f"The verdict rests on {who}, each predicted by a model that never saw them{times}."]
    if verdict.people < _FEW:
        sentences.append("With so few, the intervals are rough.")
    if verdict.failed == "sites":
        sentences.append("The skill did not hold within sites.")
    elif verdict.within_sites and verdict.skilled:
        sentences.append("The skill held within sites.")
    if (p := run.verdict.p_value) is not None:
        as_good = round(p * (settings.permutations + 1)) - 1
        refits = counted(settings.permutations, "refit")
        sentences.append(f"Of {refits} on shuffled scans, {as_good} did as well (p = {p:.2g}).")
    if not run.test:
        sentences.append("There was no separate test set.")
    elif "coverage" in (own := lead.errors(settings.featured)) and not run.outcome.is_diagnosis:
        sentences.append(f"The 90% intervals held {own['coverage']:.0%} of its scores.")
    return " ".join(sentences)
