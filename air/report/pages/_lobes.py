"""The regions of the default atlas, gathered into the parts by which a clinician describes a brain."""

import re

import numpy as np
from numpy.typing import NDArray

from air.imaging import Atlas

# The first pattern that a region's name matches decides.
_PARTS = {
    "the insula and opercula": "insular|operculum|opercular cortex",
    "the cingulate cortex": "cingulate",
    "the temporal lobe": "temporal|hippocamp|amygdala|planum|heschl",
    "the frontal lobe": "frontal|precentral|juxtapositional|subcallosal",
    "the parietal lobe": "parietal|postcentral|supramarginal|angular|precune",
    "the occipital lobe": "occipital|calcarine|cuneal|lingual",
    "the deep nuclei": "thalamus|caudate|putamen|pallidum|accumbens",
    "the ventricles and their margins": "ventric",
    "the brainstem": "brain-stem",
    "the cerebellum": "cerebellum",
    "the deep white matter": "white matter",
}


def part_of(region: str) -> str:
    return next(part for part, pattern in _PARTS.items() if re.search(pattern, region, re.IGNORECASE))


def shares_by_part(atlas: Atlas, voxels: NDArray[np.bool_]) -> dict[str, float]:
    """The share of `voxels` in each part, the largest first."""
    shares = dict.fromkeys(_PARTS, 0.0)
    for label, name in atlas.names.items():
        shares[part_of(name)] += float(np.mean(atlas.labels[voxels] == label))
    return dict(sorted(shares.items(), key=lambda pair: -pair[1]))
