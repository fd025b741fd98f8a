"""What `inspect` finds, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.rec.quantity import RecBracket
from priorcheck.empirical.runtime.digits import down, interval

Columns = dict[str, list[str]]


def _ends(found: Bracket | None) -> str:
    return interval(found.lower, found.upper) if found else ""


def _aligned(columns: Columns) -> str:
    cells = [[name, *rest] for name, rest in columns.items()]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in cells]
    return "\n".join("   ".join(row).rstrip() for row in zip(*padded, strict=True))


@dataclass(frozen=True)
class Hypothesis:
    """`met` is None where a bracket leaves it open. `factor` is the least by which it is missed."""

    theorem: str
    needs: str
    met: bool | None
    found: str
    factor: float | None = None
    applies: bool = True  # if not, `found` says why

    @property
    def outcome(self) -> str:
        if not self.applies:
            return "cannot apply"
        if self.met is False:
            return f"unmet, {down(self.factor, 2)} times over or more" if self.factor else "unmet"
        return "met" if self.met else "undecided"


@dataclass(frozen=True)
class LayerFacts:
    """`rescaled` is the WDC error of `scale`·W, and no scale gets under `floor`.

    `on_range` is the error at the usual scale, ‖W‖²_F = inputs, on the range of the layers before.
    It is None for the first layer, and where its bracket could not be narrow. A convolution has
    no WDC error.
    """

    inputs: int
    outputs: int
    dead: int | None  # an estimate; None for a layer with no ReLU
    stored: Bracket | None = None
    scale: float | None = None
    rescaled: Bracket | None = None
    floor: float | None = None
    on_range: Bracket | None = None


@dataclass(frozen=True)
class RecFacts:
    """`rescaled` brackets the least α of any multiple of A, which is near that of `scale`·A."""

    over: str
    stored: RecBracket
    scale: float
    rescaled: Bracket


@dataclass(frozen=True, repr=False)
class Inspection:
    subject: str
    hypotheses: Sequence[Hypothesis]
    layers: Sequence[LayerFacts] = ()
    gain: float | None = None  # the mean of ‖Ax‖² over unit x
    constants: Sequence[RecFacts] = ()
    latents: int = 0  # on which dead units were looked for
    lipschitz: Bracket | None = None  # of a generator, over all latents
    rric: Bracket | None = None  # of a matrix as stored, on the prior

    def parts(self) -> Iterator[str | Columns]:
        """Lines of text and tables, in the order of reading."""
        yield self.subject
        if layers := self.layers:
            columns = {
                "Layer": [f"{x.inputs} → {x.outputs}{' conv' * (not x.stored)}" for x in layers],
                "Expansion": [f"{x.outputs / x.inputs:.3g}" for x in layers],
                "Dead": ["" if x.dead is None else str(x.dead) for x in layers],
                "WDC error": [_ends(x.stored) for x in layers],
                "Best scale": [f"{x.scale:.4g}" if x.scale else "" for x in layers],
                "Error there": [_ends(x.rescaled) for x in layers],
                "No scale under": ["" if x.floor is None else down(x.floor) for x in layers],
                "On its range": [_ends(x.on_range) for x in layers],
            }
            yield {name: cells for name, cells in columns.items() if any(cells)}
            yield f"Dead is an estimate: never on in {self.latents:,} Gaussian latents."
        if self.lipschitz:
            yield f"Lipschitz constant {self.lipschitz}: a witness, and a certified bound."
        if self.gain is not None:
            yield f"Squared gain {self.gain:.4g}: the mean of ‖Ax‖²/‖x‖². The theorems assume 1."
            yield {
                "α on": [c.over for c in self.constants],
                "As stored": [_ends(c.stored) for c in self.constants],
                "Best scale": [f"{c.scale:.4g}" for c in self.constants],
                "At the best scale": [_ends(c.rescaled) for c in self.constants],
            }
        if self.rric:
            yield f"RRIC as stored {self.rric}: a witness, and a certified bound."
        names = {"Theorem": "theorem", "Needs": "needs", "Found": "found", "": "outcome"}
        yield {name: [getattr(h, x) for h in self.hypotheses] for name, x in names.items()}

    def __repr__(self) -> str:
        return "\n\n".join(x if isinstance(x, str) else _aligned(x) for x in self.parts())
