"""Files that a release wrote, for a small synthetic cohort. They must open for good, so never write them anew."""

from pathlib import Path

import numpy as np
import pytest

from air.evaluation import Study, load_model
from air.files import read_tsv
from air.slices import read_scans, read_space


@pytest.mark.parametrize("version", [1])
def test_a_released_model_gives_the_same_predictions_for_released_slices(version):
    folder = Path(__file__).with_name(f"format_{version}")
    model, (X, ids) = load_model(folder / "model.npz"), read_scans(folder / "slices.npz")
    people = read_tsv(folder / "people.tsv", ("covariate_AGE", "predicted"))
    assert list(ids) == list(people["id"])
    assert model.grid.matches(read_space(folder / "slices.npz").grid)
    assert (model.outcome, model.preprocessing.space, model.slab.count) == ("MMSE", "mni", 1)
    predicted = model.predictor.predict_samples(Study(X, people)).mean(axis=1)
    np.testing.assert_allclose(predicted, people["predicted"], atol=1e-4)
