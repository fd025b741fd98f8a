"""inputs.jsonl: the data files that a folder's trials read, as they were when they read them."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from priorcheck.empirical.runtime.files import write_atomically
from priorcheck.empirical.sweeps.inputs import UNSTEADY, Inputs

# From the stored digests and the working folder that they had: today's digests, and what changed.
Survey = Callable[[Inputs, str], tuple[Inputs, list[str]]]


class Ledger:
    """The first line is the sweep's working folder. Each other line adds digests."""

    def __init__(self, path: Path, survey: Survey) -> None:
        self.path, self.start, self.written = path, json.dumps(os.getcwd()) + "\n", set[str]()
        self.known: Inputs = {}
        self.stale: list[str] = []
        if path.exists():
            try:  # a kill may have cut the last line short, and then its trial was not stored
                then, *parts = map(json.loads, path.read_bytes().split(b"\n")[:-1])
                stored = {name: digest for part in parts for name, digest in part.items()}
            except (ValueError, AttributeError):
                raise ValueError(f"{path} is damaged; delete it if no data has changed") from None
            self.known, self.stale = survey(stored, then)

    def accept(self) -> None:
        """The files as they are today are those of the stored trials."""
        if self.path.exists():
            write_atomically(self.path, self.start + json.dumps(self.known) + "\n")

    def _is_ours(self, name: str) -> bool:
        """Trials that run in threads of this process hear the sweep's own files too."""
        return Path(name).absolute().parent == self.path.absolute().parent

    def add(self, found: Inputs) -> None:
        news = Inputs()
        for name, digest in found.items():
            if digest is None:
                self.written.add(name)
            elif self.known.get(name) not in (None, digest):
                digest = None if name in self.written else UNSTEADY
            if digest != self.known.get(name) and not self._is_ours(name):
                news[name] = digest
        if news:
            self.known |= news
            with self.path.open("a") as file:
                file.write(self.start * (not file.tell()) + json.dumps(news) + "\n")

    def require_steady(self) -> None:
        if names := sorted(name for name, digest in self.known.items() if digest == UNSTEADY):
            raise ValueError(
                f"{', '.join(names[:5])} {UNSTEADY}, so those in {self.path.parent} may not be "
                "of one experiment"
            )
