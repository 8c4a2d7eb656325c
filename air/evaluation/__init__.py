"""The outcome, folds, fitting inside them, errors and their uncertainty, the verdict, and saved models."""

from air.evaluation._assessment import Analysis, Assessment, assess_folds, assess_test, prediction_rows
from air.evaluation._baselines import BUILT_IN_BASELINES, Baseline, baselines_of
from air.evaluation._covariates import design, imputed, is_complete, learn_terms
from air.evaluation._external import (
    check_brains_apart,
    check_ids_apart,
    check_test_columns,
    score_test,
    validate,
)
from air.evaluation._familiarity import Familiarity
from air.evaluation._intervals import Intervals, covered_out_of_fold
from air.evaluation._metrics import (
    RESAMPLES,
    compare_models,
    errors_by_group,
    pool_small,
    subgroups,
    summarize_errors,
    told_interval,
)
from air.evaluation._outcome import MIN_GROUP, Outcome
from air.evaluation._parameters import parameters_of
from air.evaluation._predictor import Predictor
from air.evaluation._recipe import Recipe
from air.evaluation._reference import cohort_percentiles, training_ranges
from air.evaluation._statistics import CUT_OFF
from air.evaluation._store import load_model, load_predictor, save_model, save_predictor
from air.evaluation._study import (
    COLUMN,
    COVARIATE,
    MIN_COMPARED,
    VOLUME,
    Study,
    covariate_columns,
    has_sites,
    site_is_known,
)
from air.evaluation._trained import Scored, TableRules, TrainedModel, tabulate
from air.evaluation._validation import (
    Folding,
    check_covariates,
    check_size,
    cross_predict,
    error_by_chance,
    folds_by_person,
    folds_by_site,
    shuffle_people,
    split,
)
from air.evaluation._verdict import NEGLIGIBLE, Difference, Verdict, doubts, individualized_model, judge

__all__ = [
    "BUILT_IN_BASELINES",
    "COLUMN",
    "COVARIATE",
    "CUT_OFF",
    "MIN_COMPARED",
    "MIN_GROUP",
    "NEGLIGIBLE",
    "RESAMPLES",
    "VOLUME",
    "Analysis",
    "Assessment",
    "Baseline",
    "Difference",
    "Familiarity",
    "Folding",
    "Intervals",
    "Outcome",
    "Predictor",
    "Recipe",
    "Scored",
    "Study",
    "TableRules",
    "TrainedModel",
    "Verdict",
    "assess_folds",
    "assess_test",
    "baselines_of",
    "check_brains_apart",
    "check_covariates",
    "check_ids_apart",
    "check_size",
    "check_test_columns",
    "cohort_percentiles",
    "compare_models",
    "covariate_columns",
    "covered_out_of_fold",
    "cross_predict",
    "design",
    "doubts",
    "error_by_chance",
    "errors_by_group",
    "folds_by_person",
    "folds_by_site",
    "has_sites",
    "imputed",
    "individualized_model",
    "is_complete",
    "judge",
    "learn_terms",
    "load_model",
    "load_predictor",
    "parameters_of",
    "pool_small",
    "prediction_rows",
    "save_model",
    "save_predictor",
    "score_test",
    "shuffle_people",
    "site_is_known",
    "split",
    "subgroups",
    "summarize_errors",
    "tabulate",
    "told_interval",
    "training_ranges",
    "validate",
]
