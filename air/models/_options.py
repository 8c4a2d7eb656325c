"""The choices that define an AIR model, and which of them combine."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from air.models._patches import Patch, is_count, patch_shape


@dataclass(frozen=True)
class Options:
    """Everything about a fit that is not tuned."""

    patch: Patch = 4
    terms: str = "both"
    center: bool = False
    attention: str = "linear"
    solver: str = "lbfgs"
    key_rank: int | None = None
    value_rank: int | None = None
    spatial: str | None = None
    fit_intercept: bool = True


class Penalties(NamedTuple):
    """Everything that is. An infinite lambda2 leaves the heterogeneous term out."""

    lambda1: float
    lambda2: float
    spatial_strength: float = 0.0


def check_options(
    *,
    sample_shape: Sequence[int],
    patch: Patch,
    terms: str,
    center: bool,
    attention: str,
    solver: str,
    key_rank: int | None,
    value_rank: int | None,
    spatial: str | None,
) -> None:
    """Raise ValueError, in one sentence, unless these options make a model for samples of this shape."""
    _check_choice("terms", terms, ("both", "homo", "hetero"))
    _check_choice("center", center, (False, True))
    _check_choice("attention", attention, ("linear", "softmax", "correlation"))
    _check_choice("solver", solver, ("lbfgs", "als"))
    _check_choice("spatial", spatial, (None, "smooth", "tv"))
    d = prod(patch_shape(sample_shape, patch))
    for name, rank in (("key_rank", key_rank), ("value_rank", value_rank)):
        if rank is not None and not (is_count(rank) and rank <= d):
            raise ValueError(
                f"{name} must be a whole number from 1 to {d}, the pixels in a patch, not {rank!r}."
            )
    if attention == "softmax" and center:
        raise ValueError(
            "Softmax attention cannot be centred: use linear or correlation attention, or a model without "
            "centring."
        )
    if attention == "correlation" and d == 1:
        raise ValueError("Patches of one pixel have no correlation: use a larger patch or linear attention.")
    if solver == "als":
        extras = {"attention": None if attention == "linear" else attention}
        for name, value in {
            **extras,
            "key_rank": key_rank,
            "value_rank": value_rank,
            "spatial": spatial,
        }.items():
            if value is not None:
                raise ValueError(
                    f"solver='als' is the published algorithm, which has no {name}={value!r}: use "
                    "solver='lbfgs'."
                )


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
