"""Long work. It runs as the command, in a process of its own, which Ctrl-C ends at once."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from . import _launch, _native
from ._dataset import Dataset
from ._native import Error
from ._options import Json, Overrides, Path, RecipeOptions, Split, flags

if TYPE_CHECKING:
    from typing_extensions import Unpack

Layout = Literal["t1", "bfcl", "paired"]


def run(*arguments: Path) -> str:
    command = [*_launch.command(_native.__file__), *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace"
    ) as child:
        try:
            out, err = child.communicate()
        except BaseException:
            # Unlike a kill, this lets the command remove its unfinished files.
            child.terminate()
            child.wait()
            raise
    if child.returncode != 0:
        raise Error(err.strip().removeprefix("error: ") or f"turnsmith ended with status {child.returncode}")
    return out


@contextmanager
def replies_file(replies: Path | Iterable[Json]) -> Iterator[str]:
    if isinstance(replies, str | os.PathLike):
        yield os.fspath(replies)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "replies.jsonl")
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(json.dumps(reply) + "\n" for reply in replies)
        yield path


def generate(
    recipe: Path | None = None,
    *,
    out: Path,
    train: int | None = None,
    validation: int | None = None,
    test: int | None = None,
    force: bool = False,
    **overrides: "Unpack[RecipeOptions]",
) -> Dataset:
    """Writes a dataset, as `turnsmith generate` does, and opens it."""
    given = flags(out=out, train=train, validation=validation, test=test, force=force)
    run("generate", *given, *Overrides(**overrides).flags(), "--", *([recipe] if recipe else []))
    return Dataset(out)


def check(
    dataset: Path,
    replies: Path | Iterable[Json],
    *,
    split: Split = "test",
    layout: Layout | None = None,
    limit: int | None = None,
    details: Path | None = None,
    report: Path | None = None,
    force: bool = False,
    threads: int | None = None,
) -> Json:
    """The figures of `turnsmith check --json`, for a replies file or for its lines."""
    with replies_file(replies) as path:
        given = flags(replies=path, split=split, layout=layout, limit=limit, details=details, report=report)
        given += flags(force=force, threads=threads)
        figures: Json = json.loads(run("check", "--json", *given, "--", dataset))
    return figures
