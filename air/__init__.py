"""Attention boosted Individualized Regression for brain MRI."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from air.models import AIRRegressor, AIRRegressorCV

__version__ = "0.1.0"
__all__ = ["AIRRegressor", "AIRRegressorCV"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        from air import models

        return getattr(models, name)
    raise AttributeError(f"module 'air' has no attribute {name!r}")
