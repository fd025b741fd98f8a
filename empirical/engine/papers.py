"""The paper that a group of claims comes from."""

from collections.abc import Iterable
from dataclasses import dataclass

from priorcheck.empirical.engine.claims import ID


@dataclass(frozen=True)
class Paper:
    """A heading in the report for the claims of one file whose ids start with `key` and a dot.

    key: the first part of those ids, in lower-case letters, digits, _ and -.
    name: what the report calls the paper.
    citation: its authors, title and the version that was read.

    Assign it to any name at the top level of the file that `priorcheck check` runs.

    >>> pc.Paper("draft", "Our draft", "Sparse recovery, version of May").key
    'draft'
    """

    key: str
    name: str
    citation: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.key, str) or not ID.fullmatch(self.key) or "." in self.key:
            raise ValueError(
                f"a paper's key takes lower-case letters, digits, _ and -, got {self.key!r}"
            )
        if not (self.name and isinstance(self.name, str) and isinstance(self.citation, str)):
            raise ValueError(f"the paper {self.key} needs a name, and a citation that is text")


def paper_of(claim: str, papers: Iterable[Paper]) -> Paper | None:
    return next((paper for paper in papers if paper.key == claim.split(".")[0]), None)
