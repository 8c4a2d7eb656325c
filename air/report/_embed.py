"""Pictures as data URLs, so that the page is one file."""

import base64
import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from air.report.figures import PLANES, Backdrop, Cut, Layer

_WIDTH = 1620  # pixels: 225 dpi on the printed page


def embed_file(path: str | Path) -> str:
    with Image.open(path) as image:
        picture = image.convert("RGB")
    picture.thumbnail((_WIDTH, 4 * _WIDTH), Image.Resampling.LANCZOS)
    return _url(picture, quality=88, method=2)


def browser_data(layers: dict[str, NDArray], backdrop: Backdrop) -> dict[str, object]:
    """What the slice browser shows: for each plane and slice, the anatomy and a picture of each layer."""
    limits = {name: float(np.abs(values).max()) or 1.0 for name, values in layers.items()}
    planes = []
    for axis in [backdrop.axis] if backdrop.is_slab else [1, 2, 0]:
        cuts = [Cut(axis, index) for index in range(backdrop.grid.shape[axis])]
        left, right, bottom, top = backdrop.extent(cuts[0])
        slices = [
            {
                "place": backdrop.place(cut),
                "anatomy": _url(_picture(204 * backdrop.anatomy(cut)), quality=85),
                "layers": [_overlay(backdrop.picture(layers[name], cut) / limits[name]) for name in layers],
            }
            for cut in cuts
        ]
        planes.append(
            {
                "name": PLANES[axis],
                "sides": cuts[0].sides,
                "aspect": (right - left) / (top - bottom),
                "slices": slices,
            }
        )
    scale = _overlay(np.linspace(-1, 1, 128)[None])
    return {
        "planes": planes,
        "layers": [{"name": n, "limit": f"{limits[n]:.2g}" if layers[n].any() else None} for n in layers],
        "scale": scale,
    }


def _overlay(values: NDArray) -> str:
    colours = np.array([(21, 96, 189, 230)] * 100 + [(0, 0, 0, 0)] * 55 + [(207, 58, 36, 230)] * 100)
    return _url(_picture(Layer(values, 1, colours).coloured(values)), lossless=True, method=0)


def _picture(rows_from_the_bottom: NDArray) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(rows_from_the_bottom[::-1], np.uint8))


def _url(picture: Image.Image, **options: object) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "WEBP", **options)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
