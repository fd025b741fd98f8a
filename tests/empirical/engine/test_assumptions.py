"""No verdict rests on a strategy's rounding, a library's success or a float of unknown origin."""

import math
import runpy
import struct
import subprocess
import sys
import textwrap
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.sparse
import scipy.stats
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.integrate import quad

import priorcheck as pc

norm = np.linalg.norm
UNIT = st.floats(0, 1)


def check(body, effort="quick", **options):
    finding = pc.check(pc.claim("edge", **options)(body), effort=effort)
    assert not finding.error
    return finding


def compiled(x):
    """The same number, by a way that ball arithmetic cannot follow."""
    return struct.unpack("d", struct.pack("d", x))[0]


@st.composite
def centred(draw):
    x = draw(pc.sets.box(draw(st.integers(2, 4))))
    x -= x.mean()
    return x


MEAN_ZERO = {
    "map": pc.sets.box(3).map(lambda x: x - x.mean()),
    "large entries": pc.sets.box(3, 1e5, 1e6).map(lambda x: x - x.mean()),
    "composite": centred(),
    "builds": st.builds(lambda x: x - x.mean(), x=pc.sets.box(3)),
    "flatmap": pc.sets.box(3).flatmap(lambda x: st.just(x - x.mean())),
    "two maps": pc.sets.box(3)
    .map(lambda x: x - x.mean())
    .filter(np.any)
    .map(lambda x: x / norm(x)),
}


@pytest.mark.parametrize("name", MEAN_ZERO)
def test_a_vector_with_mean_zero_has_an_entry_that_is_not_negative(name):
    forall = {"x": MEAN_ZERO[name]}
    assert check(lambda x: pc.at_least(x.max(), 0), forall=forall).verdict == "supported"
    assert check(lambda x: pc.at_least(x[0], 0), forall=forall).verdict == "refuted"
    assert check(lambda x: pc.at_least(compiled(x.max()), 0), forall=forall).verdict != "refuted"


def test_what_is_orthogonalised_is_orthogonal():
    pairs = st.tuples(*[pc.sets.sphere(3)] * 2).map(lambda p: (p[0], p[1] - (p[0] @ p[1]) * p[0]))
    finding = check(lambda p: pc.at_most(abs(p[0] @ p[1]), norm(p[1]) / 2), forall={"p": pairs})
    assert finding.verdict == "supported"


def test_computed_parts_of_arrays_and_dictionaries_are_computed_again():
    entries = arrays(float, 3, elements=UNIT.map(lambda a: 1 - math.cos(a) - a * a / 2))
    assert check(lambda x: pc.at_most(x.max(), 0), forall={"x": entries}).verdict == "supported"
    forall = {"x": st.dictionaries(st.integers(0, 3), MEAN_ZERO["map"], min_size=1, max_size=2)}
    finding = check(lambda x: [pc.at_least(v.max(), 0) for v in x.values()], forall=forall)
    assert finding.verdict == "supported"


def test_a_slight_violation_makes_a_random_claim_draw_again():
    def draw(rng):
        g = 1e5 + rng.normal(size=3)
        return {"x": g - g.mean()}

    finding = check(lambda x: pc.close_to(x.sum(), 0), probability=0.9, draw=draw)
    assert finding.verdict == "supported"


def test_a_supremum_and_a_random_claim_compute_their_instances_again():
    top = pc.supremum(lambda x: float(x.max() < 0), x=MEAN_ZERO["map"], effort="quick")
    assert top.lower == 0

    def draw(rng):
        u, v = rng.normal(size=(2, 3))
        return {"product": np.cross(u, v) @ u / 3}

    finding = check(lambda product: pc.at_most(abs(product), 0), probability=0.5, draw=draw)
    assert finding.verdict == "supported"


def density(m, factor=1):
    total = quad(lambda x: math.exp(-((x - m) ** 2) / 2), -np.inf, np.inf)[0]
    return pc.close_to(total, factor * math.sqrt(2 * math.pi))


def lowest(m):
    return scipy.optimize.minimize(lambda x: -math.exp(-((x[0] - m) ** 2)), [0.0]).fun


def hilbert(n):
    return scipy.linalg.hilbert(n)


