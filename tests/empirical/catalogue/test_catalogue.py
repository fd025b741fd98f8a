"""The catalogue against its published verdicts. CI also runs the whole audit, and many variants."""

import re
from pathlib import Path

import pytest

import priorcheck as pc
from priorcheck.empirical.catalogue import catalogue, papers, select
from priorcheck.reports.typeset import typeset

CLAIMS = {claim.id: claim for claim in catalogue()}
PAGE = (Path(__file__).parents[3] / "docs" / "findings.md").read_text()
PUBLISHED = dict(re.findall(r"\| `([\w.-]+)` \| \*\*(\w+)", PAGE))
QUICK = """netpgd.lemma2.constant netpgd.corollary1.dimension netpgd.corollary2 netpgd.lemma2.net
netpgd.lemma1.regions onebit.rho onebit.gradient.kink onebit.norm onebit.theorem22 hand.angles
hand.lemma14 phase.proposition1 spiked.lemma4.zeta injective.lemma3 bora.lemma43""".split()


@pytest.mark.parametrize("name", QUICK)
def test_a_verdict_is_the_published_one_and_its_variants_lose(name):
    claim = CLAIMS[name]
    finding = pc.check(claim, effort="quick")
    assert finding.verdict == PUBLISHED[name], finding.summary
    assert (finding.witness is not None) == (finding.verdict == "refuted")
    for change in claim.changes:
        assert pc.check(claim.variant(change)).verdict == "refuted"


def test_what_falls_has_a_repair_and_what_is_supported_a_false_variant():
    assert PUBLISHED.keys() == CLAIMS.keys()
    for name, verdict in PUBLISHED.items():
        if verdict == "refuted" and CLAIMS[name].role != "experiment":
            assert PUBLISHED[f"{name}.repaired"] in ("proved", "supported")
        assert verdict != "supported" or CLAIMS[name].changes, name


def test_a_paper_is_chosen_by_its_name():
    for paper in (paper.key for paper in papers()):
        assert {claim.id.split(".")[0] for claim in select(catalogue(), [paper])} == {paper}


def test_every_claim_has_a_title_a_source_and_a_statement_that_typesets():
    assert len(CLAIMS) == len(catalogue())
    for claim in CLAIMS.values():
        assert claim.title
        assert claim.source
        assert "$" not in typeset(" ".join(claim.paragraphs)), claim.id


def test_selection_by_id_group_and_glob():
    def chosen(*patterns):
        return [claim.id for claim in select(catalogue(), patterns)]

    assert chosen("onebit.angles", "netpgd.lemma3") == ["netpgd.lemma3", "onebit.angles"]
    assert chosen("onebit.angles*") == ["onebit.angles", "onebit.angles.decay"]
    assert "onebit.wdc.floor" in chosen("onebit.wdc")
    with pytest.raises(ValueError, match=r"did you mean onebit\.rho"):
        chosen("onebit.roh")
