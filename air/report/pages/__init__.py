"""The report, its methods text, and the page of one person."""

from air.report.pages._methods import methods_markdown
from air.report.pages._people import draw_examples, write_scored, write_unscored
from air.report.pages._report import render

__all__ = ["draw_examples", "methods_markdown", "render", "write_scored", "write_unscored"]