def deep(m):
    return scipy.optimize.minimize(lambda x: -100 * math.exp(-((x[0] - m) ** 2)), [0.0]).fun


def gamma(s):
    return quad(lambda x: s * x ** (s - 1) * math.exp(-x), 0, 1)[0]


def misfit(n):
    t, y = np.linspace(0, 1, n + 1), (-1.0) ** np.arange(n + 1)
    return abs(np.polyval(np.polyfit(t, y, n), t) - y).max()


def largest(a):
    return -scipy.optimize.linprog([-1.0], A_ub=[[1.0], [a]], b_ub=[1e15 * (a < 0.1) + 2, a]).fun


def paths(n):
    step = total = scipy.sparse.csr_array(np.ones((2, 2), dtype=int))
    for _ in range(n):
        total = total @ step
    return total.toarray()[0, 0]


def cube_root(x):
    return scipy.optimize.fsolve(lambda y: y**3 - x, 1.0)[0]


LIBRARIES = {
    "a peak that hides a violation": (
        lambda m: pc.at_most(quad(lambda x: math.exp(-((x - m) ** 2)), -np.inf, np.inf)[0], 1),
        200,
        "refuted",
    ),
    "a strong singularity": (lambda s: pc.at_least(gamma(s), 0.3), 1e-5, "inconclusive"),
    "a weak singularity": (lambda s: pc.at_least(gamma(s), 0.9), 0.5, "refuted"),
    "a normal tail": (
        lambda x: pc.at_most(quad(scipy.stats.norm.pdf, x, np.inf)[0], 0.15),
        1,
        "refuted",
    ),
    "expect": (
        lambda a: pc.at_least(scipy.stats.norm.expect(lambda x: 1.0 * (a < x < a + 0.01)), 1e-6),
        3.5,
        "inconclusive",
    ),
    "a deep minimum": (lambda m: pc.at_most(deep(m), -50), 25, "inconclusive"),
    "polyfit": (lambda n: pc.at_most(misfit(n), 0.1), 30, "inconclusive"),
    "a tiny coefficient": (lambda a: pc.at_most(largest(a), 1.1), 1e-13, "inconclusive"),
    "a plain linear program": (lambda a: pc.at_most(largest(a), 0.9), 0.5, "refuted"),
    "sparse integers": (lambda n: pc.at_least(paths(n), 1), 63, "inconclusive"),
    "a root": (lambda x: pc.at_most(cube_root(x), 1.2), 2, "refuted"),
    "a missed peak": (density, 50, "inconclusive"),
    "a wrong integral": (lambda m: density(m, 1.05), 50, "refuted"),
    "a missed peak, in floats alone": (lambda m: density(compiled(m)), 50.5, "inconclusive"),
    "a local minimum": (lambda m: pc.at_most(lowest(m), -0.9), 9, "inconclusive"),
    "a value that is attained": (lambda m: pc.at_least(lowest(m), -0.9), 0.5, "refuted"),
    "lcm": (lambda n: pc.at_least(np.lcm.reduce(np.arange(1, n + 1)), 2**n), 99, "supported"),
    "powers": (lambda n: pc.at_least(np.vander(np.arange(n))[-1, 0], 2**99), 30, "inconclusive"),
    "a long sum": (lambda n: pc.at_least((np.arange(n) ** 5).sum(), n**5), 10**6, "supported"),
    "rank": (lambda n: pc.at_least(np.linalg.matrix_rank(hilbert(n)), n), 30, "inconclusive"),
    "range": (lambda n: pc.at_least(scipy.linalg.orth(hilbert(n)).shape[1], n), 14, "inconclusive"),
    "full rank": (lambda n: pc.at_most(scipy.linalg.orth(hilbert(n)).shape[1], 2), 3, "refuted"),
}


@pytest.mark.filterwarnings("ignore")  # the libraries say that they fail
@pytest.mark.parametrize("name", LIBRARIES)
def test_a_librarys_failure_is_no_counterexample(name):
    body, x, verdict = LIBRARIES[name]
    assert check(lambda x: body(x), forall={"x": st.just(x)}).verdict == verdict


