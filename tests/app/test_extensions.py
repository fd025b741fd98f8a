"""An activation, a quantity and a paper from a user's own file."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine import witnesses
from priorcheck.kernels.activations import ACTIVATIONS

EXAMPLE = Path(__file__).parents[2] / "examples/my_audit.py"
SNAKE = """
import numpy as np
import priorcheck as pc

class Snake(pc.Activation):
    name, steepest, rising, curvature = "snake", 2, True, (2, 2)
    def value(self, x): return x + np.sin(x) ** 2
    def slope(self, x, value): return 1 + np.sin(2 * x)

@pc.claim("snake", cases=[{"G": pc.Generator([np.eye(2)], output=Snake)}])
def gentle(G):
    return pc.at_most(pc.lipschitz(G, 3), 1.5)
"""


@pytest.fixture
def snake():
    known, names = dict(ACTIVATIONS), {}
    exec(SNAKE, names)
    yield names["Snake"]
    ACTIVATIONS.clear()
    ACTIVATIONS.update(known)


def test_an_activation_works_in_constants_solvers_and_landscapes(snake, rng):
    weights = [rng.normal(size=(8, 2)) / 3, rng.normal(size=(20, 8)) / 3]
    G, A = pc.Generator(weights, hidden=snake, output="snake"), rng.normal(size=(12, 20)) / 12**0.5
    x0, latents = np.array([0.6, -0.4]), rng.uniform(-0.7, 0.7, (2, 2000, 2))
    assert pc.nmse(pc.solve(A, A @ G(x0), G).signal, G(x0)) < 1e-6
    steps = G(latents[0]) - G(latents[1])
    chords = np.linalg.norm(steps, axis=1) / np.linalg.norm(latents[0] - latents[1], axis=1)
    assert 0.9 * chords.max() <= pc.lipschitz(G, 1).lower
    assert chords.max() <= pc.lipschitz(G, 1).upper
    gains = np.sum((G(latents[0]) @ A.T) ** 2, axis=1) / np.sum(G(latents[0]) ** 2, axis=1)
    assert abs(gains - 1).max() <= pc.rec(A, G, radius=1, effort="quick").upper
    land = pc.landscape(G, A @ G(x0), x0, matrix=A, model="linear", radius=1)
    np.testing.assert_allclose(land.minimiser, x0, atol=1e-3)


def test_a_proof_says_that_it_trusts_the_activation(snake):
    G = pc.Generator([np.eye(2)], output=snake)
    finding = pc.check(pc.claim("c")(lambda: pc.at_most(pc.lipschitz(G, 3), 2.1)))
    assert finding.verdict == "proved"
    assert "takes on trust that the activation snake" in finding.summary


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"steepest": 1.9}, "steeper than 1.9"),
        ({"steepest": math.nan}, "needs steepest"),
        ({"slope": lambda self, x, value: 1 + np.sin(x)}, "differences"),
        ({"limits": (-1, 1)}, "leaves its limits"),
        ({"curvature": (1, 2)}, "bends more"),
        ({"value": lambda self, x: x + np.sin(x) ** 2 + 0.1 * (x > 1)}, "steeper"),
        ({"homogeneous": True}, "exact methods"),
        ({"name": "Snake 2"}, "lower-case"),
        ({"name": "tanh"}, "built in"),
    ],
)
def test_what_an_activation_says_of_itself_is_tested(snake, change, words):
    with pytest.raises(ValueError, match=words):
        pc.Generator([np.eye(2)], output=type("Wrong", (snake,), change))


def test_an_activation_works_in_commands_and_witnesses(cli, snake):
    Path("mine.py").write_text(SNAKE)
    assert cli("check", "mine.py")[0] == 1
    del ACTIVATIONS["snake"]
    assert cli("replay", "priorcheck-report/witnesses/snake.json", "--claims", "mine.py")[0] == 0
    np.savez("g.npz", W1=np.eye(2))
    status, out, _ = cli("lipschitz", "g.npz", "--output", "mine.py:Snake", "--radius", 3, "--json")
    assert status == 0
    assert "1.99" in out or "2.0" in out


class Coherence(pc.Quantity):
    def __init__(self, A):
        self.columns = A / np.linalg.norm(A, axis=0)

    def value(self, i, j):
        return abs(self.columns[:, i] @ self.columns[:, j]) if i != j else math.nan

    def search(self, rng):
        return ({"i": i, "j": j} for i, j in rng.integers(self.columns.shape[1], size=(99, 2)))

    def bound(self):
        return 1


class Remainder(pc.Quantity):
    """Its infimum is 0.4597, but floats make it 0 at a tiny t."""

    infimum = True

    def value(self, t):
        return (1 - math.cos(t)) / t**2

    def search(self, rng):
        return [{"t": 1.0}, {"t": 1e-9}]


A = np.random.default_rng(0).normal(size=(4, 5))


def test_a_quantity_has_a_bracket_that_refutes_and_never_proves():
    found, gram = Coherence(A).bracket(), Coherence(A).columns.T @ Coherence(A).columns
    assert (found.lower, found.upper) == pytest.approx((abs(gram - np.eye(5)).max(), 1))

    def below(limit):
        return pc.claim("c")(lambda: pc.at_most(Coherence(A).bracket(), limit))

    assert pc.check(below(1.5)).verdict == "supported"
    assert pc.check(below((found.lower + 1) / 2)).verdict == "inconclusive"
    witness = witnesses.loads(pc.check(below(found.lower / 2)).witness.dumps())
    assert pc.replay(witness, below(found.lower / 2))
    witness.cases[0].brackets[0]["witness"].update(i=0, j=0)
    assert not pc.replay(witness, below(found.lower / 2))


def test_a_quantitys_witness_is_valued_in_the_real_numbers():
    assert pc.check(pc.claim("c")(lambda: pc.at_least(Remainder().bracket(), 0.4))).witness is None


def test_a_bound_that_a_witness_passes_is_an_error():
    with pytest.raises(ValueError, match=r"the bound 0\.1\d* of Low is wrong"):
        type("Low", (Coherence,), {"bound": lambda self: 0.1})(A).bracket()


def test_a_paper_has_its_own_report(cli):
    shutil.copy(EXAMPLE, "mine.py")
    status, out, _ = cli("check", "mine.py")
    assert status == 1
    assert "1 of 2 statements and steps stand" in out
    folder = Path("priorcheck-report")
    findings = json.loads((folder / "findings.json").read_text())["findings"]
    assert [finding["verdict"] for finding in findings] == ["refuted", "proved", "supported"]
    assert (folder / "figures/draft.lemma1.svg").is_file()

    Path("mine.py").write_text(
        EXAMPLE.read_text().replace("Angles through", "<b>Angles</b> | through")
    )
    cli("check", "mine.py", "draft.theorem2")
    assert (folder / "index.html").read_text().count("&lt;b&gt;Angles&lt;/b&gt; | through") == 3
    assert r"## \<b\>Angles\</b\> \| through" in (folder / "findings.md").read_text()


def test_a_paper_without_claims_is_refused(cli):
    Path("mine.py").write_text(EXAMPLE.read_text().replace('Paper("draft"', 'Paper("other"'))
    status, _, error = cli("check", "mine.py")
    assert status == 2
    assert "starts with its paper's key other" in error


@pytest.mark.usefixtures("snake")
def test_the_manuals_page_runs(capsys):
    page, names = (EXAMPLE.parents[1] / "docs/extending.md").read_text(), {"__name__": "page"}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert 0 < names["found"].lower < names["found"].upper == 1


class Saturated(pc.Model):
    def __init__(self, gain):
        self.gain = gain

    def measure(self, t):
        return np.tanh(self.gain * t)

    def loss(self, t, y):
        return ((self.measure(t) - y) ** 2).sum(-1) / 2

    def gradient(self, t, y):
        return self.gain * (self.measure(t) - y) * (1 - self.measure(t) ** 2)


def standing_still(problem):
    yield problem.start


MODELS = [Saturated(0.001), Saturated(1)]


@pytest.mark.parametrize(
    "options",
    [
        {"cases": [{"model": model, "method": standing_still} for model in MODELS]},
        {"forall": {"model": st.sampled_from(MODELS), "method": st.just(standing_still)}},
    ],
)
def test_a_model_and_a_solver_can_be_a_claims_arguments(options):
    G = pc.Generator.gaussian([2, 9, 5])

    @pc.claim("fits", **options)
    def fits(model, method):
        found = pc.solve(A, model.measure(A @ G([1, 2])), G, model, method=method, init=[-9, 3])
        return pc.at_most(found.statistics["loss"], 1e-3)

    finding = pc.check(fits)
    assert "model = Saturated(gain = 1), method = standing_still" in finding.summary
    assert finding.witness, finding.summary
    assert pc.replay(witnesses.loads(finding.witness.dumps()), fits)
