"""The look that all figures share, and the one way they are saved."""

import textwrap
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from air.files import atomic

# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999", "#F0E442")
SIGNED = "RdBu_r"
PAGE_WIDTH = 7.2  # inches: a figure of this width prints at its true size on A4 and Letter


def use_style() -> None:
    mpl.use("Agg")
    mpl.rcParams.update(
        {
            "font.size": 8,
            "axes.titlesize": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": f"cycler(color={list(COLORS)})",
            "legend.frameon": False,
            "figure.constrained_layout.use": True,
            "figure.titlesize": 10.5,
            # Text stays editable. Embedding a font is slow, so figures keep to one: no bold and no italic.
            "pdf.fonttype": 42,
            # Labels hold users' column names and ids, in which a dollar sign is only a dollar sign.
            "text.parse_math": False,
        }
    )


def save_figure(figure: Figure, stem: str | Path, stamp: str = "", draft: bool = False) -> None:
    """Write ``<stem>.png`` at 300 dpi and ``<stem>.pdf``, with `stamp` at the foot. A `draft` is only a coarse PNG."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(stamp, round(18 * width))
    figure.text(0.995, 0, "\n".join(lines), ha="right", va="top", fontsize=7, color="#555555")
    page = Bbox([[0, -0.125 * len(lines)], [width, height]])
    if layout := figure.get_layout_engine():  # once, and not again for each file
        layout.execute(figure)
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        with atomic(f"{stem}.png") as partial:
            figure.savefig(
                partial, dpi=200 if draft else 300, bbox_inches=page, pil_kwargs={"compress_level": 1}
            )
        if not draft:
            with atomic(f"{stem}.pdf") as partial:
                figure.savefig(partial, dpi=200, bbox_inches=page, metadata={"CreationDate": None})