def test_pytorch_is_checked_in_double_precision():
    torch = pytest.importorskip("torch")

    def variance(x, share):
        t = torch.tensor([999 - x, 999 + x]).float()
        return pc.at_least(((t**2).mean() - t.mean() ** 2).item(), share * x * x)

    forall = {"x": st.floats(0.1, 1)}
    assert check(lambda x: variance(x, 0.99), forall=forall).verdict == "supported"
    assert check(lambda x: variance(x, 1.01), forall=forall).verdict == "refuted"
    assert torch.get_default_dtype() == torch.float32


def test_pytorchs_own_failures_are_no_counterexamples():
    torch = pytest.importorskip("torch")
    turn = torch.linalg.qr(torch.arange(9.0).reshape(3, 3).sin() + torch.eye(3))[0]
    claims = [
        (
            lambda x: pc.at_least(
                ((torch.tensor(x) + 999) ** 2 - 999**2 - 1998 * x).item(), x * x / 2
            ),
            UNIT,
        ),
        (lambda x: pc.at_least(torch.arange(1, x + 1).prod().item(), 1), st.just(30)),
        (
            lambda x: pc.at_least(torch.linalg.matrix_rank(torch.tensor(hilbert(x))).item(), x),
            st.just(20),
        ),
        (
            lambda x: pc.at_least(1 - torch.sigmoid(torch.tensor(x)).item(), math.exp(-x) / 2),
            st.floats(0, 60),
        ),
        (
            lambda x: pc.at_most((turn @ torch.tensor(x).float()).norm().item() ** 200, 1),
            pc.sets.sphere(3),
        ),
    ]
    assert all(check(body, forall={"x": x}).verdict != "refuted" for body, x in claims)


def defined(tmp_path, text):
    header = "import math\nimport numpy as np\nimport priorcheck as pc\nfrom hypothesis import strategies as st\n"
    (tmp_path / "draft.py").write_text(header + textwrap.dedent(text))
    return runpy.run_path(str(tmp_path / "draft.py"))["claim"]


ON_UNIT = "@pc.claim('c', forall={'x': st.floats(0, 1)})\n"
OUTSIDE = {
    "constant": "c = C\n" + ON_UNIT + "def claim(x): return pc.at_most(x, c)",
    "keyword": ON_UNIT + "def claim(x, *, c=C): return pc.at_most(x, c)",
    "default": ON_UNIT + "def claim(x, c=C): return pc.at_most(x, c)",
    "table": "T = {'c': [C]}\n" + ON_UNIT + "def claim(x): return pc.at_most(x, T['c'][0])",
    "array": "T = np.array([C, 2])\n" + ON_UNIT + "def claim(x): return pc.at_most(x, T[0])",
    "case": "@pc.claim('c', cases=[{'c': C}])\ndef claim(c): return pc.at_most(1, c)",
}


@pytest.mark.parametrize("below", ["1 - math.exp(-40)", "1 - 1e-20", "0.99999999999999999999"])
@pytest.mark.parametrize("place", OUTSIDE)
def test_a_constant_is_what_its_source_says(tmp_path, place, below):
    assert pc.check(defined(tmp_path, OUTSIDE[place].replace("C", below)), effort="quick").witness
    exact = pc.check(defined(tmp_path, OUTSIDE[place].replace("C", "1.0")), effort="quick")
    assert exact.verdict == ("supported" if place in ("table", "array") else "proved")


@pytest.mark.parametrize(
    ("before", "comparison", "verdict"),
    [
        ("C = min(1.0, 1 - math.exp(-45))", "pc.at_most(x, C)", "refuted"),
        (
            "from fractions import Fraction\nC = Fraction(1 - math.exp(-45))",
            "pc.at_most(x, C)",
            "refuted",
        ),
        ("C = int(0.3 / 0.1)", "pc.at_most(3 * x, C)", "supported"),
        (
            "def f(t): return (1 - math.cos(t)) / t**2\nC = f(1e-5)",
            "pc.at_most(C * x, 0.5)",
            "supported",
        ),
        (
            "C = [{'v': (1 + 1 / n) ** n} for n in (9, 10**9)]",
            "pc.at_most(C[1]['v'], math.e)",
            "supported",
        ),
    ],
)
def test_a_constant_is_computed_again_through_calls(tmp_path, before, comparison, verdict):
    claim = defined(tmp_path, f"{before}\n{ON_UNIT}def claim(x): return {comparison}")
    assert pc.check(claim, effort="quick").verdict == verdict


