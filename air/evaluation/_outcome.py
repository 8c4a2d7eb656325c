"""What is predicted, and how it is spoken of."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from air.cohort import is_mmse

MIN_GROUP = 5  # smaller groups are pooled: their errors mean little, and could identify someone
_MMSE_EDGES = (24.0, 27.0, 30.0)


@dataclass(frozen=True)
class Outcome:
    """`spread` is the outcome's standard deviation, which decides how many digits to show."""

    name: str
    limits: tuple[float, float] | None
    spread: float = 1.0
    given_units: str | None = None

    @property
    def is_mmse(self) -> bool:
        return is_mmse(self.name)

    @property
    def label(self) -> str:
        return "MMSE" if self.is_mmse else self.name

    @property
    def units(self) -> str:
        return self.given_units or ("MMSE points" if self.is_mmse else f"units of {self.name}")

    def clip(self, predicted: NDArray) -> NDArray[np.float64]:
        return np.clip(predicted, *self.limits) if self.limits else predicted

    def number(self, value: float, signed: bool = False) -> str:
        decimals = max(0, 2 - math.floor(math.log10(self.spread)))
        return f"{value:{'+' if signed else ''}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")

    def interval(self, value: float, low: float, high: float, signed: bool = False) -> str:
        return f"{self.number(value, signed)} ({self.number(low, signed)} to {self.number(high, signed)})"

    def bands(self, scores: NDArray) -> pd.Categorical:
        """MMSE's usual bands if it is in whole points, else quartiles. A small band joins its neighbour."""
        mmse = self.is_mmse and np.all(scores == np.round(scores))
        digits = 1 - int(np.floor(np.log10(scores.std())))
        quartiles = np.unique(np.quantile(scores, [0.25, 0.5, 0.75]).round(digits))
        edges = np.array(_MMSE_EDGES) if mmse else quartiles
        while True:
            band = np.searchsorted(edges, scores, side="right")
            sizes = np.bincount(band, minlength=len(edges) + 1)
            if sizes.min() >= MIN_GROUP or not len(edges):
                break
            edges = np.delete(edges, min(int(sizes.argmin()), len(edges) - 1))
        if not len(edges):
            return pd.Categorical.from_codes(band, ["all"])
        between = [
            f"{a:.0f} to {b - 1:.0f}" if mmse else f"{a:.10g} to under {b:.10g}" for a, b in pairwise(edges)
        ]
        top = "30" if mmse and edges[-1] == 30 else f"{edges[-1]:.10g} and over"
        return pd.Categorical.from_codes(band, [f"under {edges[0]:.10g}", *between, top])
