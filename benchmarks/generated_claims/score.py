"""Verdicts on generated claims:  python benchmarks/generated_claims/score.py COUNT [FIRST SEED]

A verdict is wrong if a true claim is refuted, or a false one is proved or supported. Some claims are
false only between two neighbouring floats, where no attack can look. For those, only a proof is
wrong, and support counts as undecided.
"""

import importlib.util
import platform
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from kinds import KINDS

import priorcheck as pc
from priorcheck.empirical.runtime.scripts import run_script

TORCH = importlib.util.find_spec("torch")
MAKERS = [
    (name, maker)
    for name, makers in KINDS.items()
    for maker in makers
    if TORCH or name != "single precision"
]


def outcome(seed: int, folder: Path) -> tuple[str, bool, str, str]:
    """The kind, the truth, "right", "undecided" or "wrong", and the claim with its finding."""
    rng, (name, maker) = np.random.default_rng(seed), MAKERS[seed // 2 % len(MAKERS)]
    true = bool(seed % 2)
    (path := folder / f"claim_{seed}.py").write_text(source := maker(rng, true))
    with warnings.catch_warnings(action="ignore"):  # the libraries do fail
        effort = "normal" if rng.random() < 0.1 else "quick"
        finding = pc.check(run_script(path)["claim"], seed=seed, effort=effort)
    if finding.error:
        raise RuntimeError(f"seed {seed}: {finding.error}\n{source}")
    harmless = name == "false between floats" and not true and finding.verdict == "supported"
    if finding.verdict == "inconclusive" or harmless:
        result = "undecided"
    else:
        result = "right" if (finding.verdict == "refuted") != true else "wrong"
    return name, true, result, f"{source.split('norm = np.linalg.norm')[1]}{finding}"


def main(count: int, first: int = 0) -> None:
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            name, true, result, report = outcome(seed, Path(folder))
            counts[name, result] += 1
            if result == "wrong":
                print(f"WRONG, seed {seed}, {true}:{report}", flush=True)
    print(
        f"Python {platform.python_version()}\n| Kind | Right | Undecided | Wrong |\n|---|---|---|---|"
    )
    for name in dict.fromkeys(name for name, _ in MAKERS):
        print("|", name, *(f"| {counts[name, x]}" for x in ("right", "undecided", "wrong")), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
