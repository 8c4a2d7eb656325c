"""Estimators: arrays in, arrays out. Nothing here knows about files or brains."""

from air.models._air import AIRRegressor, AIRRegressorCV
from air.models.rivals import DKN, LRMR, OLS, TRLasso, ViT

__all__ = ["DKN", "LRMR", "OLS", "AIRRegressor", "AIRRegressorCV", "TRLasso", "ViT"]
