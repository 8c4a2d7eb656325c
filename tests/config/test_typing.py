"""Config files as people type them."""

import re

import pytest

from air.config import Settings, read_config
from air.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "my.yaml"
        path.write_text(f"cohort:\n  layout: files\n  images: s/{{id}}.nii\n  table: t.csv\n{text}\n")
        return Settings.from_config(read_config(path)).join

    return read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  select: {SITE: [002, 011]}", "has 011, which YAML reads as 9"),
        ("test: {select: {id: [0012_0034]}}", "has 0012_0034, which YAML reads as 40988"),
        ("  select: {slot: [1:30]}", "has 1:30, which YAML reads as 90"),
        ("cohort.outcome: Age", "Put `outcome:`, indented, under `cohort:`"),
        ("  missing: [-99, 999]", "For example: {Age: [-99, 999]}"),
        ("  missing:\n    Age: -99, 999", "cohort.missing.Age is '-99, 999', which is one piece of text"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_numbers_that_mean_what_they_say(read):
    spec = read("  select: {SITE: [0, 002, '011'], Age: {min: '65', max: 9e1}}")
    assert spec.select == {"SITE": [0, 2, "011"], "Age": {"min": 65, "max": 90}}


def test_a_key_with_nothing_under_it_is_empty(read):
    spec = read("  exclude:\n  # - '007'\n  covariates:\n  select:\nbaselines:")
    assert (spec.exclude, spec.covariates, spec.select, spec.columns) == ([], [], {}, [])
