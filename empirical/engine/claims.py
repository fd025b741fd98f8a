"""A claim: a statement, the instances that it speaks of, and a function that tests one."""

import hashlib
import inspect
import math
import re
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from priorcheck.empirical.engine.reals.origins import note_callers
from priorcheck.empirical.runtime import Effort, by_effort, positive, whole
from priorcheck.empirical.runtime.exhibits import Exhibit, Row
from priorcheck.theory.steps import Step

Instance = dict[str, Any]
Role = Literal[
    "statement", "proof step", "detail", "hypothesis", "experiment", "repair", "addition"
]

# Ids name files, so they have no separators, and no capitals for a file system to fold.
ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
MOST_DRAWS = 10_000_000  # instances of one claim


def _constants(function: Any) -> Instance:
    return getattr(function, "__kwdefaults__", None) or {}


def _with(function: Any, change: Instance) -> Any:
    """A plain function, unlike a partial, so that the prover reads it as it reads the original."""
    if not (own := _constants(function)):
        return function
    parts = function.__code__, function.__globals__, function.__name__, function.__defaults__
    copy = types.FunctionType(*parts, function.__closure__)
    copy.__kwdefaults__ = {name: change.get(name, value) for name, value in own.items()}
    return copy


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """Made by the `claim` decorator, which explains the fields. Calling it calls `body`.

    >>> pc.claim("sixths")(lambda: pc.at_most(6, 7))
    Claim('sixths', cases)
    """

    id: str
    body: Callable[..., Any]
    forall: Mapping[str, Any] | None = None
    aimed: Callable[[np.random.Generator], Iterable[Instance]] | None = None
    cases: Sequence[Instance] | None = None
    probability: float | None = None
    sizes: Mapping[str, Sequence[float]] | None = None
    draw: Callable[..., Instance] | None = None
    draws: int | None = None
    every_constant: Callable[[], Sequence[Step]] | None = None
    thorough_only: bool = False
    title: str = ""
    source: str = ""
    role: Role = "statement"
    exhibit: Callable[[np.random.Generator], Exhibit] | None = None
    sharp: Callable[[np.random.Generator], Sequence[Row]] | None = None
    tightened: Instance | Sequence[Instance] = ()
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not ID.fullmatch(self.id):
            raise ValueError(
                f"a claim's id takes up to 100 lower-case letters, digits and . _ -, got {self.id!r}"
            )
        try:
            self._validate()
        except ValueError as error:
            raise ValueError(f"claim {self.id}: {error}") from None
        note_callers()
        try:
            text = inspect.getsource(self.body).encode()
        except OSError:  # typed at a prompt
            text = self.body.__code__.co_code
        object.__setattr__(self, "digest", hashlib.sha256(text).hexdigest())

    def _validate(self) -> None:
        kinds = [self.forall or self.aimed, self.cases, self.probability, self.sizes]
        if sum(kind is not None for kind in kinds) > 1:
            raise ValueError("give only one of forall, cases, probability and sizes")
        if (self.draw is not None) != (self.kind in ("random", "scaling")):
            raise ValueError("draw goes with probability or sizes, and each of those needs it")
        if self.probability is not None:
            positive("probability", self.probability, 1)
            if self.draws is None and (needed := self.planned_draws("normal")) > MOST_DRAWS:
                raise ValueError(
                    f"a probability of {self.probability} takes {needed:.1e} draws, and the limit "
                    f"is {MOST_DRAWS:,}; claim at most 0.99999, or give fewer draws= to try to refute it"
                )
        if self.draws is not None:
            whole("draws", self.draws, 2 if self.sizes else 1, MOST_DRAWS)
        if self.cases is not None and not len(self.cases):
            raise ValueError("cases is empty")
        if self.role not in get_args(Role):
            raise ValueError(f"role must be one of {get_args(Role)}, got {self.role!r}")
        for name, values in (self.sizes or {}).items():
            if not len(values) or max(values) < 4 * positive(f"each {name}", min(values)):
                raise ValueError(f"the sizes of {name} must span a factor of at least 4")
        known = {"probability"} if self.probability else set()
        known.update(*(_constants(f) for f in (self.body, self.draw, self.aimed)))
        for change in self.changes:
            if not change or not set(change) <= known:
                raise ValueError(
                    "tightened must name keyword-only arguments with defaults, as in "
                    f"def lemma(x, *, c=4); got {sorted(change)}, and there are {sorted(known)}"
                )
        if self.forall or (self.kind == "cases" and self.cases is None):
            try:
                inspect.signature(self.body).bind(**(self.forall or {}))
            except TypeError as error:
                raise ValueError(f"forall must name the function's arguments: {error}") from None

    @property
    def kind(self) -> Literal["forall", "random", "scaling", "cases"]:
        if self.forall or self.aimed:
            return "forall"
        if self.probability is not None:
            return "random"
        return "scaling" if self.sizes else "cases"

    @property
    def paragraphs(self) -> list[str]:
        """The docstring: the statement, and then any remarks."""
        return [" ".join(part.split()) for part in (inspect.getdoc(self.body) or "").split("\n\n")]

    @property
    def changes(self) -> list[Instance]:
        """What each false variant changes."""
        return [self.tightened] if isinstance(self.tightened, dict) else list(self.tightened)

    def variant(self, change: Instance) -> "Claim":
        """The claim with other constants. It keeps its id, and so its draws."""
        return replace(
            self,
            **{name: _with(getattr(self, name), change) for name in ("body", "draw", "aimed")},
            probability=change.get("probability", self.probability),
            every_constant=None,
            exhibit=None,
            sharp=None,
            tightened=(),
        )

    def planned_draws(self, effort: Effort) -> int:
        """Fixed before anything is seen, so that the statistical tests are valid."""
        default = {"forall": 300, "scaling": 20}.get(self.kind)
        draws = self.draws or default or math.ceil(round(30 / (1 - (self.probability or 0)), 6))
        return by_effort(effort, max(draws // 3, min(draws, 2)), draws, 4 * draws)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.body(*args, **kwargs)

    def __repr__(self) -> str:
        return f"Claim({self.id!r}, {self.kind})"


def claim(
    id: str,
    *,
    forall: Mapping[str, Any] | None = None,
    aimed: Callable[[np.random.Generator], Iterable[Instance]] | None = None,
    cases: Sequence[Instance] | None = None,
    probability: float | None = None,
    sizes: Mapping[str, Sequence[float]] | None = None,
    draw: Callable[..., Instance] | None = None,
    draws: int | None = None,
    every_constant: Callable[[], Sequence[Step]] | None = None,
    thorough_only: bool = False,
    title: str = "",
    source: str = "",
    role: Role = "statement",
    exhibit: Callable[[np.random.Generator], Exhibit] | None = None,
    sharp: Callable[[np.random.Generator], Sequence[Row]] | None = None,
    tightened: Instance | Sequence[Instance] = (),
) -> Callable[[Callable[..., Any]], Claim]:
    """Turn a function that returns comparisons into a claim. Its docstring is the statement.

    One of these says which instances it speaks of; with none, the function takes no arguments.

    forall: a Hypothesis strategy for each argument.
    cases: a complete list of instances, each a dict of arguments.
    probability: the conclusion holds this often for the instance `draw(rng)`.
    sizes: lists of sizes; `at_most(measured, form)` holds up to one unnamed constant for
        `draw(rng, **size)` on their grid.

    Further options:

    aimed: `aimed(rng)` yields instances of a for-all claim that are likely to break it.
    draws: how many instances to try (for `sizes`, per grid point).
    every_constant: for a statement with an unnamed constant, returns the steps of a proof that
        the counterexample extends to a family on which no constant works.
    thorough_only: run it in an audit only when that is thorough.
    tightened: values past the truth for keyword-only arguments of the function, `draw` or `aimed`,
        or for `probability`; or a list of such dicts. `--variants` checks that each loses.
    title, source: for the report, a short name and the place in the paper, such as "Lemma 2".
    role: what it is to its paper, such as "statement" or "proof step"; see docs/claims.md.
    exhibit: `exhibit(rng)` returns a `pc.exhibits.Exhibit`, with rows and charts for the report.
    sharp: `sharp(rng)` returns `pc.exhibits.Row`s for the report's table of best constants.

    >>> from hypothesis import strategies as st
    >>> @pc.claim("am-gm", forall={"a": st.floats(0, 9), "b": st.floats(0, 9)})
    ... def means(a, b):
    ...     return pc.at_most((a * b) ** 0.5, (a + b) / 2)
    >>> pc.check(means, effort="quick").verdict
    'proved'
    """
    options = locals().copy()
    return lambda body: Claim(body=body, **options)
