"""The settings that decide which scans and scores make up a cohort."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from air.errors import InputError

_CHOICES = {
    "layout": ("files", "adni", "bids"),
    "visits": ("first", "all"),
    "date_order": ("auto", "day_first", "month_first"),
}


@dataclass(frozen=True, kw_only=True)
class CohortSpec:
    """Where a cohort is and how to join it. The fields are the keys under ``cohort`` in the config."""

    layout: str
    images: str
    table: str | None = None
    sheet: str | None = None
    collection: str | None = None
    bids_root: str | None = None
    entities: dict[str, str | int | None] = field(default_factory=dict)
    id_column: str | None = None
    person_pattern: str | None = None
    person_column: str | None = None
    outcome: str = "auto"
    outcome_range: str | Sequence[float] | None = "auto"
    covariates: Sequence[str] = ()
    site_column: str | None = None
    space: str = "native"
    max_gap_days: float = 90
    visits: str = "first"
    date_order: str = "auto"
    exclude: Sequence[str] = ()

    @classmethod
    def from_config(cls, cohort: Mapping[str, Any]) -> CohortSpec:
        """Build from the ``cohort`` section of a config, whose other keys concern the images."""
        settings: dict[str, Any] = {"layout": "", "images": "", **cohort}
        return cls(**{f.name: settings[f.name] for f in fields(cls) if f.name in settings})

    def __post_init__(self) -> None:
        for key, choices in _CHOICES.items():
            if (value := getattr(self, key)) not in choices:
                raise InputError(f"cohort.{key} is {value!r}. Set it to one of: {', '.join(choices)}.")
        if not self.images:
            wanted = "a pattern such as data/{id}.nii.gz" if self.layout == "files" else "the root folder"
            raise InputError(f"cohort.images is not set. With layout {self.layout}, set it to {wanted}.")
        if not self.table and self.layout != "bids":
            raise InputError("cohort.table is not set. Set it to the CSV, TSV or xlsx file of the scores.")
        for value in self.exclude:
            if not isinstance(value, str):
                raise InputError(
                    f"cohort.exclude holds the number {value}. Put each id in quotes, as in '007', "
                    "since YAML reads 007 as 7 and 010 as 8."
                )
        self._check_person()

    def _check_person(self) -> None:
        if self.person_pattern and self.person_column:
            raise InputError("cohort.person_pattern and cohort.person_column are both set. Keep one.")
        try:
            re.compile(self.person_pattern or "")
        except re.error as error:
            raise InputError(
                f"cohort.person_pattern '{self.person_pattern}' is not a regular expression: {error}."
            ) from None
