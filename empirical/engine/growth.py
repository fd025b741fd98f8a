"""Whether an unnamed constant keeps growing, for scaling claims and for `fit_constant`.

Growth is measured as a power of the logarithm of the size. On that scale a dropped logarithm reads
1, a dropped √log reads ½ and a dropped power of the size reads ever more, while a constant that
drifts to a limit reads ever less. docs/growth.md has the rule's error rates and limits.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from priorcheck.empirical.runtime.digits import down, up
from priorcheck.empirical.runtime.exhibits import Row

SPAN = 4  # sizes that are compared differ by at least this factor
MOST_POWER = 0.25  # half-way between a constant and a dropped √log
MOST_IF_SLOWING = 0.4  # allowed where the power has surely halved since the step before
MOST_IF_STEEPENING = 0.1  # allowed where it has surely risen, as that of 5 + √log n does
MARKED = 0.5  # a rise by this share of the draws' own spread must surely slow down
SLOWING = 0.95  # of the slope before; log log n, which is about the slowest growth met, gives 1

Status = Literal["levels off", "undecided", "growing"]


class Estimate(NamedTuple):
    """A value with its confidence bounds."""

    value: float
    low: float
    high: float


class Constant(NamedTuple):
    """The same for C at one size, with the standard deviation of single draws there."""

    value: float
    low: float
    high: float
    spread: float = 0.0


@dataclass(frozen=True)
class Growth:
    """From the size `start` to the harder size `end`, C grows like log(size)^`power`.

    `line` gives the other sizes, if one line of the grid was judged and not their largest C.
    `rising` names a line on which C still grows, below its largest value. With `added`, the power
    is small but the rise is not seen to slow, as when a constant is added to a growing term.
    """

    name: str
    start: float
    end: float
    power: Estimate
    status: Status
    line: str = ""
    rising: str = ""
    added: bool = False

    @property
    def size(self) -> str:
        """What rises as the problem gets harder: n, or 1/eps."""
        return self.name if self.start < self.end else f"1/{self.name}"

    @property
    def exponent(self) -> Estimate:
        """The same growth as a power of the size itself."""
        ratio = _stretch(self.start, self.end) / abs(math.log(self.end / self.start))
        return Estimate(*(ratio * power for power in self.power))

    @property
    def severity(self) -> tuple[bool, bool, float]:
        return self.status == "growing", self.status == "undecided", self.power.high

    @property
    def row(self) -> Row:
        value, low, high = self.power
        measured = f"{value:+.2f}; ≥ {down(low, 2)} and ≤ {up(high, 2)}, each at 95%"
        measured = "unknown" if math.isnan(value) else measured
        return Row(f"its growth as a power of log {self.size}", "≤ 0", measured, "estimate")

    def __str__(self) -> str:
        value, low, high = self.power
        text = f"from {self.name} = {self.start:g} to {self.end:g}"
        if self.line:
            text += f" at {self.line}"
        if math.isnan(value):
            return f"{text} it could not be measured"
        text += f" it goes like (log {self.size})^p with p ≈ {value:.2f}"
        text += f" (95% bounds {down(low, 2)} and {up(high, 2)})"
        if self.added:
            text += ", which is small, but its rise is not seen to slow down"
        if self.rising:
            text += f", though it still rises at {self.rising}, below its largest value"
        return text


def settled(growths: Sequence[Growth]) -> bool:
    """Whether more draws would leave the outcome as it is."""
    return any(growth.status == "growing" for growth in growths) or all(
        growth.status == "levels off" or not _far_apart(growth.start, growth.end)
        for growth in growths
    )


def _far_apart(start: float, end: float) -> bool:
    return max(start / end, end / start) >= SPAN * (1 - 1e-9)


def _stretch(start: float, end: float, shift: float = math.e) -> float:
    """The rise of log log(shift + size), where an accuracy counts as the size 1/accuracy."""
    sign = 1 if start < end else -1
    return math.log(math.log(shift + end**sign) / math.log(shift + start**sign))


def _rise(old: Estimate | Constant, new: Estimate | Constant, stretch: float) -> Estimate:
    """Per unit of `stretch`. The two sizes' draws are independent, so their errors add in squares."""
    rise = new.value - old.value
    low = rise - math.hypot(new.value - new.low, old.high - old.value)
    high = rise + math.hypot(new.high - new.value, old.value - old.low)
    return Estimate(*(x / stretch for x in (rise, low, high)))


def _power(line: Mapping[float, Constant], start: float, end: float) -> Estimate:
    if min(line[start].value, line[end].value) <= 0:
        if line[end].high <= 0:
            return Estimate(0, 0, 0)  # any C will do at the harder size
        if line[start].high <= 0 < line[end].low:
            return Estimate(math.inf, math.inf, math.inf)
        return Estimate(math.nan, -math.inf, math.inf)
    old, new = (
        Estimate(*(math.log(x) if x > 0 else -math.inf for x in line[size][:3]))
        for size in (start, end)
    )
    return _rise(old, new, _stretch(start, end))


def _plain_stretch(line: Mapping[float, Constant], start: float, end: float) -> float:
    """Without the shift where the sizes allow, since it makes log log n seem to slow down."""
    easiest = min(line) if start < end else 1 / max(line)
    return _stretch(start, end, 0 if easiest >= 2 else math.e)


def _slope(line: Mapping[float, Constant], start: float, end: float) -> Estimate:
    """The rise of C itself on the same scale, which an added constant does not change."""
    return _rise(line[start], line[end], _plain_stretch(line, start, end))


