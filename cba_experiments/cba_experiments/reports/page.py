"""One HTML file that needs nothing else."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from cba_core.terminal.sheet import Sheet

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777")
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler("color", COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3ad",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "font.size": 9.5,
    "legend.frameon": False,
    "lines.markersize": 4,
    "text.parse_math": False,  # names and labels are the user's text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "cba",
}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Figure

    def saved(self, kind: str) -> bytes:
        """Return the figure as `svg` or `pdf`, with the same bytes every time."""
        with matplotlib.rc_context(_STYLE):
            file = io.BytesIO()
            undated = {"Date" if kind == "svg" else "CreationDate": None}
            self.figure.savefig(file, format=kind, metadata=undated)
        return file.getvalue()

    @cached_property
    def svg(self) -> bytes:
        return self.saved("svg")

    @property
    def image(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    charts: Sequence[Chart] = ()
    sheets: Sequence[Sheet] = ()


def chart(title: str, caption: str, draw: Callable[[Axes], object]) -> Chart:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.2, 2.9), layout="constrained")
        draw(figure.subplots())
    return Chart(title, caption, figure)


def page(
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    headline: Sequence[tuple[str, str]] = (),
) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(title=title, subtitle=subtitle, sections=sections, headline=headline)
