"""Figures and pages. Names are loaded when first used, so that a job pays only for what it draws."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from air.report._contents import figure_formats, figure_names

if TYPE_CHECKING:
    from air.report._fonts import check_font
    from air.report._page import render
    from air.report._people import draw_examples, draw_scored
    from air.report._qc import contact_sheets
    from air.report._style import COLORS, PAGE_WIDTH, SIGNED, save_figure, use_style
    from air.report.figures import draw

_LAZY = {
    "figures": ("draw",),
    "_fonts": ("check_font",),
    "_page": ("render",),
    "_people": ("draw_examples", "draw_scored"),
    "_qc": ("contact_sheets",),
    "_style": ("COLORS", "PAGE_WIDTH", "SIGNED", "save_figure", "use_style"),
}
__all__ = ["COLORS", "PAGE_WIDTH", "SIGNED", "contact_sheets", "draw", "draw_examples", "draw_scored"]
__all__ += ["check_font", "figure_formats", "figure_names", "render", "save_figure", "use_style"]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"air.report.{module}"), name)
    raise AttributeError(f"module 'air.report' has no attribute {name!r}")
