"""What is done to a scan, and which slices are taken from it. Both are stored in saved models."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite

from air.errors import InputError
from air.imaging._measures import MEASURES

SPACES = ("native", "mni", "aligned")
REGISTRATIONS = ("affine", "nonlinear")
AXES = ("sagittal", "coronal", "axial")  # in the order of the RAS array axes that they cut across


@dataclass(frozen=True)
class Preprocessing:
    """How a scan is brought to the grid.

    `space` says what the scans are: raw (``native``), in MNI space (``mni``) or on any common grid
    (``aligned``). `orientation`, such as ``"LAS"``, says where the array axes point in files that do not
    say so themselves. `normalize` scales the brain's brightness to about 1. `seed` is the registration's.
    `measures` are keys of `MEASURES`, and `smoothing` is their blur's full width at half maximum, in mm.
    """

    space: str
    orientation: str | None = None
    normalize: bool = True
    seed: int = 0
    registration: str = "affine"
    measures: tuple[str, ...] = ("t1",)
    smoothing: float = 0.0

    def __post_init__(self) -> None:
        if self.space not in SPACES:
            raise InputError(f"cohort.space is {self.space!r}; choose one of {', '.join(SPACES)}.")
        if self.orientation is not None:
            axis_codes(self.orientation)
        object.__setattr__(self, "measures", tuple(self.measures))  # a saved model has a list
        self._check_choices()
        self._check_combination()

    @property
    def nonlinear(self) -> bool:
        return self.registration == "nonlinear"

    @property
    def segments(self) -> bool:
        return self.nonlinear or "grey_matter" in self.measures

    def _check_choices(self) -> None:
        if self.registration not in REGISTRATIONS:
            raise InputError(f"registration is {self.registration!r}; choose {' or '.join(REGISTRATIONS)}.")
        if not self.measures or len(set(self.measures) & set(MEASURES)) < len(self.measures):
            raise InputError(
                f"measures is {list(self.measures)}; list one or more of {', '.join(MEASURES)}, each once."
            )
        if not (isfinite(self.smoothing) and self.smoothing >= 0):
            raise InputError(f"smoothing is {self.smoothing}; give a width of 0 mm or more.")

    def _check_combination(self) -> None:
        if not self.normalize and (self.nonlinear or self.measures != ("t1",)):
            raise InputError(
                "normalize: false is for finished maps, such as CAT12's or SPM's, which cannot be segmented or "
                "warped again. To model them as they are, remove `measures` and `registration`. If the scans are "
                "T1 images, set normalize: true."
            )
        if self.space == "aligned" and (self.nonlinear or "jacobian" in self.measures):
            raise InputError(
                "Scans with cohort.space: aligned cannot be warped to the template. Use registration: affine, "
                "with the measures t1 and grey_matter. If they are whole brains, set cohort.space to native."
            )
        if "jacobian" in self.measures and not self.nonlinear:
            raise InputError("The measure jacobian comes from the warp. Set registration: nonlinear.")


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
