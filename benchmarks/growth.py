"""How often the laws of the growth tests are supported:  python benchmarks/growth.py SEEDS [FIRST]"""

import runpy
import sys
from math import log, sqrt
from pathlib import Path

TESTS = runpy.run_path(str(Path(__file__).parents[1] / "tests/empirical/engine/test_growth.py"))


def main(count, first=100):
    def supported(value, form, sizes, **options):
        seeds = range(first, first + count)
        return sum(
            TESTS["check"](value, form, sizes, seed, **options).verdict == "supported"
            for seed in seeds
        )

    for name, (value, true, false, sizes) in TESTS["LAWS"].items():
        print(
            f"{name}: true {supported(value, true, sizes)}, false {supported(value, false, sizes)}"
        )
    for draws in (20, 80, 320):
        passed = supported(
            TESTS["one_error"],
            lambda n: 1 / sqrt(n * log(n)),
            {"n": [100, 1000, 10_000]},
            draws=draws,
        )
        print(f"one error with a √log dropped, on one look of {draws}: {passed}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
