"""The report as one HTML page."""

import jinja2
import msgspec

from air.maps import SHUFFLES, Findings, map_names
from air.models import MODELS
from air.report import _tables as tables
from air.report._contents import SECTIONS, linear_models
from air.report._embed import browser_data, embed_file
from air.report._methods import Methods, shown_config
from air.report._people import Example
from air.report._summary import summary
from air.report._words import MAP_NAMES, MODEL_NAMES
from air.report.figures import backdrop_of, shown_map
from air.run import Run


def render(run: Run) -> str:
    """Every value is escaped: users' text stays text."""
    work, files, featured = run.work, run.files, run.settings.featured
    drawn = {name: shown_map(run, featured, name) for name in map_names(featured)}
    # The browser opens on the first layer, which must not be noise even when nothing was found.
    tested = "What survives the test" + ("" if run.highlighted.any() else " (nothing)")
    layers = {tested: drawn["pattern"] * run.highlighted}
    layers |= {f"{label} (untested)": drawn[name] for name, label in MAP_NAMES.items() if name in drawn}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("air.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("report.html").render(
        run=run,
        config=run.settings,
        outcome=run.outcome,
        sections=SECTIONS,
        names=MODEL_NAMES,
        models=MODELS,
        linear_models=len(linear_models(run.settings)),
        slices=len(work.space.grid.positions()),
        summary=summary(run),
        findings=msgspec.convert(work.json(files.findings), Findings),
        notes=work.json(files.description)["notes"],
        image_notes=work.json(files.image_notes),
        versions=work.json(files.provenance)["versions"],
        tables=tables,
        picture=lambda name: embed_file(work.checked(files.figure(f"{name}.png"))),
        person_picture=lambda name: embed_file(work.checked(files.person_figures) / f"{name}.png"),
        worst_scans=embed_file(min(work.checked(files.qc_sheets).glob("sheet-*.png"))),
        browser=browser_data(layers, backdrop_of(run)),
        people=msgspec.convert(work.json(files.explained), list[Example]),
        shuffles=SHUFFLES,
        methods=Methods(run),
        shown_config=shown_config(run.settings.config),
    )
