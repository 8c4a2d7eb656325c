"""Numbers such as -9 and 999, which studies write where nothing was measured."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

_CODE = re.compile(r"-[1-9]|[89]|-1000+|-32768|-?(?:9+[5-9]|77+|88+|555+|666+|9+\.9+|88+\.8+)")
SMALL_NEGATIVES = {-1, -2, -3, -4, -5, -6}  # real wherever a column runs below zero
_WILD = 5  # spans of the other values
_ENOUGH = 3  # other values, to tell what is far from them
_REPEATED = 3  # rows with one value beyond all the others, which real measurements seldom are


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def find_codes(
    values: Sequence[float], candidates: Collection[float], is_change: bool = False
) -> tuple[set[float], set[float]]:
    """The `candidates` that stand for missing among a column's `values`, and those that only may."""
    rest = sorted(value for value in values if value not in candidates)
    negative = {value for value in candidates if value < 0}
    is_signed = is_change or _is_signed(rest, negative)
    codes, doubtful, counts = set() if is_signed else negative, set(), Counter(values)
    if is_signed and rest and rest[0] >= 0 and sum(counts[value] for value in negative) < len(values) / 4:
        doubtful |= negative  # nothing but these few says that the column runs below zero
    in_points = is_signed and all((2 * value).is_integer() for value in rest)
    if in_points:
        candidates = set(candidates) - SMALL_NEGATIVES
        rest = sorted(value for value in values if value not in candidates)
    if len(rest) < _ENOUGH:
        largest = max(map(abs, rest), default=0)
        return codes | {v for v in candidates if (v <= -99 or v >= 888) and abs(v) > 5 * largest}, set()

    low, high = sure = rest[0], rest[-1]
    typical = statistics.median([value for value in rest if value > 0] or [1])
    may_jump = is_change and in_points and len(set(rest)) > _ENOUGH  # one person can lose 9 points
    # Outwards, so that a real 88 can vouch for a real 99.
    for value in sorted(set(candidates) - codes, key=lambda value: _gap(value, rest[0], rest[-1])):
        needed = 0.5 if counts[value] >= _REPEATED else math.inf if may_jump and abs(value) < 10 else 1
        is_apart = _gap(value, low, high) > needed
        is_dwarfed = 10 < value < low and low / value > max(3, high / low)  # 999 among volumes in mm3
        if is_dwarfed or (is_apart and _is_out_of_scale(value, low, high, typical)):
            codes.add(value)
            continue
        low, high = min(low, value), max(high, value)
        if _gap(value, *sure) > 0.5:
            doubtful.add(value)
        else:
            sure = min(sure[0], value), max(sure[1], value)
    return codes, (doubtful | _wild(sorted(counts.keys() - codes))) - codes


def _gap(value: float, low: float, high: float) -> float:
    """How far a value lies beyond the others, in spans of theirs."""
    return max(low - value, value - high) / ((high - low) or math.ulp(1))


def _wild(distinct: Sequence[float]) -> set[float]:
    """The values that are so far from all others that they may be a study's own codes, or slips."""
    if len(distinct) < 2 * _ENOUGH:
        return set()
    low, high, wild = distinct[len(distinct) // 4], distinct[-1 - len(distinct) // 4], set()
    for value in sorted(distinct, key=partial(_gap, low=low, high=high)):
        if _gap(value, low, high) > _WILD:
            wild.add(value)
        else:
            low, high = min(low, value), max(high, value)
    return wild


def _is_signed(rest: Sequence[float], negative: set[float]) -> bool:
    """Whether the column's real values run below zero, as those of a z-score or a change do."""
    if rest and rest[0] < 0:
        return True
    reaches_zero = not rest or rest[0] <= max(1, min(9, (rest[-1] - rest[0]) / 4))
    usual = {-1, -4, -7, -8, -9} if -9 in negative else {-1, -4}
    return reaches_zero and any(value > -9 for value in negative - usual)


def _is_out_of_scale(value: float, low: float, high: float, typical: float) -> bool:
    """A gap is not enough: 99 is far from ages of 88 to 92, and so is the top of any long tail."""
    if value < low:
        return value <= 1.5 * min(low, 0)
    return high <= 0 or value >= high * max(1.5, math.sqrt(high / typical))
