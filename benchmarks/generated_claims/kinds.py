"""Claims whose truth is known by construction, as the text of a file that defines `claim`.

Each maker takes a random generator and whether the claim is to be true. The truths are
model-labelled: each follows from the one-line fact beside it, and no person has reviewed them.
"""

import math

HEADER = """import math
import numpy as np
import scipy.integrate, scipy.linalg, scipy.optimize
from hypothesis import strategies as st
import priorcheck as pc
norm = np.linalg.norm
"""
KINDS = {}


def kind(name):
    return lambda maker: KINDS.setdefault(name, []).append(maker) or maker


def text(body, arguments="", options="", before=""):
    lines = "".join(f"    {line}\n" for line in body.split("; "))
    return f"{HEADER}{before}\n@pc.claim('generated', {options})\ndef claim({arguments}):\n{lines}"


def over(strategy, body, before=""):
    return text(body, "x", f"forall={{'x': {strategy}}}", before)


def pick(rng, *options):
    return options[rng.integers(len(options))]


@kind("integers")
def union(rng, true):
    """(1 − 2⁻ⁿ)ᵐ < 1, and (1 + b⁻ⁿ) − 1 = b⁻ⁿ."""
    n, m, b = rng.integers(55, 200), rng.integers(2, 250), rng.integers(2, 9)
    if true:
        return text(f"n = {n}; return pc.at_most(1 / {b}**n, (1 + 1 / {b}**n) - 1)")
    return text(f"n, m = {n}, {m}; return pc.at_most(1, (1 - 1 / {b}**n) ** m)")


@kind("integers")
def without_source(rng, true):
    """The same kind of claim, typed at a prompt."""
    n, b = rng.integers(55, 200), rng.integers(2, 9)
    sides = f"1 / {b}**n, (1 + 1 / {b}**n) - 1" if true else f"1, 1 + (-1) / {b}**n"
    return f"{HEADER}claim = pc.claim('generated')(eval('lambda n={n}: pc.at_most({sides})'))\n"


@kind("maps")
def centred(rng, true):
    """A vector with mean 0 has an entry ≥ 0, and may have none above a tenth of its norm's bound."""
    n, size = rng.integers(2, 7), pick(rng, 1, 1, 1e3, 1e-3, 7)
    box, centre = f"pc.sets.box({n}, {-size}, {size})", pick(rng, "v.mean()", "v.sum() / len(v)")
    before = f"@st.composite\ndef centred(draw):\n    v = draw({box})\n    return v - {centre}"
    strategy = pick(
        rng,
        f"{box}.map(lambda v: v - {centre})",
        "centred()",
        f"st.builds(lambda v: v - {centre}, {box})",
        f"{box}.flatmap(lambda v: st.just(v - {centre}))",
    )
    holds = pick(rng, "pc.at_least(x.max(), 0)", "pc.at_most(x.min(), 0)", "pc.at_most(abs(x.sum()), norm(x) / 2)")  # fmt: skip
    return over(strategy, f"return {holds if true else 'pc.at_least(x[0], -norm(x) / 2)'}", before)


@kind("maps")
def orthogonalised(rng, true):
    """What is left of v after projecting out the unit vector u is orthogonal to u, and of any length."""
    n, c = rng.integers(2, 6), round(rng.uniform(0.01, 0.9), 2)
    pair = f"st.tuples(pc.sets.sphere({n}), pc.sets.sphere({n}))"
    strategy = f"{pair}.map(lambda p: (p[0], p[1] - (p[0] @ p[1]) * p[0]))"
    sides = f"abs(x[0] @ x[1]), {c} * norm(x[1])" if true else f"norm(x[1]), {c}"
    return over(strategy, f"return pc.at_most({sides})")


