import numpy as np
import pytest

from air.synthetic.simulation import simulate


def patches(image):
    return np.array([image[r : r + 4, c : c + 4].ravel() for r in range(0, 28, 4) for c in range(0, 28, 4)])


@pytest.mark.parametrize("case", [1, 2])
def test_outcome_is_the_models_equation_at_the_stated_di(case):
    data = simulate(case, 2.0, seed=0, n_train=20, n_test=10, noise=0)
    X, y = np.concatenate([data.X_train, data.X_test]), np.concatenate([data.y_train, data.y_test])
    shared, individual = np.sum(X * data.C, axis=(1, 2)), []
    for P in map(patches, X):
        A = P @ data.W @ P.T if case == 1 else np.corrcoef(P)
        individual.append(np.sum(P * (A.T @ patches(data.D))))
    np.testing.assert_allclose(y, shared + individual)
    np.testing.assert_allclose(y, np.sum(X * data.individual_coef(X), axis=(1, 2)))
    assert np.linalg.norm(individual) / np.linalg.norm(shared) == pytest.approx(2)


def test_the_truth_is_the_papers():
    data = simulate(1, 1.0, seed=0, n_train=1000, n_test=0, noise=3)
    assert np.linalg.matrix_rank(data.C) == 7
    assert np.argwhere(data.C).mean(axis=0).tolist() == [16, 12]
    assert np.argwhere(data.D).mean(axis=0).tolist() == [14, 14]
    assert np.linalg.matrix_rank(data.W) == 2
    assert np.linalg.norm(data.W) == pytest.approx(1)
    noise = data.y_train - np.sum(data.X_train * data.individual_coef(data.X_train), axis=(1, 2))
    assert noise.std() == pytest.approx(3, rel=0.1)
    # Two patches of 49 hold the planted texture.
    texture = patches(data.X_train.mean(axis=0)).mean(axis=0)
    assert abs(texture @ np.linalg.svd(data.W)[0][:, 0]) == pytest.approx(np.sqrt(8) * 2 / 49, rel=0.15)


def test_case_2_plants_one_pair_of_like_patches():
    for image in simulate(2, 1.0, seed=0, n_train=20, n_test=0).X_train:
        assert np.sum(np.triu(np.corrcoef(patches(image)), 1) > 0.95) == 1


@pytest.mark.parametrize(("case", "di", "message"), [(3, 1, "not 3"), (1, -1, "negative")])
def test_bad_settings_are_named(case, di, message):
    with pytest.raises(ValueError, match=message):
        simulate(case, di, seed=0)
