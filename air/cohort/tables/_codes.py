"""Numbers such as -9 and 999, which studies write where nothing was measured."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence

_CODE = re.compile(r"-[1-9]|[89]|-?(?:9+[5-9]|77+|88+|555+|666+|9+\.9+|88+\.8+)")
_USUAL_NEGATIVES = {-1, -4, -9}
_ENOUGH = 3  # other values, to tell what is far from them
_REPEATED = 3  # rows with one value beyond all the others, which real measurements seldom are


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def find_codes(values: Sequence[float], candidates: Collection[float]) -> tuple[set[float], set[float]]:
    """The `candidates` that stand for missing among a column's `values`, and those that only may."""
    rest = sorted(value for value in values if value not in candidates)
    negative = {value for value in candidates if value < 0}
    codes = set() if _is_signed(rest, negative) else negative
    if len(rest) < _ENOUGH:
        largest = max(map(abs, rest), default=0)
        return codes | {v for v in candidates if (v <= -99 or v >= 888) and abs(v) > 5 * largest}, set()

    low, high = rest[0], rest[-1]
    typical = statistics.median([value for value in rest if value > 0] or [1])
    counts, doubtful = Counter(values), set()
    # Outwards, so that a real 88 can vouch for a real 99.
    for value in sorted(set(candidates) - codes, key=lambda value: max(low - value, value - high)):
        gap = max(low - value, value - high) / ((high - low) or math.ulp(1))  # in spans of the rest
        is_apart = gap > (0.5 if counts[value] >= _REPEATED else 1)
        is_dwarfed = 10 < value < low and low / value > max(3, high / low)  # 999 among volumes in mm3
        if is_dwarfed or (is_apart and _is_out_of_scale(value, low, high, typical)):
            codes.add(value)
            continue
        if gap > 0.5 or (value < 0 <= low and len(negative) == 1):
            doubtful.add(value)
        low, high = min(low, value), max(high, value)
    return codes, doubtful


def _is_signed(rest: Sequence[float], negative: set[float]) -> bool:
    """Whether the column's real values run below zero, as those of a z-score or a change do."""
    if rest and rest[0] < 0:
        return True
    reaches_zero = not rest or rest[0] <= max(1, (rest[-1] - rest[0]) / 4)
    return reaches_zero and any(value > -9 for value in negative - _USUAL_NEGATIVES)


def _is_out_of_scale(value: float, low: float, high: float, typical: float) -> bool:
    """A gap is not enough: 99 is far from ages of 88 to 92, and so is the top of any long tail."""
    if value < low:
        return value <= 1.5 * min(low, 0)
    return high <= 0 or value >= high * max(1.5, math.sqrt(high / typical))