@kind("maps")
def absorbed(rng, true):
    """1 − cos t ≥ 0.45 t², log(1 + t) ≥ 0.69 t and √(1 + t) − 1 ≥ 0.41 t on [0, 1]."""
    f, lower, c = pick(
        rng,
        ("1 - math.cos(t)", "x[0] ** 2", 0.45),
        ("math.log(1 + t)", "x[0]", 0.69),
        ("math.sqrt(1 + t) - 1", "x[0]", 0.41),
    )
    c = round(c * (rng.uniform(0.5, 1) if true else rng.uniform(1.1, 1.5)), 3)
    return over(
        f"st.floats(0, 1).map(lambda t: (t, {f}))", f"return pc.at_least(x[1], {c} * {lower})"
    )


@kind("maps")
def normalised(rng, true):
    """A centred unit vector in Rⁿ has no entry above √(1 − 1/n)."""
    n = int(rng.integers(3, 7))
    strategy = f"pc.sets.box({n}).map(lambda v: v - v.mean()).filter(lambda v: norm(v) > 1e-30).map(lambda v: v / norm(v))"
    return over(
        strategy, f"return pc.at_most(x.max(), {1 if true else 0.8} * math.sqrt(1 - 1 / {n}))"
    )


@kind("libraries")
def peak(rng, true):
    """∫ exp(−(t − x)²/2s²) dt = s√(2π), wherever the peak is."""
    s, far = pick(rng, 1, 0.1, 0.01), pick(rng, 30, 200, 5000)
    total = (
        f"scipy.integrate.quad(lambda t: math.exp(-((t - x) / {s}) ** 2 / 2), -np.inf, np.inf)[0]"
    )
    sides = f"total, {0.9 if true else 1.1} * {s} * math.sqrt(2 * math.pi)"
    cases = [{"x": round(x, 1)} for x in (0, *rng.uniform(0, far, 2).tolist())]
    return text(f"total = {total}; return pc.at_least({sides})", "x", f"cases={cases}")


@kind("libraries")
def overflow(rng, true):
    """lcm(1, …, n) ≥ 2ⁿ from n = 7 on and < 3ⁿ; Σ kᵖ lies between nᵖ⁺¹/(p + 1) and nᵖ⁺¹."""
    n, p = rng.integers(50, 120), rng.integers(4, 12)
    strategy, value, low, high = pick(
        rng,
        (f"st.integers(7, {n})", "np.lcm.reduce(np.arange(1, x + 1))", "2**x", "3**x"),
        (f"st.integers(2, {n})", f"np.vander(np.arange(1, x + 1), {p + 9})[-1, 0]", f"x**{p + 8} / 2", f"2 * x**{p + 8}"),
        (f"st.sampled_from([9, 99, {1000 * n}])", f"(np.arange(1, x + 1) ** {p}).sum()", f"x**{p + 1} / {p + 1}", f"x**{p + 1}"),
    )  # fmt: skip
    return over(strategy, f"return pc.at_least({value}, {low if true else high})")


@kind("libraries")
def truncated(rng, true):
    """Hilbert and Vandermonde matrices have full rank, so they are solved exactly."""
    matrix = pick(rng, "scipy.linalg.hilbert(x)", "np.vander(np.arange(1, x + 1) / 2)")
    rank = pick(
        rng,
        "np.linalg.matrix_rank(A)",
        "np.linalg.lstsq(A, np.ones(x))[2]",
        "scipy.linalg.orth(A).shape[1]",
        "np.trace(np.linalg.pinv(A) @ A) + 0.5",
    )
    body = f"A = {matrix}; return pc.at_least({rank}, x + {int(not true)})"
    return over(f"st.sampled_from([2, 3, {rng.integers(13, 17)}])", body)


@kind("libraries")
def local_minimum(rng, true):
    """t²/100 − 3 exp(−(t − x)²) has a minimum between −3 and x²/100 − 3, far from t = 0."""
    search = "scipy.optimize.minimize(lambda t: t[0] ** 2 / 100 - 3 * math.exp(-((t[0] - x) ** 2)), [0.0]).fun"
    cases = [{"x": 0.5}, {"x": round(rng.uniform(5, 12), 1)}]
    return text(
        f"return pc.at_most({search}, {'x**2 / 100 - 2.9' if true else -3.1})",
        "x",
        f"cases={cases}",
    )


