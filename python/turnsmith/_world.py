"""The native engine of one dataset or recipe."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from . import _native
from ._options import Prompting, Reply


@dataclass(frozen=True)
class Verdict:
    """How a reply came out. A failed one has the first rule that it breaks, and a sentence on how."""

    passed: bool
    reason: str | None
    explanation: str | None

    def __bool__(self) -> bool:
        return self.passed


class World:
    def __init__(self, engine: _native.Engine) -> None:
        self.engine = engine
        self._prompter = cache(engine.prompter)

    def prompter(self, prompting: Prompting) -> _native.Prompter:
        return self._prompter(prompting.json())

    def verdicts(self, cases: Iterable[tuple[str, int, Reply]]) -> list[Verdict]:
        """Each case is a dialogue's line, a turn's number and a reply."""
        encoded = [(line, turn, json.dumps(reply)) for line, turn, reply in cases]
        return [Verdict(*json.loads(verdict)) for verdict in self.engine.verdicts(encoded)]
