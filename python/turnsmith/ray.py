"""Generating, scoring and playing live episodes on a Ray cluster. It needs the extra `turnsmith[ray]`.

A dialogue is a function of its recipe and its number alone, so Ray may run a task again, anywhere, and get the same
bytes. A recipe, pack, table or dataset that is given by its path must be at that path on every node.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import ray.data

from ._dataset import BATCH, recipe_world
from ._episode import Episode
from ._native import Engine, Error
from ._options import Dialect, Overrides, Path, Prompting, PromptOptions, RecipeOptions, Split, known
from ._reward import Finder
from ._world import Verdict, World

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Player", "Scorer", "dialogues", "training_rows"]

# Enough to be worth scheduling, and little enough to redo.
_DIALOGUES_PER_TASK = 2048


@lru_cache(maxsize=1)
def _world(recipe: str | None, overrides: str, digest: str) -> World:
    """A worker loads the pack and its tables once for all its tasks."""
    world = World(Engine.make(recipe, overrides))
    if world.engine.digest() != digest:
        raise Error("a worker has another recipe, pack, table or release of turnsmith than the driver")
    return world


def _source(
    recipe: Path | None, split: Split, count: int | None, overrides: Overrides, prompting: Prompting | None
) -> ray.data.Dataset:
    here = recipe_world(recipe, overrides)
    if prompting:
        # Bad options fail now, and not in a task.
        here.prompter(prompting)
    in_recipe = here.engine.count(split)
    size = in_recipe if count is None else count
    if size < 1:
        raise Error(f"the {split} split is empty\n  help: give a `count` of 1 or more")
    made_from = (os.fspath(recipe) if recipe else None, overrides.json(), here.engine.digest())

    def make(tasks: dict[str, Any]) -> Iterator[dict[str, Any]]:
        world = _world(*made_from)
        for start in (int(task) * _DIALOGUES_PER_TASK for task in tasks["id"]):
            stop = min(start + _DIALOGUES_PER_TASK, size)
            for first in range(start, stop, BATCH):
                rows = list(enumerate(world.engine.generate(split, first, min(first + BATCH, stop)), first))
                if prompting:
                    rows = [(index, row) for index, line in rows for row in world.prompter(prompting).training(line)]
                yield {"index": [index for index, _ in rows], "json": [row for _, row in rows]}

    tasks = -(-size // _DIALOGUES_PER_TASK)
    numbers = ray.data.range(tasks, override_num_blocks=tasks)
    numbers.context.execution_options.preserve_order = True
    return numbers.map_batches(make, batch_size=None)


def dialogues(
    recipe: Path | None = None,
    *,
    split: Split = "train",
    count: int | None = None,
    **overrides: "Unpack[RecipeOptions]",
) -> ray.data.Dataset:
    """A row per dialogue, in order: its `index`, and in `json` the line that `generate` would write."""
    return _source(recipe, split, count, Overrides(**overrides), None)


def training_rows(
    recipe: Path | None = None,
    *,
    split: Split = "train",
    count: int | None = None,
    dialect: Dialect = "code",
    prompt: PromptOptions | None = None,
    **overrides: "Unpack[RecipeOptions]",
) -> ray.data.Dataset:
    """The rows of the trl export of `count` dialogues, as `json`, each with its dialogue's `index`.

    `prompt` holds the options of `Dataset.prompts`.
    """
    return _source(recipe, split, count, Overrides(**overrides), Prompting(dialect, **(prompt or {})))


def _columns(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {
        "pass": [verdict.passed for verdict in verdicts],
        "reason": [verdict.reason or "" for verdict in verdicts],
        "explanation": [verdict.explanation or "" for verdict in verdicts],
    }


class Scorer:
    """For `map_batches`: adds `pass`, `reason` and `explanation` to rows with `id`, `turn` and `reply`.

    In the calls dialect, `reply` is the JSON text of its messages.
    """

    def __init__(self, dataset: Path, dialect: Dialect = "code") -> None:
        self._finder, self._dialect = Finder(dataset), known(dialect)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        replies = batch["reply"] if self._dialect == "code" else [json.loads(text or "null") for text in batch["reply"]]
        return {**batch, **_columns(self._finder.verdicts(batch["id"], batch["turn"], replies))}


class Player:
    """For `map_batches`: has `agent` play the live episode of each row's `id`, which may have a `trial`.

    It adds `pass`, `reason`, `explanation`, `progress`, and in `json` the line of an episodes file.
    """

    def __init__(self, dataset: Path, agent: Callable[[Episode], object]) -> None:
        self._finder, self._agent = Finder(dataset), agent

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        verdicts, lines = [], []
        for wanted, trial in zip(batch["id"], batch.get("trial", [1] * len(batch["id"])), strict=True):
            episode = self._finder.dialogue(str(wanted)).episode()
            self._agent(episode)
            verdicts.append(episode.verdict)
            lines.append(json.dumps(episode.line(int(trial)), ensure_ascii=False))
        return {**batch, **_columns(verdicts), "progress": [verdict.progress for verdict in verdicts], "json": lines}
