"""An audit's verdicts as one Markdown page."""

import re

from priorcheck.empirical.engine.audits import Record, finding_of
from priorcheck.reports import summary


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$])", r"\\\1", " ".join(text.split()))


def page(record: Record) -> str:
    stored = {finding["id"]: finding for finding in record["findings"]}
    commands = dict.fromkeys(
        f"`priorcheck {'audit' if finding['file'] is None else 'check'} {summary.options(finding)}`"
        for finding in stored.values()
    )
    lines = [
        "# Findings",
        "",
        f"Written by {' and '.join(commands) or '`priorcheck`'}, as `findings.md` beside the "
        f"report, which has the evidence: {summary.counts([*map(finding_of, stored.values())])}.",
    ]
    if known := summary.named_papers(record):
        lines += ["", "| Paper | In short |", "|---|---|"]
        lines += [
            f"| {_text(paper.name)} (`{paper.key}`) | {summary.standing(own)} |"
            for paper, own in known.items()
        ]
    for paper, findings in summary.by_paper(record).items():
        lines += [
            "",
            f"## {_text(paper.name)}",
            *["", f"{_text(paper.citation)}."] * bool(paper.citation),
        ]
        for heading, members in summary.groups(findings):
            lines += ["", f"| {heading} | Id | Verdict |", "|---|---|---|"]
            for finding in members:
                verdict = f"**{finding.verdict}**" + f", {finding.qualifier}" * bool(
                    finding.qualifier
                )
                verdict += " (outdated)" * stored[finding.id]["outdated"]
                title = "↳ " * (finding.role == "repair") + _text(
                    finding.title or finding.statement
                )
                lines.append(f"| {title} | `{finding.id}` | {verdict} |")
    if record["not_run"]:
        lines += [
            "",
            "Not run without `--thorough`: " + ", ".join(f"`{c}`" for c in record["not_run"]) + ".",
        ]
    return "\n".join(lines) + "\n"
