"""Runs add to a folder, and cost it nothing that they did not compute again."""

import errno
import json
import shutil
from pathlib import Path

import pytest

import priorcheck as pc
from priorcheck.empirical.engine.audits import Audit
from priorcheck.reports import folder

RELEASED = Path(__file__).parents[1] / "released"


def claim(name, limit=3):
    return pc.claim(name, cases=[{"x": 1.0}, {"x": 2.0}])(lambda x: pc.at_most(x, limit))


def run(out, claims, ids=None, script="../a.py", seed=0):
    ids = ids or [each.id for each in claims]
    findings = [pc.check(each, seed=seed) for each in claims if each.id in ids]
    audit = Audit(findings, [], seed, "normal", script, claims)
    folder.prepare(audit, ids, out)
    folder.write(audit, out)
    return {finding["id"]: finding for finding in folder.held(out)}


def contents(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def out(tmp_path):
    for name in ("a.py", "b.py"):
        (tmp_path / name).touch()
    return tmp_path / "r"


def test_a_run_replaces_only_its_own(out):
    claims = [claim("p"), claim("q", 0), pc.claim("inf")(lambda: pc.at_most(1.0, float("inf")))]
    run(out, claims)
    before = contents(out)
    run(out, claims, ["p"], seed=7)
    for name in ("findings.tex", "table.tex", "findings.csv", "witnesses/q.json", "figures/q.pdf"):
        assert contents(out)[name] == before[name]
    held = run(out, [claim("r")], script="../b.py")
    origins = [(f["id"], f["seed"], f["file"][3]) for f in held.values()]
    assert origins == [("p", 7, "a"), ("q", 0, "a"), ("inf", 0, "a"), ("r", 0, "b")]
    page = (out / "index.html").read_text()
    assert page.count("<img") == len(list(out.glob("figures/*.svg"))) >= 3
    assert "replay witnesses/q.json --claims ../a.py" in page


def test_what_is_replaced_or_no_longer_claimed_leaves_no_files(out):
    run(out, [claim("p", 0), claim("q", 0)])
    assert list(run(out, [claim("p")])) == ["p"]
    assert [name for name in sorted(contents(out)) if "/" in name] == [
        "figures/p.pdf",
        "figures/p.svg",
    ]


def test_a_claim_that_has_changed_since_is_marked(out):
    run(out, [claim("p"), claim("q")])
    changed = [claim("p"), pc.claim("q")(lambda: pc.at_most(2, 1))]
    assert run(out, changed, ["p"])["q"]["outdated"]
    assert r"\PackageWarning" in (out / "findings.tex").read_text()
    assert not run(out, changed, ["q"])["q"]["outdated"]


def test_one_id_in_two_files_is_refused_unless_the_first_is_gone(out):
    run(out, [claim("p")])
    with pytest.raises(ValueError, match=r"holds a finding p from .*a\.py"):
        run(out, [claim("p", 0)], script="../b.py")
    (out.parent / "a.py").unlink()
    assert run(out, [claim("p", 0)], script="../b.py")["p"]["verdict"] == "refuted"


@pytest.mark.parametrize(
    "name", ["table.tex", "index.html", "findings.json", "figures/p.svg", "witnesses/p.json"]
)
def test_an_edited_file_is_refused_before_the_work(out, name):
    run(out, [claim("p", 0)])
    (out / name).write_text((out / name).read_text().replace("1", "4"))
    with pytest.raises(ValueError, match="edited since"):
        folder.prepare(Audit([], [], 0, "normal", "../a.py"), ["p"], out)


def test_an_edit_during_the_work_loses_neither(out):
    run(out, [claim("p")])
    (out / "table.tex").write_text("mine")
    folder.write(Audit([pc.check(claim("q"))], [], 0, "normal"), out)
    assert (out / "table.tex").read_text() == "mine"
    assert "{q}" in (out / "table.tex.new").read_text()


@pytest.mark.parametrize("room", [0, 4, 7])
def test_a_full_disk_changes_nothing(out, monkeypatch, room):
    run(out, [claim("p", 0)])
    before, write, left = contents(out), Path.write_bytes, iter(range(room))

    def filling(path, data):
        if next(left, None) is None:
            write(path, data[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", filling)
    with pytest.raises(OSError, match="No space"):
        run(out, [claim("p")])
    assert contents(out) == before


def test_a_folder_of_format_1_merges(out):
    shutil.copytree(RELEASED / "report", out)
    shutil.copy(RELEASED / "witnesses/onebit.remark21.json", out / "witnesses")  # a stale one
    before = contents(out)
    old = run(out, [claim("onebit.remark21")])["draft.solved"]
    assert old.items() >= json.loads(before["findings.json"])["findings"][0].items()
    assert (old["seed"], old["versions"]["priorcheck"]) == (0, "0.1.0")
    after = contents(out)
    assert after["findings.tex"].startswith(before["findings.tex"])
    assert after["witnesses/draft.solved.json"] == before["witnesses/draft.solved.json"]
    assert "witnesses/onebit.remark21.json" not in after
    assert run(out, [claim("draft.solved")])["draft.solved"]["witness"] is None
    assert not list(out.glob("witnesses/*"))


@pytest.mark.parametrize("name", ["table.tex", "findings.md"])
def test_an_edit_shows_in_format_1_too(out, name):
    shutil.copytree(RELEASED / "report", out)
    (out / name).write_text((out / name).read_text() + "% mine\n")
    with pytest.raises(ValueError, match="edited since"):
        run(out, [claim("p")])
