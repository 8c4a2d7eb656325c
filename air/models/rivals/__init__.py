"""The methods that the paper compares AIR with. Each tunes itself in ``fit(X, y, groups=person)``."""

from air.models.rivals._dkn import DKN
from air.models.rivals._lrmr import LRMR
from air.models.rivals._ols import OLS
from air.models.rivals._trlasso import TRLasso
from air.models.rivals._vit import ViT

__all__ = ["DKN", "LRMR", "OLS", "TRLasso", "ViT"]
