"""Small pieces of the sentences that the user reads."""

from collections.abc import Iterable


def some(items: Iterable[object], limit: int = 3) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def spell(value: object) -> str:
    """A number without a needless .0, and anything else as it is."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)
