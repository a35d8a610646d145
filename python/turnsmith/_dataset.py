"""Dialogues from a folder, or straight from a recipe."""

import json
import os
import pathlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import _native
from ._dialogue import Dialogue, Turn
from ._options import Dialect, Json, Overrides, Path, Prompting, PromptOptions, RecipeOptions, Split
from ._world import World

if TYPE_CHECKING:
    from typing_extensions import Unpack

BATCH = 128


class Dataset:
    """A folder that `generate` wrote. It is read as it is needed, and can be pickled."""

    def __init__(self, path: Path) -> None:
        self.path = pathlib.Path(path).absolute()
        self._world = World(_native.Engine.open(self.path))

    def __reduce__(self) -> tuple[type["Dataset"], tuple[Path]]:
        return Dataset, (self.path,)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Dataset({str(self.path)!r})"

    def count(self, split: Split = "test") -> int:
        """How many dialogues a split has."""
        return self._world.engine.count(split)

    def _lines(self, split: Split) -> Iterator[str]:
        lines = self._world.engine.read(split)
        while batch := lines.take(BATCH):
            yield from batch

    def dialogues(self, split: Split = "test") -> Iterator[Dialogue]:
        """A split's dialogues, in order. An empty split is an error."""
        if not self.count(split):
            raise _native.Error(f"{self.path}: the {split} split is empty\n  help: name another, or generate it")
        return (Dialogue(self._world, line) for line in self._lines(split))

    def turns(self, split: Split = "test") -> Iterator[Turn]:
        """Each turn of each dialogue of a split."""
        return (turn for dialogue in self.dialogues(split) for turn in dialogue.turns)

    def prompts(
        self, split: Split = "test", dialect: Dialect = "code", **options: "Unpack[PromptOptions]"
    ) -> Iterator[Json]:
        """Each turn's `id`, `turn` and `prompt`, and in the calls dialect its `tools`, ready for a chat template."""
        prompter = self._world.prompter(Prompting(dialect, **options))

        def shown(row: Json) -> Json:
            tools = {"tools": row["tools"]} if dialect == "calls" else {}
            return {"id": row["id"], "turn": row["turn"], "prompt": row["messages"], **tools}

        dialogues = self.dialogues(split)
        return (shown(json.loads(row)) for each in dialogues for row in prompter.prompts(each._line, None, False))


def recipe_world(recipe: Path | None, overrides: Overrides) -> World:
    return World(_native.Engine.make(os.fspath(recipe) if recipe else None, overrides.json()))


def stream(
    recipe: Path | None = None,
    *,
    split: Split = "train",
    count: int | None = None,
    start: int = 0,
    **overrides: "Unpack[RecipeOptions]",
) -> Iterator[Dialogue]:
    """The dialogues that `generate` would write, from number `start` on. Without `count` it never ends."""
    if start < 0 or (count or 0) < 0:
        raise _native.Error("`start` and `count` cannot be negative")
    world, stop = recipe_world(recipe, Overrides(**overrides)), start + (2**62 if count is None else count)
    batches = (world.engine.generate(split, first, min(first + BATCH, stop)) for first in range(start, stop, BATCH))
    return (Dialogue(world, line) for batch in batches for line in batch)
