"""What a name in ``models:`` means. Reading this module loads no estimator."""

from dataclasses import dataclass, field
from typing import Any

from air import models

# The terms of each member of the AIR family, and whether its relations are centred.
AIR_FAMILY = {
    "air": ("both", False),
    "air_centered": ("both", True),
    "homo": ("homo", False),
    "hetero": ("hetero", False),
}
RIVALS = {"ols": "OLS", "lrmr": "LRMR", "trlasso": "TRLasso", "dkn": "DKN", "vit": "ViT"}


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a fit, besides the data. `options` are the keys under ``air:`` that apply."""

    model: str
    options: dict[str, Any] = field(default_factory=dict)
    sample: str = "slice"
    adjust: str = "none"
    harmonize: bool = False
    inner_folds: int = 3
    seed: int = 0

    @classmethod
    def from_config(cls, model: str, config: dict[str, Any]) -> "Recipe":
        options = {key: config["air"][key] for key in option_keys(model, config)}
        return cls(
            model, options, *(config[key] for key in ("sample", "adjust", "harmonize", "inner_folds", "seed"))
        )

    @property
    def uses_columns(self) -> bool:
        """Whether the fit reads covariates or sites."""
        return self.adjust != "none" or self.harmonize

    @property
    def patch(self) -> int | tuple[int, ...]:
        # Without a heterogeneous term the patches play no part, and single voxels divide any sample.
        patch = self.options.get("patch", 1)
        if not isinstance(patch, int):
            return tuple(patch)
        return (2, patch, patch) if self.sample == "slab" and "patch" in self.options else patch

    def air_arguments(self) -> dict[str, Any]:
        terms, center = AIR_FAMILY[self.model]
        return self.options | {"patch": self.patch, "terms": terms, "center": center}

    def estimator(self) -> Any:
        """A new estimator that tunes itself in ``fit``."""
        if self.model in AIR_FAMILY:
            return models.AIRRegressorCV(**self.air_arguments(), cv=self.inner_folds, random_state=self.seed)
        rival = getattr(models, RIVALS[self.model])(random_state=self.seed)
        wanted = {"cv": self.inner_folds, "patch": self.patch}
        return rival.set_params(**{key: value for key, value in wanted.items() if key in rival.get_params()})


def option_keys(model: str, config: dict[str, Any]) -> tuple[str, ...]:
    """The keys under ``air:`` on which a model depends."""
    if model in RIVALS:
        return ("patch",) if model == "vit" else ()
    return ("spatial",) if model == "homo" else tuple(config["air"])


def coefficients_of(model: str) -> tuple[str, ...]:
    """Which of C, D and W a model has."""
    if model in ("air", "air_centered"):
        return ("C", "D", "W")
    return {"hetero": ("D", "W"), "vit": ()}.get(model, ("C",))
