"""A run's findings among those that its folder holds already."""

import os
from pathlib import Path

from priorcheck.empirical.engine.audits import Audit, Record


def seen_from(folder: Path, file: Path) -> str:
    """A relative path stays true when a project moves."""
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()


def _is_own(file: str | None, audit: Audit, folder: Path) -> bool:
    if not file or not audit.script or (folder / file).resolve().exists():
        return file == audit.script
    return Path(file).name == Path(audit.script).name  # it has moved, or the folder has


def refuse_clashes(stored: Record, audit: Audit, ids: list[str], folder: Path) -> None:
    """Two files may use one id for different claims, and a paper quotes by id alone."""
    for finding in stored.get("findings", []):
        file = finding["file"]
        exists = file is None or (folder / file).resolve().is_file()
        if finding["id"] in ids and exists and not _is_own(file, audit, folder):
            other = os.path.normpath(folder / file) if file else "the catalogue"
            raise ValueError(
                f"{folder} holds a finding {finding['id']} from {other}; choose another id or "
                "another --out, or if the claim has moved, check that file again first"
            )


def merged(stored: Record, audit: Audit, folder: Path) -> Record:
    """A run replaces what it computed again, and drops what its own file no longer claims."""
    record, digests = audit.record(), {claim.id: claim.digest for claim in audit.claims}
    findings = {}
    for old in stored.get("findings", []):
        if not digests or not _is_own(old["file"], audit, folder):
            findings[old["id"]] = old
        elif old["id"] in digests:
            outdated = old["digest"] not in (None, digests[old["id"]])
            findings[old["id"]] = (
                old | {"file": audit.script, "outdated": outdated} | audit.paper(old["id"])
            )
    findings |= {new["id"]: new for new in record["findings"]}

    # File by file, and in the order of this one's claims, however the work was split.
    files = list(dict.fromkeys(finding["file"] for finding in findings.values()))
    places = {(audit.script, name): place for place, name in enumerate(digests)}
    ordered = sorted(
        findings.values(),
        key=lambda f: (files.index(f["file"]), places.get((f["file"], f["id"]), 0)),
    )
    waiting = stored.get("not_run_in", {}) | dict.fromkeys(record["not_run"], audit.script)
    waiting = {
        name: file
        for name, file in waiting.items()
        if name not in findings and (name in digests or not _is_own(file, audit, folder))
    }
    return record | {"findings": ordered, "not_run": list(waiting), "not_run_in": waiting}