@kind("single precision")
def in_torch(rng, true):
    """eᵗ − 1 ≥ t, and a variance is at least 0."""
    value, limit = pick(
        rng,
        ("(torch.exp(t) - 1).item()", "x"),
        ("(((t + 999) ** 2 + (999 - t) ** 2) / 2 - 999**2).item()", "x**2 / 2"),
    )
    body = f"t = torch.tensor(x); return pc.at_least({value}, {limit} * {1 if true else 3})"
    return over(f"st.floats(0, {pick(rng, 1, 0.5, 0.25)})", body, "import torch")


def _hair(rng):
    """An expression for a number that is too small to change 1.0."""
    k = rng.integers(40, 600)
    return pick(rng, f"math.exp(-{k})", f"1e-{k // 2}", f"2.0**-{k + 20}", f"1 / 3**{k}")


@kind("outside constants")
def rounded(rng, true):
    """On [0, 1], x ≤ 1 + h and not x ≤ 1 − h. The true claim fails for c = 1."""
    h = _hair(rng)
    c = f"1 + {h}" if true else f"1 - {h}"
    body = f"return pc.at_most(x + {h} / 2, c)" if true else "return pc.at_most(x, c)"
    unit = "forall={'x': st.floats(0, 1)}"
    return pick(
        rng,
        text(body, "x", unit, f"c = {c}"),
        text(body, f"x, *, c={c}", unit),
        text(body, f"x, c={c}", unit),
        text(f"c = C[0]; {body}", "x", unit, f"C = np.array([{c}, 2])"),
        text(f"c = C['c']; {body}", "x", unit, f"C = {{'c': {c}}}"),
        text(body, "x, c", f"cases=[{{'x': 1, 'c': {c}}}]"),
    )


@kind("false between floats")
def rounded_end(rng, true):
    """x ≤ 1 − h on [0, 1 − h], but not x ≤ 1 on [0, 1 + h]."""
    h = _hair(rng)
    end, limit = (f"1 - {h}",) * 2 if true else (f"1 + {h}", "1")
    return pick(
        rng,
        over(f"st.floats(0, {end})", f"return pc.at_most(x, {limit})"),
        over("st.floats(0, top)", f"return pc.at_most(x, {limit})", f"top = {end}"),
    )


@kind("false between floats")
def through_a_function(rng, true):
    """As `rounded`, but nothing shows that the float was rounded, nor by how much."""
    h = _hair(rng)
    before = f"def made(sign):\n    return 1 + sign * ({h})\nc = made({1 if true else -1})"
    if rng.random() < 0.5:
        return over("st.floats(0, 1)", f"return pc.at_most(x + {true} * {h} / 2, c)", before)
    return over("st.floats(0, 2 - c)", f"return pc.at_most(x + {true} * {h}, 1)", before)


@kind("false between floats")
def narrow_end(rng, true):
    """An open end of float32 numbers is still the number written."""
    low = pick(rng, 1, 2, 0.5)
    strategy = f"st.floats({low}, 3, exclude_min=True, width=32)"
    return over(strategy, f"return pc.at_least(x, {low} * {1 if true else 1.00000001})")


@kind("outside constants")
def computed_end(rng, true):
    """The step at a + b is inside [0, a + b]."""
    a, b = rng.integers(1, 99, 2).tolist()
    found = f"pc.supremum(lambda x: 1 if x >= {(a + b) / 100} else 0, x=st.floats(0, {a / 100} + float('{b / 100}')), effort='quick')"
    return text(f"return pc.at_most({found}, {1.5 if true else 0.5})")


