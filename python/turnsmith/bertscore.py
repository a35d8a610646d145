"""T1's BERTScore F1. It needs the extra `turnsmith[bertscore]`."""

import json
import os
import tempfile
from collections.abc import Iterable
from typing import Any

from bert_score import score

from . import _native
from ._command import Layout, check, replies_file, run
from ._options import Json, Path, Split, flags

__all__ = ["f1"]


def _questions(path: str) -> list[tuple[tuple[str, int], str | None]]:
    with open(path, encoding="utf-8-sig") as file:
        lines = [json.loads(line) for line in file if line.strip()]
    replies = (line for line in lines if "reply" in line and not line.get("error"))
    return [((line["id"], line["turn"]), _native.question(json.dumps(line["reply"]))) for line in replies]


def f1(
    dataset: Path, replies: Path | Iterable[Json], *, split: Split = "test", layout: Layout | None = None, **scorer: Any
) -> float:
    """How like the gold's questions the replies' are: the mean F1 over the turns in which the gold asks.

    A reply that does not ask scores 0, and so does a missing one. `scorer` goes to `bert_score.score`, whose default
    here is `lang="en"`.
    """
    with tempfile.TemporaryDirectory() as folder, replies_file(replies) as path:
        # It refuses replies to another dataset, which would here score 0 without a word.
        check(dataset, path, split=split, layout=layout)
        gold = os.path.join(folder, "gold.jsonl")
        run("export", *flags(format="gold", split=split, layout=layout, out=gold), "--", dataset)
        due = {turn: question for turn, question in _questions(gold) if question}
        given = [(turn, question) for turn, question in _questions(path) if turn in due]
    pairs = [(question, due[turn]) for turn, question in given if question]
    if not pairs:
        return 0.0
    asked, expected = zip(*pairs, strict=True)
    scores = score(list(asked), list(expected), **{"lang": "en", **scorer})[2]
    return float(scores.sum()) / (len(given) + len(due.keys() - dict(given).keys()))
