"""T1's BERTScore F1. It needs the extra `turnsmith[bertscore]`."""

import json
import os
import tempfile
from collections.abc import Iterable
from typing import Any

from bert_score import score

from . import _native
from ._command import Layout, replies_file, run
from ._options import Json, Path, Split, flags

__all__ = ["f1"]


def _questions(path: str) -> list[tuple[tuple[str, int], str | None]]:
    with open(path, encoding="utf-8-sig") as file:
        lines = [json.loads(line) for line in file if line.strip()]
    return [((line["id"], line["turn"]), _question(line["reply"])) for line in lines if "reply" in line]


def _question(reply: Any) -> str | None:
    if isinstance(reply, str):
        return _native.question(reply)
    messages = [reply] if isinstance(reply, dict) else reply or []
    return " ".join(m["content"] for m in messages if m.get("role") != "tool" and m.get("content")) or None


def f1(
    dataset: Path, replies: Path | Iterable[Json], *, split: Split = "test", layout: Layout | None = None, **scorer: Any
) -> float:
    """How like the gold's questions the replies' are: the mean F1 over the turns in which the gold asks.

    A reply that does not ask scores 0, and so does a missing one. `scorer` goes to `bert_score.score`, whose default
    here is `lang="en"`.
    """
    with tempfile.TemporaryDirectory() as folder, replies_file(replies) as path:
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
