"""Figures and the page."""

from air import report
from air.files import write_json, write_text
from air.imaging import Preprocessing
from air.run import Run


def qc_sheets(run: Run, preprocessing: Preprocessing, show_ids: bool, footer: str) -> None:
    paths, labels = dict(run.work.matched.set_index("id")["path"]), run.work.labels(show_ids)
    report.contact_sheets(run.qc, paths, preprocessing, run.files.cache, labels, run.files.qc_sheets, footer)


def figures(run: Run, names: list[str]) -> None:
    for name in names:
        report.save_figure(run.figure(name), run.files.figure(name), report.footer_of(run, name))


def people(run: Run) -> None:
    write_json(run.files.explained, report.draw_examples(run, run.files.person_figures))


def page(run: Run) -> None:
    write_text(run.files.report, report.render(run))
