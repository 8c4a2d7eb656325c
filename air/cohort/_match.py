"""From settings to a cohort, whatever the layout."""

from collections.abc import Sequence

import pandas as pd

from air.cohort._cohort import Cohort, describe_causes
from air.cohort._describe import Describer
from air.cohort._records import Ledger, Match, Scores
from air.cohort._scores import check_agreement
from air.cohort._spec import CohortSpec
from air.cohort.layouts import LAYOUTS
from air.cohort.tables import name_key
from air.errors import InputError

_ONLY_FOR = {
    "collection": ("adni",),
    "bids_root": ("bids",),
    "entities": ("bids",),
    "person_pattern": ("files", "bids"),
    "person_column": ("files", "bids"),
}


def match_cohort(spec: CohortSpec) -> Cohort:
    """Find the scans and join them with their scores. Reads names and tables, never an image."""
    ledger = Ledger()
    for key, layouts in _ONLY_FOR.items():
        if getattr(spec, key) and spec.layout not in layouts:
            ledger.notes.append(f"cohort.{key} has no effect with layout {spec.layout}.")
    matches, scores = LAYOUTS[spec.layout](spec, ledger)
    excluded = _excluded(ledger)
    if not matches:
        causes = describe_causes(excluded[excluded["kind"] == "scan"])
        raise InputError("\n".join(["No scan could be matched with a score.", *causes]))
    matches.sort(key=lambda match: match.scan.id)
    _check_columns(matches, scores, spec)
    describer = Describer(matches, scores.table, spec, ledger)
    scans = _scans(matches, scores, describer)
    notes = [note for table in describer.tables for note in table.notes] + ledger.notes
    return Cohort(
        scans, excluded, scores.outcome, scores.range, list(dict.fromkeys(notes)), sorted(set(ledger.tables))
    )


def _check_columns(matches: Sequence[Match], scores: Scores, spec: CohortSpec) -> None:
    if name_key(scores.outcome) in map(name_key, spec.covariates):
        raise InputError(f"{scores.outcome} is the outcome, so remove it from cohort.covariates.")
    for match in matches:
        check_agreement(scores, match, [*spec.covariates, spec.site_column])


def _scans(matches: Sequence[Match], scores: Scores, describer: Describer) -> pd.DataFrame:
    columns = {
        "id": [match.scan.id for match in matches],
        "person": [match.scan.person for match in matches],
        "path": [match.scan.path for match in matches],
        "outcome": describer.outcome(scores.outcome),
        "score_row": [match.score.place for match in matches],
    }
    facts = dict.fromkeys(name for match in matches for name, fact in match.scan.facts.items() if fact != "")
    chosen = {name: [match.scan.facts.get(name, "") for match in matches] for name in facts}
    return pd.DataFrame(columns | describer.description() | chosen | describer.covariates())


def _excluded(ledger: Ledger) -> pd.DataFrame:
    scans = sorted((scan.id, scan.path, why.reason, "scan", why.cause, "") for scan, why in ledger.scans)
    scores = [
        (score.id, "", why.reason, "score", why.cause, score.place)
        for score, why in sorted(ledger.scores.items(), key=lambda entry: entry[0].index)
    ]
    return pd.DataFrame(
        scans + scores, columns=["id", "path", "reason", "kind", "cause", "score_row"], dtype=str
    )
