"""Each layout lists its scans and says how they meet the scores. None imports another."""

from air.cohort.layouts.adni import adni_scan, match_adni, score_days
from air.cohort.layouts.bids import bids_scan, match_bids, rows_of_session
from air.cohort.layouts.files import id_by_pattern, id_part, match_files

LAYOUTS = {"files": match_files, "adni": match_adni, "bids": match_bids}

__all__ = ["LAYOUTS", "adni_scan", "bids_scan", "id_by_pattern", "id_part", "rows_of_session", "score_days"]
