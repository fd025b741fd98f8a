"""A run's folder: index.html, findings.json, figures and witnesses."""

import base64
import shlex
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from priorcheck.empirical.engine.audits import Audit, witness_path
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.witnesses import describe
from priorcheck.empirical.files import to_json, write_atomically
from priorcheck.reports import charts, summary
from priorcheck.reports.style import render
from priorcheck.reports.typeset import typeset

MARK = '<meta name="generator" content="priorcheck">'


def prepare(folder: Path) -> None:
    """Fail before the work if the folder cannot be written, or its page is someone else's."""
    folder.mkdir(parents=True, exist_ok=True)
    page, findings = folder / "index.html", folder / "findings.json"
    for path, mark in ((page, MARK.encode()), (findings, b'"priorcheck":')):
        if path.exists() and mark not in path.read_bytes():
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


def write(audit: Audit, folder: Path) -> Path:
    """Write everything, the results before the pictures, and return the page."""
    for finding in audit.findings:
        if finding.witness:
            finding.witness.save(folder / str(witness_path(finding)))
    write_atomically(folder / "findings.json", to_json(audit.record()))

    figures = {}
    for finding in audit.findings:
        if finding.exhibit.charts:
            svg = render(charts.figure(finding.exhibit.charts), "svg")
            write_atomically(folder / "figures" / f"{finding.id}.svg", svg)
            figures[finding.id] = data_url(svg)

    papers: dict[tuple[str, str], list[Finding]] = {}
    for finding in audit.findings:
        papers.setdefault(audit.papers.get(finding.id.split(".")[0], ("Claims", "")), []).append(
            finding
        )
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
