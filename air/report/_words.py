"""Names and numbers as a reader sees them."""

import math
from dataclasses import dataclass

MODEL_NAMES = {
    "air": "AIR, published",
    "air_centered": "AIR, centred",
    "homo": "Shared only (homo)",
    "hetero": "Individual only (hetero)",
    "ols": "Least squares",
    "lrmr": "Low rank (LRMR)",
    "trlasso": "Tensor lasso (TRLasso)",
    "dkn": "Kronecker network (DKN)",
    "vit": "Vision transformer",
    "covariates": "Covariates only",
    "mean": "Average score",
}
MAP_NAMES = {
    "pattern": "Pattern",
    "C": "C, shared weights",
    "D": "D, individual weights",
    "W": "W, attended patches",
}
BASELINES = ("covariates", "mean")


@dataclass(frozen=True)
class Outcome:
    """The predicted quantity. `spread` is its standard deviation, which decides how many digits to show."""

    name: str
    limits: tuple[float, float] | None
    spread: float
    given_units: str | None = None

    @property
    def is_mmse(self) -> bool:
        return self.name.upper() in ("MMSE", "MMSCORE", "MMS")

    @property
    def label(self) -> str:
        return "MMSE" if self.is_mmse else self.name

    @property
    def units(self) -> str:
        return self.given_units or ("MMSE points" if self.is_mmse else f"units of {self.name}")

    def number(self, value: float, signed: bool = False) -> str:
        decimals = max(0, 2 - math.floor(math.log10(self.spread)))
        return f"{value:{'+' if signed else ''}z.{decimals}f}".replace("-", "\N{MINUS SIGN}")

    def interval(self, value: float, low: float, high: float, signed: bool = False) -> str:
        return f"{self.number(value, signed)} ({self.number(low, signed)} to {self.number(high, signed)})"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
