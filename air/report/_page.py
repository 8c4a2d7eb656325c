"""The report as one HTML page."""

from collections.abc import Callable
from typing import Any

import jinja2

from air.evaluation import coefficients_of
from air.imaging import Grid
from air.maps import SHUFFLES
from air.report import _tables as tables
from air.report._methods import Methods, shown_config
from air.report._run import Run
from air.report._summary import summary
from air.report._words import MODEL_NAMES


def render(
    run: Run, grid: Grid, picture: Callable[[str], str], browser: dict[str, Any], people: list[dict[str, Any]]
) -> str:
    """`picture` turns a figure's name into a data URL. Every value is escaped: users' text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("air.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("report.html").render(
        run=run,
        config=run.config,
        outcome=run.outcome,
        names=MODEL_NAMES,
        coefficients_of=coefficients_of,
        linear_models=sum("C" in coefficients_of(model) for model in run.config["models"]),
        slices=len(grid.positions()),
        summary=summary(run),
        tables=tables,
        picture=picture,
        browser=browser,
        people=people,
        shuffles=SHUFFLES,
        methods=Methods(run, grid),
        shown_config=shown_config(run.config),
    )
