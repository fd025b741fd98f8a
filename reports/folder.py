"""A run's folder: index.html, findings.json, figures and witnesses."""

import base64
import shlex
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from priorcheck.empirical.engine.audits import Audit, witness_path
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.witnesses import describe
from priorcheck.empirical.runtime.exhibits import Chart
from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.runtime.workers import run_tasks
from priorcheck.reports import charts, export, markdown, summary
from priorcheck.reports.style import render
from priorcheck.reports.typeset import typeset

MARK = '<meta name="generator" content="priorcheck">'


def prepare(folder: Path) -> None:
    """Fail before the work if the folder cannot be written, or its files are someone else's."""
    folder.mkdir(parents=True, exist_ok=True)
    marks = {
        "index.html": MARK,
        "findings.json": '"priorcheck":',
        "findings.md": markdown.MARK,
        **export.MARKS,
    }
    for name, mark in marks.items():
        if (path := folder / name).exists() and mark.encode() not in path.read_bytes():
            raise ValueError(f"{path} was not written by priorcheck; choose another --out")


def template(name: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("priorcheck.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"typeset": typeset, "describe": describe}
    return environment.get_template(name).render(**values)


def data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _command(audit: Audit, finding: Finding) -> str:
    if path := witness_path(finding):
        return shlex.join(
            ["priorcheck", "replay", path, *(["--claims", audit.script] if audit.script else [])]
        )
    words = ["check", audit.script] if audit.script else ["audit"]
    words += [
        finding.id,
        "--seed",
        str(audit.seed),
        *(["--thorough"] if audit.effort == "thorough" else []),
    ]
    return shlex.join(["priorcheck", *words, "--out", "rerun"])


def _draw(finding_id: str, data: Sequence[Chart], folder: Path) -> tuple[str, bytes]:
    figure = charts.figure(data)
    svg = render(figure, "svg")
    figure.set_layout_engine("none")  # it is laid out already
    write_atomically(folder / "figures" / f"{finding_id}.svg", svg)
    write_atomically(folder / "figures" / f"{finding_id}.pdf", render(figure, "pdf"))
    return finding_id, svg


def write(audit: Audit, folder: Path, jobs: int | None = 1) -> Path:
    """Write everything, the results before the pictures, and return the page."""
    for finding in audit.findings:
        if finding.witness:
            finding.witness.save(folder / str(witness_path(finding)))
    write_atomically(folder / "findings.json", to_json(audit.record()))
    write_atomically(folder / "findings.md", markdown.page(audit))
    for name, content in export.files(audit.findings).items():
        write_atomically(folder / name, content)

    tasks = [(f.id, f.exhibit.charts, folder.resolve()) for f in audit.findings if f.exhibit.charts]
    figures = {name: data_url(svg) for name, svg in run_tasks(_draw, tasks, jobs)}
    papers = summary.by_paper(audit)
    commands = {finding.id: _command(audit, finding) for finding in audit.findings}
    page = template(
        "audit.html",
        audit=audit,
        papers=papers,
        figures=figures,
        commands=commands,
        summary=summary,
    )
    write_atomically(folder / "index.html", page)
    return folder / "index.html"
