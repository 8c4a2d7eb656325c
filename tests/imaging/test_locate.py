"""The mean image of an aligned cohort is found in MNI space, or else no place is guessed."""

import nibabel as nib
import numpy as np
import pytest

from air.imaging import Grid, Preprocessing, Slab, cut, locate, prepare_scan
from air.imaging._grid import MNI_AFFINE, cut_block
from air.imaging._template import grid_template

ELSEWHERE = nib.affines.from_matvec(np.diag([0.9, 0.95, 0.85]), (90, 100, 80))


@pytest.mark.parametrize("slab", [Slab(count=3, position=25), Slab("sagittal", 3, -30)])
def test_a_slab_in_another_space_comes_back_to_its_place_and_side(slab):
    anatomy, truth = cut_block(grid_template(), MNI_AFFINE, slab)
    found = locate(anatomy, Grid(truth.shape, ELSEWHERE @ truth.affine, truth.axis))
    voxels = np.argwhere(truth.to_ras(anatomy) > 0.3)
    assert np.linalg.norm(nib.affines.apply_affine(found.affine - truth.affine, voxels), axis=1).mean() < 1.5


@pytest.mark.parametrize("alter", [lambda a: a[:, :, ::-1], lambda a: 1.0 * (a > 0.3), np.zeros_like])
def test_a_slab_that_is_upside_down_or_only_an_outline_has_no_place(alter):
    anatomy, grid = cut_block(grid_template(), MNI_AFFINE, Slab(count=3))
    assert locate(alter(anatomy), grid) is None


def test_the_oasis_slabs_lie_through_the_body_of_the_hippocampus(real_data):
    paths = sorted((real_data / "oasis1/nifti").iterdir())[:20]
    slabs, grids = zip(
        *(cut(prepare_scan(path, Preprocessing("aligned")), Slab()) for path in paths), strict=True
    )
    assert locate(np.mean(slabs, axis=0), grids[0]).positions().mean() == pytest.approx(-26, abs=5)
