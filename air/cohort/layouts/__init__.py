"""Each layout lists its scans and says how they meet the scores. None imports another."""

from air.cohort.layouts.adni import match_adni
from air.cohort.layouts.bids import match_bids
from air.cohort.layouts.files import match_files

LAYOUTS = {"files": match_files, "adni": match_adni, "bids": match_bids}