def _behind_a_constant(
    line: Mapping[float, Constant], sizes: Sequence[float], start: float, last_look: bool
) -> Status:
    """10 + √log n has a small power. But it rises by much beside its noise, and does not slow."""
    end, slope = line[sizes[-1]], _slope(line, start, sizes[-1])
    marked = max(MARKED * end.spread, 1e-9 * end.value) / _plain_stretch(line, start, sizes[-1])
    # While more draws can be had, a marked rise must be ruled out, and not merely unproved.
    small = slope.high <= marked or (last_look and (slope.low <= 0 or slope.value <= marked))
    if start == sizes[0]:
        if small or len(sizes) < 3:
            return "levels off" if small else "undecided"
        slope = _slope(line, start := sizes[len(sizes) // 2], sizes[-1])
    before = _slope(line, (_well_before(sizes, start) or sizes[:1])[-1], start)
    if small:  # but small steps add up, if they do not shrink
        total = end.low - line[sizes[0]].high > max(MARKED * end.spread, 1e-9 * end.value)
        keeps_on = min(slope.low, before.low) > 0 and slope.value > SLOWING * before.value
        return "undecided" if total and keeps_on else "levels off"
    error = math.hypot(slope.high - slope.value, before.value - before.low)
    if slope.value + error < SLOWING * before.value:
        return "levels off"
    steady = slope.low > marked and slope.value - error > SLOWING * before.value
    return "growing" if steady else "undecided"


def _well_before(sizes: Sequence[float], end: float) -> list[float]:
    """Of sizes that run from easy to hard, those easier than `end` by the factor SPAN."""
    return [size for size in sizes[: sizes.index(end)] if _far_apart(size, end)]


def middle(sizes: Sequence[float]) -> float:
    """The last easy size: well before the hardest, and not past the grid's geometric middle."""
    half = abs(math.log(sizes[-1] / sizes[0])) / 2 + 1e-9
    early = _well_before(sizes, sizes[-1])
    return [size for size in early if abs(math.log(size / sizes[0])) <= half][-1]


def _step(
    name: str, line: Mapping[float, Constant], sizes: Sequence[float], start: float, last_look: bool
) -> Growth:
    power = _power(line, start, sizes[-1])
    passes_below = fails_above = MOST_POWER
    if start != sizes[0]:
        before = _power(line, (_well_before(sizes, start) or sizes[:1])[-1], start)
        if power.high < before.low / 2:
            passes_below = MOST_IF_SLOWING
        if power.value < before.value / 2:  # more draws may yet show that it slows
            fails_above = MOST_IF_SLOWING
        if power.low > max(before.high, MOST_IF_STEEPENING):
            passes_below = fails_above = MOST_IF_STEEPENING
    if power.high < passes_below:
        status = _behind_a_constant(line, sizes, start, last_look)
        return Growth(name, start, sizes[-1], power, status, added=status != "levels off")
    status = "growing" if power.low > fails_above else "undecided"
    return Growth(name, start, sizes[-1], power, status)


def _along(
    name: str, line: Mapping[float, Constant], sizes: Sequence[float], last_look: bool
) -> Growth:
    """The last step is the least biased by lower-order terms; a longer one is less noisy."""
    starts = _well_before(sizes, sizes[-1])
    if not starts:
        # So narrow a grid can show growth, but cannot exclude it.
        growth = _step(name, line, sizes, sizes[0], last_look)
        return growth if growth.status == "growing" else replace(growth, status="undecided")
    last, longer = (
        _step(name, line, sizes, start, last_look) for start in (starts[-1], middle(sizes))
    )
    # The last step must point the same way: an early fall or rise says little about the end.
    leaning = "levels off" if last.power.value < MOST_POWER and not last.added else "growing"
    return (
        longer if last.status == "undecided" and longer.status in (leaning, "undecided") else last
    )


def directions(values: Sequence[float]) -> list[list[float]]:
    """The sizes from easy to hard. An accuracy gets harder as it falls, a count as it rises.

    Sizes that lie well on both sides of 1 may be either, so they are read both ways.
    """
    sizes = sorted(set(values))
    rises = sizes[-1] >= SPAN or sizes[0] * sizes[-1] >= 1
    return [sizes] * rises + [sizes[::-1]] * (sizes[0] < 1)


def judge(
    name: str, cells: Sequence[tuple[Mapping[str, Any], Constant]], last_look: bool = True
) -> Growth:
    """How C grows with the size `name`, given its estimate at each point of a full grid.

    One C must serve every point, so what counts is the largest over the other sizes. A single
    line may rise towards that and stop, as ‖A‖/√max(m, n) does in n until n = m.
    """
    lines: dict[str, dict[float, Constant]] = {}
    for cell, constant in cells:
        others = ", ".join(f"{other} = {size}" for other, size in cell.items() if other != name)
        lines.setdefault(others, {})[float(cell[name])] = constant
    largest = {
        size: Constant(*map(max, zip(*(line[size] for line in lines.values()), strict=True)))
        for size in next(iter(lines.values()))
    }
    growths = []
    for sizes in directions(list(largest)):
        growth = _along(name, largest, sizes, last_look)
        each = [
            replace(_along(name, line, sizes, last_look), line=label)
            for label, line in lines.items()
        ]
        steepest = max(each, key=lambda one: one.severity)
        if (growth.status == "levels off" or growth.added) and steepest.status == "growing":
            # If every line rises, none shows a ceiling: a large term may be hiding a growing one.
            hidden = all(one.power.low > 0 for one in each)
            growth = steepest if hidden else replace(growth, rising=steepest.line)
        growths.append(growth)
    return max(growths, key=lambda growth: growth.severity)
