"""The HTML pages."""

import base64
import functools
import shlex
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from priorcheck.empirical.engine.audits import Record, finding_of
from priorcheck.reports import summary
from priorcheck.reports.typeset import typeset


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("priorcheck.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The page is written again after each finding.
    environment.filters |= {"typeset": functools.cache(typeset)}
    return environment


def template(name: str, **values: object) -> str:
    return _environment().get_template(name).render(**values)


def data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _command(finding: Record) -> str:
    script = [] if finding["file"] is None else [finding["file"] or "FILE"]
    if finding["witness"]:
        words = ["replay", finding["witness"], *["--claims"] * len(script), *script]
    else:
        words = ["check" if script else "audit", *script, finding["id"]]
        words += [*summary.options(finding).split(), "--out", "rerun"]
    return shlex.join(["priorcheck", *words])


def report(record: Record, figures: Mapping[str, bytes]) -> str:
    stored = {finding["id"]: finding for finding in record["findings"]}
    findings = [finding_of(finding) for finding in stored.values()]
    files = dict.fromkeys(finding["file"] for finding in stored.values())
    return template(
        "audit.html",
        scripts=[] if None in files else [Path(file).name for file in files if file],
        everything=findings,
        stored=stored,
        not_run=record["not_run"],
        papers=summary.by_paper(record),
        named_papers=summary.named_papers(record),
        figures={name: data_url(svg) for name, svg in figures.items()},
        commands={name: _command(finding) for name, finding in stored.items()},
        summary=summary,
    )
