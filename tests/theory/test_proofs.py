import pytest
import sympy

from priorcheck.theory import proofs, steps


@pytest.mark.parametrize(
    "proof",
    [
        proofs.rho_is_a_cosine,
        proofs.angle_map_contracts,
        proofs.angles_decay,
        proofs.step_windows_close,
    ],
)
def test_a_proof_goes_through(proof):
    assert [step.statement for step in proof() if not step.holds] == []


@pytest.mark.parametrize(
    ("name", "proof"),
    [
        ("COS_G", proofs.rho_is_a_cosine),
        ("COS_G", proofs.angle_map_contracts),
        ("COS_G", proofs.angles_decay),
        ("PLANAR_Q", proofs.wdc_expectation),
        ("FLIP_ENERGY", proofs.phase_moments),
        ("PHASE_ERROR_ENERGY", proofs.phase_moments),
    ],
)
def test_a_wrong_formula_is_not_proved(name, proof, monkeypatch):
    monkeypatch.setattr(proofs, name, getattr(proofs, name) * sympy.Rational(1001, 1000))
    assert not all(step.holds for step in proof())


def test_the_flip_constant_is_sharp():
    assert all(step.holds for step in proofs.flip_constant_between(0.2917, 0.2918, 0.1))
    assert not all(step.holds for step in proofs.flip_constant_between(0, 0.2917, 0.1))
    assert not all(step.holds for step in proofs.flip_constant_between(0.2918, 1, 0.1))


def test_an_enclosure_finds_a_narrow_bump():
    def bump(height):
        return lambda t: height / (1 + 1e6 * abs(t - 0.3)) - 1

    assert steps.enclosed("", bump(0.99), 0, 1).holds
    assert not steps.enclosed("", bump(1.01), 0, 1).holds


def test_a_negative_factor_and_a_wrong_limit_are_caught():
    t = sympy.Symbol("t", positive=True)
    assert not steps.nonnegative("", [t, sympy.cos(t)], t, 0, 2).holds
    assert not steps.tends_to("", sympy.log(t) / t, t, sympy.oo, sympy.oo).holds
