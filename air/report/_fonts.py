"""Fonts for users' text, which may be in any script."""

import difflib
import warnings
from collections.abc import Container, Iterator
from functools import cache

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

from air.errors import InputError

DEFAULT_FONT = "DejaVu Sans"  # ships with matplotlib
_REGULAR = (400, 500, "normal")
_PLACEHOLDERS = "Last Resort"  # matplotlib's font of boxes, which claims every character


def check_font(name: str | None) -> str:
    """The installed family that `figures.font` names, in any case."""
    installed = {family.casefold(): family for family in _families()}
    wanted = (name or DEFAULT_FONT).casefold()
    if wanted in installed:
        return installed[wanted]
    near = difflib.get_close_matches(wanted, installed, n=3, cutoff=0.3) or [DEFAULT_FONT.casefold()]
    raise InputError(
        f"`figures.font` is {name}, which matplotlib does not find. Choose an installed font, such as "
        f"{', '.join(installed[each] for each in near)}, or leave the key out. After installing a font, "
        "delete fontlist-*.json from matplotlib's cache folder."
    )


def add_fallbacks(figure: Figure) -> None:
    """Give each text the installed fonts that its characters need, and warn of those that no font has."""
    nowhere: set[str] = set()
    for text in _texts(figure):
        families = list(text.get_fontfamily())
        missing = {letter for letter in text.get_text() if letter.isprintable()}
        missing -= {letter for letter in missing for family in families if _has(family, letter)}
        for family in [DEFAULT_FONT, *_families(_REGULAR)] if missing else []:
            if found := {letter for letter in missing if _has(family, letter)}:
                families.append(family)
                missing -= found
            if not missing:
                break
        text.set_fontfamily(families)
        nowhere |= missing
    if nowhere:
        _warn_once("".join(sorted(nowhere)))


def _texts(artist: Artist) -> Iterator[Text]:
    """Hidden rulers are passed over: looking into one builds its ticks, which is slow."""
    if isinstance(artist, Text):
        yield artist
    elif not isinstance(artist, Axis) or artist.axes.axison:
        for child in artist.get_children():
            yield from _texts(child)


@cache
def _warn_once(letters: str) -> None:
    warnings.warn(
        f"No installed font has the characters {letters}, so figures show boxes in their place. "
        "Install a font for them, such as Noto Sans, or give other words under `labels`.",
        stacklevel=1,
    )


def _families(weights: Container[int | str] | None = None) -> list[str]:
    names = {font.name for font in font_manager.fontManager.ttflist if not weights or font.weight in weights}
    # TeX's fonts (cmr10, ...) keep other symbols under the codes of letters.
    usable = (name for name in names if not name.startswith((_PLACEHOLDERS, "cm")))
    return sorted(usable, key=lambda name: ("Sans" not in name, name))


@cache
def _has(family: str, letter: str) -> bool:
    faces = [font for font in font_manager.fontManager.ttflist if font.name == family]
    weight = next(
        (font.weight for font in faces if font.weight in _REGULAR), faces[0].weight if faces else None
    )
    path = font_manager.findfont(font_manager.FontProperties(family=[family], weight=weight))
    return bool(font_manager.get_font(path).get_char_index(ord(letter)))
