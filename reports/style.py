"""The look of every figure, and saving one so that a rerun gives the same bytes."""

import io
import logging
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
INK = "#333333"

_SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "mathtext.fontset": "dejavusans",
    "pdf.fonttype": 42,
    "svg.hashsalt": "priorcheck",
    "text.usetex": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

# Embedding some of Matplotlib's own fonts logs a complaint about their dates.
logging.getLogger("fontTools.ttLib.tables._h_e_a_d").setLevel(logging.ERROR)


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_SETTINGS)


def render(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=suffix, dpi=200, metadata=_UNDATED.get(suffix))
    return buffer.getvalue()
