"""Which measures go together, their words, and how they share one array."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from air.errors import InputError
from air.imaging import MEASURES, Preprocessing, join_measures, measures_of, split_measures


@pytest.mark.parametrize(
    ("settings", "way_out"),
    [
        ({"measures": ["jacobian"]}, "Set registration: nonlinear"),
        ({"measures": ["t1", "t1"]}, "each once"),
        ({"measures": ["gray_matter"]}, "grey_matter"),
        ({"measures": []}, "one or more"),
        ({"registration": "syn"}, "affine or nonlinear"),
        ({"smoothing": -1}, "0 mm or more"),
        ({"smoothing": float("nan")}, "0 mm or more"),
        ({"space": "aligned", "registration": "nonlinear"}, "cohort.space to native"),
        ({"normalize": False, "registration": "nonlinear"}, "CAT12"),
        ({"normalize": False, "measures": ["grey_matter"]}, "CAT12"),
    ],
)
def test_impossible_settings_are_refused(settings, way_out):
    with pytest.raises(InputError, match=way_out):
        Preprocessing(**{"space": "mni"} | settings)


def test_settings_survive_a_saved_model():
    chosen = Preprocessing("native", registration="nonlinear", measures=("jacobian", "t1"), smoothing=6.0)
    assert Preprocessing(**json.loads(json.dumps(asdict(chosen)))) == chosen


def test_the_words_follow_the_measure_and_a_users_own_map_has_neutral_ones():
    grey, t1 = measures_of(Preprocessing("mni", measures=("grey_matter", "t1")))
    (own,) = measures_of(Preprocessing("mni", normalize=False))
    assert (grey.less, t1.less, own.less) == ("less grey matter", "darker", "lower values")


def test_measures_are_split_and_joined_along_the_last_axis():
    array = np.arange(24).reshape(2, 2, 6)
    parts = split_measures(array, list(MEASURES))
    np.testing.assert_array_equal(parts["grey_matter"], array[..., 2:4])
    np.testing.assert_array_equal(join_measures(parts), array)
