"""Folds, fitting inside them, errors and their uncertainty, and fitted models on disk."""

from air.evaluation._covariates import design, imputed, learn_terms, slopes
from air.evaluation._familiarity import Familiarity
from air.evaluation._intervals import Intervals, covered_out_of_fold
from air.evaluation._metrics import (
    compare_models,
    errors_by_group,
    pool_small,
    score_bands,
    subgroups,
    summarize_errors,
)
from air.evaluation._predictor import Predictor
from air.evaluation._recipe import AIR_FAMILY, RIVALS, Recipe, coefficients_of, option_keys
from air.evaluation._store import TrainedModel, load_model, load_predictor, save_model, save_predictor
from air.evaluation._study import COVARIATE, Study, covariate_columns
from air.evaluation._validation import (
    baseline_predictions,
    check_covariates,
    check_outcome,
    check_size,
    cross_predict,
    folds_by_person,
    folds_by_site,
    shuffle_people,
    split,
)
from air.evaluation._verdict import Difference, judge

__all__ = [
    "AIR_FAMILY",
    "COVARIATE",
    "RIVALS",
    "Difference",
    "Familiarity",
    "Intervals",
    "Predictor",
    "Recipe",
    "Study",
    "TrainedModel",
    "baseline_predictions",
    "check_covariates",
    "check_outcome",
    "check_size",
    "coefficients_of",
    "compare_models",
    "covariate_columns",
    "covered_out_of_fold",
    "cross_predict",
    "design",
    "errors_by_group",
    "folds_by_person",
    "folds_by_site",
    "imputed",
    "judge",
    "learn_terms",
    "load_model",
    "load_predictor",
    "option_keys",
    "pool_small",
    "save_model",
    "save_predictor",
    "score_bands",
    "shuffle_people",
    "slopes",
    "split",
    "subgroups",
    "summarize_errors",
]
