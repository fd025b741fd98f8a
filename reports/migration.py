"""A report's folder of format 1, which held one run and no hashes, read as one of format 2."""

import base64
import html
import re
from collections.abc import Iterator
from pathlib import Path

from priorcheck.empirical.catalogue import papers
from priorcheck.empirical.engine.audits import FORMAT, Record, finding_of
from priorcheck.empirical.engine.papers import paper_of
from priorcheck.empirical.runtime.ownership import is_our_figure
from priorcheck.reports import export, markdown, merging


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def _found(pattern: str, text: str) -> str:
    return html.unescape(match[1]) if (match := re.search(pattern, text, re.S)) else ""


def upgraded(record: Record, folder: Path) -> Record:
    """Only the page knew the claims file, and how to describe a witness or a figure."""
    page = _text(folder / "index.html")
    file: str | None = _found(r"<title>Claims in (.*?)</title>", page)
    if file and Path(file).is_file():
        file = merging.seen_from(folder, Path(file))
    elif not file and all(paper_of(f["id"], papers()) for f in record["findings"]):
        file = None
    run = {name: record[name] for name in ("seed", "effort", "versions")}
    sections = dict(re.findall(r'<section id="(.*?)">(.*?)</section>', page, re.S))
    findings = []
    for finding in record["findings"]:
        section = sections.get(finding["id"], "")
        described = {
            "instance": _found(r"<b>Witness\.</b> (.*?)\. Replay it", section),
            "figure": _found(r'<img src="data:[^"]*" alt="([^"]*)">\s*(?:<p|<ol)', section),
        }
        findings.append(
            finding | run | described | {"file": file, "digest": None, "outdated": False}
        )
    waiting = dict.fromkeys(record["not_run"], file)
    return record | {"format": FORMAT, "findings": findings, "not_run_in": waiting}


def adopted(record: Record, folder: Path) -> Iterator[str]:
    """The files that are as they were written, as far as that shows."""
    record, page = upgraded(record, folder), _text(folder / "index.html")
    findings = [finding_of(finding | {"statement": ""}) for finding in record["findings"]]
    # Its table had no statements, and its titles were plain text.
    tables = export.files(findings) | {"table.tex": export.table(findings, export.escape)}
    yield from (name for name, text in tables.items() if _text(folder / name) == text)
    lines = _text(folder / "findings.md").split("\n"), markdown.page(record).split("\n")
    if lines[0][3:] == lines[1][3:] and "Written by `priorcheck " in "".join(lines[0][:3]):
        yield "findings.md"
    if '<meta name="generator" content="priorcheck">' in page and 'id="verdicts"' in page:
        yield "index.html"
    # Earlier runs left these behind too, so the findings do not list them all.
    for path in folder.glob("witnesses/*.json"):
        if re.match(rf'{{"format": \d, "claim": "{re.escape(path.stem)}"', _text(path)):
            yield f"witnesses/{path.name}"
    for path in filter(Path.is_file, folder.glob("figures/*")):
        content, shown = path.read_bytes(), f'<section id="{path.stem}">' in page
        unlike = shown and path.suffix == ".svg" and base64.b64encode(content).decode() not in page
        stale = unlike and "<img" not in _found(f'id="{re.escape(path.stem)}">(.*?)</section', page)
        if is_our_figure(content) and (stale or not unlike):
            yield f"figures/{path.name}"
