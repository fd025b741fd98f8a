"""The sweeps and the report that the release with format 2 wrote open whole, and can be added to."""

import hashlib
import json
import re
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _copied(cli):
    shutil.copytree(Path(__file__).parent / "released" / "format2", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("folder", "command", "total", "new"),
    [
        ("own", "methods.py:trial --set n=20,80 --set method=slow,fast --trials 4", 16, 4),
        (
            "linear",
            "linear --set n=2,32 --set d=16 --set method=net-pgd,net-gd --set effort=quick --trials 3",
            12,
            4,
        ),
    ],
)
def test_a_sweep_resumes_with_its_trials_and_its_seeds(folder, command, total, new, cli):
    table, journal = Path(folder, "results.csv"), Path(folder, "trials.jsonl")
    rows, lines = table.read_text().splitlines(), journal.read_text()
    arguments = ["sweep", *command.split(), "--out", folder, "--jobs", 1]
    status, out, error = cli(*arguments)
    if folder == "own" and sys.version_info[:2] != (3, 11):  # which wrote it, with other bytecode
        status, out, error = cli(*arguments, *re.search(r"--same-code \w+", error)[0].split())
    assert status == 0, error
    assert f"{total} trials, {new} of them new" in out
    assert set(rows) < set(table.read_text().splitlines())
    assert journal.read_text().startswith(lines)
    names = json.loads(Path(folder, "sweep.json").read_text())["parameters"]
    for point, trial, seed, *_ in map(json.loads, journal.read_text().splitlines()):
        text = json.dumps([0, dict(zip(names, point, strict=True)), trial], sort_keys=True)
        assert seed == int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])
    assert f"{total} trials, 0 of them new" in cli(*arguments)[1]


@pytest.mark.parametrize("claim", ["narrow", "square"])
def test_a_witness_replays(claim, cli):
    status, out, error = cli(
        "replay", f"report/witnesses/draft.{claim}.json", "--claims", "draft.py"
    )
    assert status == 0, out + error


def test_a_report_keeps_its_findings_when_another_is_added(cli):
    def held():
        findings = json.loads(Path("report/findings.json").read_text())["findings"]
        files = {path.name: path.read_bytes() for path in Path("report/witnesses").iterdir()}
        return {f["id"]: (f["verdict"], f["summary"]) for f in findings}, files

    findings, witnesses = held()
    assert [verdict for verdict, _ in findings.values()] == ["refuted", "refuted", "proved"]
    Path("more.py").write_text(
        "import priorcheck as pc\n@pc.claim('more.one', cases=[{'x': 1}])\n"
        "def one(x): return pc.at_most(x, 2)\n"
    )
    assert cli("check", "more.py", "--out", "report", "--jobs", 1)[0] == 0
    after, kept = held()
    assert findings.items() < after.items()
    assert kept == witnesses
    assert all(claim in Path("report/index.html").read_text() for claim in findings)
