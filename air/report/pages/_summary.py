"""The sentences of the report. Each is worded by the verdict and the numbers, never by hope."""

from air.evaluation import MIN_COMPARED
from air.report._words import capitalised, listed
from air.report.figures import NOTABLE, pattern_words, worse_end
from air.report.pages import _phrases as phrases
from air.report.pages._answers import accuracy
from air.report.pages._phrases import Lead, errors_of, people, word
from air.report.pages._places import by_change, changes, extent, located, places, sides
from air.run import Run

_IN_THE_FINDING, _IN_THE_SECTION = 2, 3  # regions that are named
_VOLUMES = {"hippocampus": "hippocampal volume", "volumes": "regional volumes"}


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
        what = located(run, by_change(found)[found[0].change][:_IN_THE_FINDING])
    if run.outcome.is_diagnosis:
        return f"{sentence}; cases had {what}."
    end = "higher" if worse_end(run) > 0 else "lower"
    return f"{sentence}; {end} {word(run.outcome.label)} went with {what}."


def cross_validated(run: Run) -> str:
    """What the training set said, where a test set has the word."""
    return f"In cross-validation on the training set, {_claim(run, run)}. {accuracy(run, run)}"


def where(run: Run) -> str:
    if not run.verdict.skilled:
        return "Nothing was found. The model did not show skill in cross-validation, so no region is highlighted."
    if not changes(run):
        return "Nothing was found in any one place: no voxel survived the test, so no region is highlighted."
    opening, found = capitalised(pattern_words(run)), places(run, NOTABLE)
    if not found:
        why = "The scans are not in a standard space" if run.atlas is None else "It lies outside the atlas"
        return f"{opening} there was {listed(changes(run))}, {sides(run)}. {why}, so no region is named."
    parts = [located(run, alike[:_IN_THE_SECTION]) for alike in list(by_change(found).values())[:3]]
    others = (f"There was also {part}." for part in parts[1:])
    return " ".join(filter(None, [f"{opening} there was {parts[0]}.", extent(run, found[0]), *others]))


def individualizing(run: Run) -> str:
    """Empty unless the run has both models that the question takes."""
    if (model := run.verdict.individualized) is None:
        return ""
    gain, errors = run.difference(model, "homo"), errors_of(run, run, model, "homo")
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
        return f"MRI added to {covariates} in {verb}ing {target}{_unbeaten(run, lead)}"
    if not run.covariates:
        return f"MRI {verb}ed {target} better than {guess}{_unbeaten(run, lead)}"
    gain = lead.difference(run.settings.featured, "covariates")
    if gain.better:
        return f"MRI {verb}ed {target} better than {covariates} did{_unbeaten(run, lead)}"
    return f"MRI {verb}ed {target}, but {'less well' if gain.worse else 'not clearly better'} than {covariates} did"


def _unbeaten(run: Run, lead: Lead) -> str:
    """A win over one baseline is not told without the best of those that the model did not beat."""
    names = [name for name in lead.metrics["model"] if name in run.settings.baselines or name in _VOLUMES]
    gains = {name: lead.difference(run.settings.featured, name) for name in names}
    unbeaten = [name for name, gain in gains.items() if gain.people and not gain.better]
    if not unbeaten:
        return ""
    best = max(unbeaten, key=lambda name: (gains[name].worse, gains[name].value))
    return f", but {'lost to' if gains[best].worse else 'did not clearly beat'} {_baseline_words(run, best)}"


def _baseline_words(run: Run, name: str) -> str:
    if name not in run.settings.baselines:
        return _VOLUMES[name]
    used = run.baselines_used[name]
    further = [column for column in used if column not in run.covariates]
    if run.covariates and further and set(run.covariates) <= set(used):
        return f"{'those' if len(run.covariates) > 1 else 'that'} plus {phrases.columns(run, further, name)}"
    return phrases.columns(run, used, name)
