"""The outcome, folds, fitting inside them, errors and their uncertainty, the verdict, and saved models."""

from air.evaluation._assessment import assess, prediction_rows
from air.evaluation._covariates import design, imputed, learn_terms
from air.evaluation._familiarity import Familiarity
from air.evaluation._intervals import Intervals, covered_out_of_fold
from air.evaluation._metrics import compare_models, errors_by_group, pool_small, subgroups, summarize_errors
from air.evaluation._outcome import Outcome
from air.evaluation._predictor import Predictor
from air.evaluation._recipe import Recipe
from air.evaluation._store import load_model, load_predictor, save_model, save_predictor
from air.evaluation._study import COVARIATE, Study, covariate_columns
from air.evaluation._trained import TrainedModel, tabulate
from air.evaluation._validation import (
    Folding,
    baseline_predictions,
    check_covariates,
    check_size,
    cross_predict,
    error_by_chance,
    folds_by_person,
    folds_by_site,
    shuffle_people,
    split,
)
from air.evaluation._verdict import Difference, Verdict, judge

__all__ = [
    "COVARIATE",
    "Difference",
    "Familiarity",
    "Folding",
    "Intervals",
    "Outcome",
    "Predictor",
    "Recipe",
    "Study",
    "TrainedModel",
    "Verdict",
    "assess",
    "baseline_predictions",
    "check_covariates",
    "check_size",
    "compare_models",
    "covariate_columns",
    "covered_out_of_fold",
    "cross_predict",
    "design",
    "error_by_chance",
    "errors_by_group",
    "folds_by_person",
    "folds_by_site",
    "imputed",
    "judge",
    "learn_terms",
    "load_model",
    "load_predictor",
    "pool_small",
    "prediction_rows",
    "save_model",
    "save_predictor",
    "shuffle_people",
    "split",
    "subgroups",
    "summarize_errors",
    "tabulate",
]
