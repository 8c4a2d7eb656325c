"""The settings of the synthetic cohort."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from air.errors import InputError

MAX_PEOPLE = 10_000
EFFECTS = ("shared_effect", "individual_effect", "age_effect", "site_effect")


@dataclass(frozen=True, kw_only=True)
class SyntheticSpec:
    """The ``synthetic:`` section of the config, and the space to draw the scans in.

    `people` have both a scan and a score; a few more have only one of the two. The four effects scale
    their terms in the score and never change an image. `space` is "native" for whole heads in scanner
    space, or "mni" for stripped brains that need no registration.
    """

    people: int = 200
    shared_effect: float = 1.0
    individual_effect: float = 1.0
    age_effect: float = 1.0
    site_effect: float = 1.0
    space: str = "native"

    def __post_init__(self) -> None:
        if not isinstance(self.people, Integral) or not 2 <= self.people <= MAX_PEOPLE:
            raise InputError(
                f"synthetic.people is {self.people!r}: use a whole number from 2 to {MAX_PEOPLE}."
            )
        for name in EFFECTS:
            strength = getattr(self, name)
            if not isinstance(strength, Real) or not 0 <= float(strength) < math.inf:
                raise InputError(f"synthetic.{name} is {strength!r}: use 0 or a positive number.")
        if self.space not in ("native", "mni"):
            raise InputError(f"The synthetic cohort's space is {self.space!r}: use native or mni.")