@kind("rare events")
def rare(rng, true):
    """Each variable has the mean 1, which a rare event carries."""
    p, n, mu = (
        10.0 ** -int(rng.integers(6, 14)),
        10 ** int(rng.integers(6, 11)),
        rng.integers(5, 90),
    )
    d, g = rng.integers(25, 45), "rng.normal(size=size)"
    variable = pick(
        rng,
        f"(rng.random(size) < {p}) / {p}",
        f"(abs(rng.random(size) - 0.3) < {p}) / {2 * p}",
        f"np.where(rng.integers({n}, size=size) == {rng.integers(n)}, {n}, 0)",
        f"np.exp({mu} * {g} - {mu}**2 / 2)",
        f"2.0**{d} * (rng.random((size, {d})) < 0.5).all(axis=1)",
        f"rng.binomial(1, {p}, size) / {p}",
        f"rng.poisson({p}, size) / {p}",
        f"rng.choice([0, 1 / {p}], size, p=[1 - {p}, {p}])",
        f"({g} > 6.5) / {math.erfc(6.5 / 2**0.5) / 2!r}",
        f"np.exp(rng.normal(size=(size, {d})).sum(1) - {d} / 2)",
    )
    noise = pick(rng, "0", g, "rng.uniform(-1, 1, size)", "np.linalg.det(rng.normal(size=(size, 1, 1)))")  # fmt: skip
    mean = f"pc.expectation(lambda rng, size: {variable} + {noise}, draws=2**14)"
    return text(
        f"return {'pc.close_to(m, 1)' if true else 'pc.at_most(m, 0.5)'}".replace(
            "(m,", f"({mean},"
        )
    )


@kind("ordinary means")
def ordinary(rng, true):
    """Closed forms, and the same 10% off."""
    d, t, g = int(rng.integers(2, 9)), round(rng.uniform(0.1, 0.9), 2), "rng.normal(size=size)"
    vectors = f"rng.normal(size=(size, {d}))"
    variable, mean = pick(
        rng,
        (f"abs({t} * {g})", t * math.sqrt(2 / math.pi)),
        (f"np.exp({t} * {g})", math.exp(t * t / 2)),
        (f"np.sign(rng.random(size) - {t / 4})", 1 - t / 2),
        (f"({vectors} @ np.ones({d})) ** 2", d),
        (f"(lambda v: v[:, 0] ** 2 / (v**2).sum(1))({vectors})", 1 / d),
        (f"rng.random((size, {d})).max(1)", d / (d + 1)),
        (f"rng.chisquare({d}, size)", d),
        ("np.linalg.det(rng.uniform(-1, 1, (size, 2, 2))) ** 2", 2 / 9),
    )
    limit = mean * (1 if true else pick(rng, 0.9, 1.1))
    return text(
        f"return pc.close_to(pc.expectation(lambda rng, size: {variable}, draws=2**16), {limit!r})"
    )


@kind("large domains")
def any_length(rng, true):
    """‖x‖₁ ≤ √n ‖x‖, with equality for constant x, so no constant will do in place of √n."""
    c = "math.sqrt(len(x))" if true else pick(rng, 9, 30, 500, 10**4)
    return over(
        "st.lists(st.floats(-1, 1), min_size=1)",
        f"return pc.at_most(np.abs(x).sum(), {c} * norm(x))",
    )


@kind("large domains")
def unbounded(rng, true):
    """A logarithm has no bound, and x/(1 + x) has."""
    f = "x / (1 + x)" if true else pick(rng, "math.log(x)", "math.log(1 + math.log(x))")
    strategy = pick(rng, "st.floats(1, None)", "st.integers(min_value=1)")
    return over(strategy, f"return pc.at_most({f}, {pick(rng, 8, 100, 5000)})")


@kind("large domains")
def many_entries(rng, true):
    """One entry of a unit vector can be 1."""
    n = pick(rng, 300, 1000, 3000, 10**6 if rng.random() < 0.2 else 100)
    return over(
        f"pc.sets.sphere({n})", f"return pc.at_most(x[{pick(rng, 0, -1)}], {1 if true else 0.8})"
    )


@kind("large domains")
def behind_a_constant(rng, true):
    """The largest of n Gaussians grows like √log n, and their mean square does not."""
    value = "(g**2).mean()" if true else pick(rng, "abs(g).max()", "g.max()", "math.log(len(g))")
    options = "sizes={'n': [10, 100, 1000, 10000]}, draw=lambda rng, n: {'g': rng.normal(size=n)}"
    return text(f"return pc.at_most({pick(rng, 3, 10, 100, 1000)} + {value}, 1)", "g", options)
