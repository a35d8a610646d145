"""Verdicts on replies that name their turns by id, in any order."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from ._dataset import Dataset
from ._dialogue import Dialogue
from ._native import Error
from ._options import Dialect, Json, Path, Reply, Split, known
from ._world import Verdict


class Finder:
    """Finds dialogues by id. It reads on until it meets the id, and keeps what it passed in a temporary file."""

    def __init__(self, dataset: Path) -> None:
        self.dataset = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
        self._unread = {split: self.dataset._lines(split) for split in get_args(Split)}
        self._lock = threading.Lock()
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("create table dialogue (id text primary key, line blob)")

    def __reduce__(self) -> tuple[type["Finder"], tuple[Dataset]]:
        return Finder, (self.dataset,)

    def _line(self, wanted: str) -> str:
        if seen := self._seen.execute("select line from dialogue where id = ?", [wanted]).fetchone():
            return zlib.decompress(seen[0]).decode()
        for split in sorted(self._unread, key=lambda split: f"-{split}-" not in wanted):
            for line in self._unread[split]:
                found = json.loads(line)["id"]
                self._seen.execute("replace into dialogue values (?, ?)", [found, zlib.compress(line.encode(), 1)])
                if found == wanted:
                    return line
        raise Error(f"{self.dataset.path} has no dialogue with the id `{wanted}`")

    def dialogue(self, wanted: str) -> Dialogue:
        with self._lock:
            return Dialogue(self.dataset._world, self._line(wanted))

    def verdicts(self, ids: Iterable[str], turns: Iterable[int], replies: Iterable[Reply]) -> list[Verdict]:
        with self._lock:
            lines = [self._line(str(wanted)) for wanted in ids]
        return self.dataset._world.verdicts(zip(lines, map(int, turns), replies, strict=True))


class Reward:
    """A reward function for TRL's `GRPOTrainer`: 1.0 for a reply that passes its turn, else 0.0.

    The trainer's dataset needs the columns `id` and `turn`, which `Dataset.prompts` and the trl export have.
    """

    __name__ = "outcome"

    def __init__(self, dataset: Path, dialect: Dialect = "code") -> None:
        self._finder, self._dialect = Finder(dataset), known(dialect)

    def _reply(self, completion: str | list[Json]) -> Reply:
        if isinstance(completion, str):
            return completion if self._dialect == "code" else {"role": "assistant", "content": completion}
        if self._dialect == "calls" or any(message.get("tool_calls") for message in completion):
            return completion
        return "\n".join(message.get("content") or "" for message in completion)

    def __call__(
        self, completions: Sequence[str | list[Json]], id: Sequence[str], turn: Sequence[int], **_: Any
    ) -> list[float]:
        return [float(verdict.passed) for verdict in self._finder.verdicts(id, turn, map(self._reply, completions))]
