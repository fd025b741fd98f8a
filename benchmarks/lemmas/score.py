"""Verdicts on 100 lemmas of known truth:  python benchmarks/lemmas/score.py [first] [second] [SEED]"""

import importlib
import statistics
import sys
import time

import priorcheck as pc


def main(arguments: list[str]) -> None:
    halves = [word for word in arguments if not word.isdigit()] or ["first", "second"]
    for seed in [int(word) for word in arguments if word.isdigit()] or [0]:
        right, wrong, seconds = 0, 0, []
        for lemma in (each for half in halves for each in importlib.import_module(half).LEMMAS):
            for constant, truth in ((lemma.sharp, True), (lemma.too_good, False)):
                start = time.process_time()
                claim = pc.claim(lemma.name, forall=lemma.forall)(lemma.body(constant))
                finding = pc.check(claim, seed=seed)
                seconds.append(time.process_time() - start)
                passed = finding.verdict in ("proved", "supported")
                decided = passed or finding.verdict == "refuted"
                right += decided and passed == truth
                wrong += decided and passed != truth
                if not decided or passed != truth or seconds[-1] > 5:
                    print(f"  {lemma.name}, {truth}, {seconds[-1]:.1f} s: {finding}")
        print(
            f"seed {seed}: {right} right, {wrong} wrong, {len(seconds) - right - wrong} undecided; "
            f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
