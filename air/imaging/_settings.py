"""What is done to a scan, and which slices are taken from it. Both are stored in saved models."""

from __future__ import annotations

from dataclasses import dataclass

from air.errors import InputError

SPACES = ("native", "mni", "aligned")
AXES = ("sagittal", "coronal", "axial")  # in the order of the RAS array axes that they cut across


@dataclass(frozen=True)
class Preprocessing:
    """How a scan is brought to the grid.

    `space` says what the scans are: raw (``native``), in MNI space (``mni``) or on any common grid
    (``aligned``). `orientation`, such as ``"LAS"``, says where the array axes point in files that do not
    say so themselves. `normalize` scales the brain's brightness to about 1. `seed` is the registration's.
    """

    space: str
    orientation: str | None = None
    normalize: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if self.space not in SPACES:
            raise InputError(f"cohort.space is {self.space!r}; choose one of {', '.join(SPACES)}.")
        if self.orientation is not None:
            axis_codes(self.orientation)


@dataclass(frozen=True)
class Slab:
    """`count` neighbouring slices, centred on `position` in millimetres (None: the middle of the grid)."""

    axis: str = "coronal"
    count: int = 10
    position: float | None = None

    def __post_init__(self) -> None:
        if self.axis not in AXES:
            raise InputError(f"slices.axis is {self.axis!r}; choose one of {', '.join(AXES)}.")
        if self.count < 1:
            raise InputError(f"slices.count is {self.count}; it must be at least 1.")


def axis_codes(orientation: str) -> tuple[str, ...]:
    """The three letters of an orientation such as ``"LAS"``, checked."""
    codes = tuple(orientation.upper())
    if len(codes) != 3 or not all(set(codes) & set(pair) for pair in ("LR", "PA", "IS")):
        raise InputError(
            f"cohort.orientation is {orientation!r}. It must be three letters that say where the array axes "
            "point: one of L and R, one of P and A, and one of I and S, such as LAS."
        )
    return codes
