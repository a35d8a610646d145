"""The keyword arguments that several functions share."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypedDict, get_args

from ._native import Error

Path = str | os.PathLike[str]
Split = Literal["train", "validation", "test"]
Dialect = Literal["code", "calls"]
Json = dict[str, Any]
Reply = str | Json | list[Json]


class RecipeOptions(TypedDict, total=False):
    """What overrides a recipe, as the flags of `turnsmith generate` do."""

    domain: Path
    mixes: Sequence[str]
    locale: str
    seed: int
    turns: tuple[int, int]
    data: Mapping[str, Path]


class PromptOptions(TypedDict, total=False):
    """What shapes a prompt, as the flags of `turnsmith export` do. `system` is text, not a file."""

    shots: int
    system: str
    reasoning: bool
    compact: bool
    bare: bool
    single_calls: bool


@dataclass(frozen=True)
class Overrides:
    """`RecipeOptions` with their defaults."""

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
    """`PromptOptions` with their defaults."""

    dialect: Dialect = "code"
    shots: int = 0
    system: str | None = None
    reasoning: bool | None = None
    compact: bool = False
    bare: bool = False
    single_calls: bool = False

    def json(self) -> str:
        reasoning = self.dialect == "code" if self.reasoning is None else self.reasoning
        return json.dumps({**asdict(self), "dialect": known(self.dialect), "reasoning": reasoning})


def known(dialect: Dialect) -> Dialect:
    if dialect not in get_args(Dialect):
        raise Error(f"there is no dialect named `{dialect}`\n  help: use one of: {', '.join(get_args(Dialect))}")
    return dialect


def flags(**values: object) -> list[str]:
    plain = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in values.items()}
    given = {name: value for name, value in plain.items() if value is not None and value is not False}
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]
