"""The keyword arguments that several functions share."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Path = str | os.PathLike[str]
Split = Literal["train", "validation", "test"]
Dialect = Literal["code", "calls"]
Json = dict[str, Any]
Reply = str | Json | list[Json]


@dataclass(frozen=True)
class Overrides:
    """What overrides a recipe, as the flags of `turnsmith generate` do."""

    domain: Path | None = None
    mixes: Sequence[str] = ()
    locale: str | None = None
    seed: int | None = None
    turns: tuple[int, int] | None = None
    data: Mapping[str, Path] = field(default_factory=dict)

    def _mixes(self) -> list[str]:
        return [self.mixes] if isinstance(self.mixes, str) else list(self.mixes)

    def json(self) -> str:
        fields = {**vars(self), "mixes": self._mixes(), "data": list(self.data.items()), "sizes": [None] * 3}
        return json.dumps(fields, default=os.fspath)

    def flags(self) -> list[str]:
        turns = self.turns and f"{self.turns[0]}..{self.turns[1]}"
        return [
            *flags(domain=self.domain, locale=self.locale, seed=self.seed, turns=turns),
            *(f"--mix={mix}" for mix in self._mixes()),
            *(f"--data={entity}={os.fspath(table)}" for entity, table in self.data.items()),
        ]


@dataclass(frozen=True)
class Prompting:
    """What shapes a prompt, as the flags of `turnsmith export` do. `system` is text, not a file."""

    dialect: Dialect = "code"
    shots: int = 0
    system: str | None = None
    reasoning: bool | None = None
    compact: bool = False
    bare: bool = False
    single_calls: bool = False

    def json(self) -> str:
        reasoning = self.dialect == "code" if self.reasoning is None else self.reasoning
        return json.dumps({**asdict(self), "reasoning": reasoning})


def flags(**values: object) -> list[str]:
    given = {name: value for name, value in values.items() if value is not None and value is not False}
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]
