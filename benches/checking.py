"""The speed of `check` on T1's own files and on a million generated turns, and the cost of a live episode.

Times are the whole command's, with its start and its sandbox workers.
"""

import json
import re
import shutil
from pathlib import Path

from measure import ROUNDS, Cost, measure

RUNS = 40
TURNS = 1_000_000
EPISODES = 3_000


def show(name: str, cost: Cost) -> None:
    turns = json.loads(cost.output)["turns"]
    print(f"{name}: {turns:,} turns, {turns / cost.cpu:,.0f} per CPU second, {cost.megabytes:.0f} MB at most")


def on_t1(turnsmith: Path, source: Path, folder: Path) -> None:
    def check(path: Path) -> Cost:
        return measure(turnsmith, "check", path, "--layout=t1", "--json")

    runs = sorted((check(source) for _ in range(RUNS)), key=lambda run: run.cpu)
    show(f"T1's files, the median of {RUNS} runs", runs[RUNS // 2])
    shutil.copytree(source / "ontology", folder / "ontology", copy_function=shutil.copyfile)
    for path in source.glob("*/test/*.csv"):
        target = folder / path.parent.relative_to(source)
        target.mkdir(parents=True, exist_ok=True)
        for copy in range(RUNS):
            shutil.copyfile(path, target / f"{path.stem}-{copy}.csv")
    show(f"{RUNS} copies of them in one run", check(folder))


def on_generated(turnsmith: Path, folder: Path) -> None:
    """The replies are the gold, with a year wrong in every third."""
    data, gold, replies = folder / "data", folder / "gold.jsonl", folder / "replies.jsonl"
    measure(turnsmith, "generate", "--test", TURNS // 8, "--turns=8..8", "--compress", "--out", data)
    measure(turnsmith, "export", data, "--format=gold", "--out", gold)
    with gold.open(encoding="utf-8") as lines, replies.open("w", encoding="utf-8") as out:
        for at, line in enumerate(lines):
            out.write(line if at % 3 else re.sub(r'"20\d\d-', '"2032-', line, count=1))
    extras = ["--json", "--details", folder / "details.jsonl", "--report", folder / "report.html"]
    show("Generated, with details and a report", measure(turnsmith, "check", data, "--replies", replies, *extras))


def episodes(turnsmith: Path, folder: Path) -> None:
    """The gold agent plays in process. Its time includes reading the dialogues and writing the transcripts."""
    data, gold, played = folder / "data", folder / "gold.jsonl", folder / "episodes.jsonl"

    def costs(domain: str) -> tuple[float, float]:
        generated = measure(turnsmith, "generate", "--domain", domain, "--test", EPISODES, "--out", data, "--force")
        measure(turnsmith, "export", data, "--format=gold", "--dialect=calls", "--out", gold)
        checked = measure(turnsmith, "check", data, "--replies", gold)
        return measure(turnsmith, "export", data, "--format=episodes", "--out", played).cpu, generated.cpu + checked.cpu

    for domain in ("travel", "retail", "finance"):
        live, by_turn = sorted((costs(domain) for _ in range(ROUNDS)), key=lambda run: run[0] / run[1])[ROUNDS // 2]
        print(f"{domain}: {live / EPISODES * 1e6:.0f} µs an episode, {live / by_turn:.2f} of generating and checking")
