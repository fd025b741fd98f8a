import pytest
import sympy

from priorcheck.theory import proofs, steps


@pytest.mark.parametrize(
    "proof",
    [
        proofs.rho_is_a_cosine,
        proofs.g_is_defined,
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
        ("COS_G", proofs.g_is_defined),
        ("COS_G", proofs.angles_decay),
        ("PLANAR_Q", proofs.wdc_expectation),
        ("FLIP_ENERGY", proofs.phase_moments),
        ("PHASE_ERROR_ENERGY", proofs.phase_moments),
    ],
)
def test_a_wrong_formula_is_not_proved(name, proof, monkeypatch):
    monkeypatch.setattr(proofs, name, getattr(proofs, name) * sympy.Rational(1001, 1000))
    assert not all(step.holds for step in proof())


def test_a_negative_factor_and_a_wrong_limit_are_caught():
    t = sympy.Symbol("t", positive=True)
    assert not steps.nonnegative("", [t, sympy.cos(t)], t, 0, 2).holds
    assert not steps.tends_to("", sympy.log(t) / t, t, sympy.oo, sympy.oo).holds
