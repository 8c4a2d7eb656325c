import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from air.models._patches import from_patches, to_patches


def test_patches_and_their_pixels_are_row_major():
    image = np.arange(24).reshape(1, 4, 6)
    assert to_patches(image, (2, 3))[0].tolist() == [
        [0, 1, 2, 6, 7, 8],
        [3, 4, 5, 9, 10, 11],
        [12, 13, 14, 18, 19, 20],
        [15, 16, 17, 21, 22, 23],
    ]


def test_a_patch_of_a_volume_is_a_block():
    volume = np.arange(4 * 6 * 2).reshape(1, 4, 6, 2)
    assert to_patches(volume, (2, 3, 1))[0, 5].tolist() == volume[0, 2:, :3, 1].ravel().tolist()


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=2, max_size=3))
def test_from_patches_undoes_to_patches(axes):
    shape, patch = [count * size for count, size in axes], [size for _, size in axes]
    X = np.arange(2 * np.prod(shape)).reshape(2, *shape)
    P = to_patches(X, patch)
    assert np.array_equal(from_patches(P, shape, patch), X)
    assert np.array_equal(from_patches(P[1], shape, patch), X[1])


@pytest.mark.parametrize("patch", [0, -2, 2.0, True, "2", None, (2,), (2, 2, 2), 3])
def test_a_patch_that_cannot_tile_is_refused(patch):
    with pytest.raises(ValueError, match="patch"):
        to_patches(np.zeros((1, 4, 6)), patch)
