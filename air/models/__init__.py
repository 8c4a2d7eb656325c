"""Estimators: arrays in, arrays out. Nothing here knows about files or brains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from air.models._air import AIRRegressor, AIRRegressorCV
    from air.models.rivals import DKN, LRMR, OLS, TRLasso, ViT

__all__ = ["DKN", "LRMR", "OLS", "AIRRegressor", "AIRRegressorCV", "TRLasso", "ViT"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes over a second to import, and the folds and the option checks do not need it.
    if name in __all__:
        return getattr(
            import_module("air.models._air" if name.startswith("AIR") else "air.models.rivals"), name
        )
    raise AttributeError(f"module 'air.models' has no attribute {name!r}")