@pytest.mark.parametrize(
    ("helper", "strategy"),
    [
        ("def top(k): return 1 + math.exp(-k)", "st.floats(0, top(45))"),
        ("def upto(e): return st.floats(0, 1 + e)", "upto(1e-18)"),
        ("def upto(top): return st.floats(0, top)", "upto(1 + 1e-18)"),
    ],
)
def test_an_end_is_not_taken_for_an_equal_literal(tmp_path, helper, strategy):
    claim = f"claim = pc.claim('c', forall={{'x': {strategy}}})(lambda x: pc.at_most(x, 1))"
    text = f"UNIT = st.floats(0, 1.0)\n{helper}\n{claim}"
    assert pc.check(defined(tmp_path, text), effort="quick").verdict != "proved"


def test_a_float_of_unknown_origin_proves_and_refutes_nothing():
    def made(c):
        return check(lambda x: pc.at_most(math.tanh(x), c), forall={"x": st.floats(0, None)})

    assert made(1.0).verdict == made(Fraction(1)).verdict == "proved"
    rounded = made(math.tanh(30))
    assert rounded.verdict == "supported"
    assert "1.0, which is not known to be exact" in rounded.method
    tiny = math.exp(-800)
    assert check(lambda x: pc.at_least(tiny * x, math.exp(-900)), forall={"x": st.floats(1, 2)}).verdict == "supported"  # fmt: skip


@pytest.mark.parametrize(
    ("strategy", "body"),
    [
        ("st.floats(0, 1 + math.exp(-40))", "pc.at_most(x, 1)"),
        ("st.floats(0, 0.7 + 0.1)", "pc.at_most(1 if x >= 0.8 else 0, 0.5)"),
        ("st.floats(1, 2, exclude_min=True, width=32)", "pc.at_least(x, 1.00000001)"),
        ("st.floats(0, 1, exclude_min=True, allow_subnormal=False)", "pc.at_least(x, 1e-309)"),
        ("st.floats(0, None, width=32, allow_infinity=False)", "pc.at_most(x, 1e39)"),
    ],
)
def test_a_proof_covers_the_interval_that_was_written(tmp_path, strategy, body):
    claim = defined(
        tmp_path, f"claim = pc.claim('c', forall={{'x': {strategy}}})(lambda x: {body})"
    )
    assert pc.check(claim, effort="quick").verdict != "proved"


def test_a_rounded_end_is_no_counterexample(tmp_path):
    text = """
        def made(k):
            forall = {"x": st.floats(0, 0.75 - math.exp(-k))}
            return pc.claim("c", forall=forall)(lambda x: pc.at_most(x, 0.75 - math.exp(-k)))
        claim = made(50)
    """
    assert pc.check(defined(tmp_path, text), effort="quick").verdict == "supported"


def test_a_computed_end_of_a_supremum_is_moved_outwards():
    def body():
        step = pc.supremum(lambda x: 1 if x >= 0.8 else 0, x=st.floats(0, 0.7 + float("0.1")))
        return pc.at_most(step, 0.5)

    assert check(body).verdict == "inconclusive"


def test_a_bracket_cannot_be_certified_by_hand():
    assert not hasattr(pc.Bracket(0, 1), "certify")
    assert check(lambda: pc.at_most(pc.Bracket(0, 1), 1.5)).verdict == "supported"


def test_a_float_beside_an_end_is_exact():
    def body(x):
        return pc.at_most(math.log(1 - x) * 1e308, 0)  # it overflows, so it is run in balls

    forall = {"x": st.floats(0.5, 1, exclude_max=True)}
    assert check(body, forall=forall, aimed=lambda rng: [{"x": 1 - 2.0**-53}]).verdict == "proved"


def test_an_end_may_be_written_in_another_file(tmp_path):
    (tmp_path / "domains.py").write_text(
        "from hypothesis import strategies as st\nALL = {'x': st.floats(0, 0.25)}"
    )
    (tmp_path / "draft.py").write_text(
        "import domains, priorcheck as pc\n"
        "print(pc.check(pc.claim('c', forall=domains.ALL)(lambda x: pc.at_most(4 * x, 1))).verdict)"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "draft.py"]).strip() == b"proved"
