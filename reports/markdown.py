"""An audit's verdicts as one Markdown page."""

import re

from priorcheck.empirical.engine.audits import Audit
from priorcheck.reports import summary

MARK = "Written by `priorcheck "


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$])", r"\\\1", " ".join(text.split()))


def page(audit: Audit) -> str:
    command = f"{'check' if audit.script else 'audit'} --seed {audit.seed}"
    lines = [
        "# Findings",
        "",
        f"{MARK}{command}{' --thorough' * (audit.effort == 'thorough')}`, as `findings.md` beside the "
        f"report, which has the evidence: {summary.counts(audit.findings)}.",
    ]
    for (name, citation), findings in summary.by_paper(audit).items():
        lines += ["", f"## {name}", *(["", f"{citation}."] if citation else [])]
        for heading, members in summary.groups(findings):
            lines += ["", f"| {heading} | Id | Verdict |", "|---|---|---|"]
            for finding in members:
                verdict = f"**{finding.verdict}**" + f", {finding.qualifier}" * bool(
                    finding.qualifier
                )
                title = "↳ " * (finding.role == "repair") + _text(
                    finding.title or finding.statement
                )
                lines.append(f"| {title} | `{finding.id}` | {verdict} |")
    if audit.not_run:
        lines += [
            "",
            "Not run without `--thorough`: " + ", ".join(f"`{c.id}`" for c in audit.not_run) + ".",
        ]
    return "\n".join(lines) + "\n"
