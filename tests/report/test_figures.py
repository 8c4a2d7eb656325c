import nibabel as nib
import numpy as np
import pytest
from matplotlib.figure import Figure

from air.imaging import Grid, Preprocessing, Slab, grid_for
from air.report._brain import Backdrop, Cut
from air.report._map_figures import findings_figure


def red_spots(ax):
    """The millimetre coordinates of the red pixels of a panel, across and up."""
    image = ax.images[0]
    pixels, (left, right, bottom, top) = np.asarray(image.get_array(), int), image.get_extent()
    assert (image.origin, ax.get_xlim(), ax.get_ylim()) == ("lower", (left, right), (bottom, top))
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 40)
    height, width = pixels.shape[:2]
    return np.column_stack(
        [left + (columns + 0.5) / width * (right - left), bottom + (rows + 0.5) / height * (top - bottom)]
    )


@pytest.mark.parametrize("slab", [None, Slab("coronal", 24), Slab("axial"), Slab("sagittal", position=-20)])
def test_one_surviving_voxel_is_drawn_where_it_is(slab):
    grid = grid_for(None, Preprocessing("mni"), slab)
    voxel = np.rint(nib.affines.apply_affine(np.linalg.inv(grid.affine), (-25, 10, 15))).astype(int)
    block = np.zeros(grid.shape, bool)
    block[tuple(voxel)] = True
    spot = grid.from_ras(block)

    figure = findings_figure(1.0 * spot, spot, Backdrop(grid, np.ones(spot.shape)))

    panels = [ax for ax in figure.axes if ax.images and len(red_spots(ax))]
    assert len(panels) == (1 if slab else 3)
    for ax in panels:
        axis = "xyz".index(ax.get_title()[0])
        expected = np.delete(nib.affines.apply_affine(grid.affine, voxel), axis)
        np.testing.assert_allclose(red_spots(ax).mean(axis=0), expected, atol=0.1)
        assert ax.texts[0].get_text() == ("back" if axis == 0 else "L")


def test_a_persons_map_stops_short_of_the_skin():
    head = np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0) < 15
    backdrop = Backdrop(Grid(head.shape, np.eye(4)), 1.0 * head)
    reach = []
    for drawn in (backdrop, backdrop.without_surface()):
        ax = Figure().subplots()
        drawn.draw(ax, Cut(0, 20), 1.0 * head)
        reach.append(np.linalg.norm(red_spots(ax) - 19.5, axis=1).max())
    assert reach[0] > 14.5 > 13 > reach[1] > 9
