"""Measures the speed of `check` on T1's own files, and its speed and memory on a million generated turns.

    python benches/check.py target/release/turnsmith T1_FOLDER

Times are the whole command's, with its start and its sandbox workers.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

RUNS = 40
TURNS = 1_000_000


@dataclass
class Run:
    turns: int
    seconds: float
    megabytes: float


def check(turnsmith: str, *arguments: str | Path) -> Run:
    with subprocess.Popen([turnsmith, "check", *arguments, "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(process.returncode)
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Run(json.loads(output)["turns"], usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def show(name: str, run: Run) -> None:
    print(f"{name}: {run.turns:,} turns, {run.turns / run.seconds:,.0f} per CPU second, {run.megabytes:.0f} MB at most")


def on_t1(turnsmith: str, source: Path, folder: Path) -> None:
    runs = sorted((check(turnsmith, source, "--layout", "t1") for _ in range(RUNS)), key=lambda run: run.seconds)
    show(f"T1's files, the median of {RUNS} runs", runs[RUNS // 2])
    shutil.copytree(source / "ontology", folder / "ontology", copy_function=shutil.copyfile)
    for path in source.glob("*/test/*.csv"):
        target = folder / path.parent.relative_to(source)
        target.mkdir(parents=True, exist_ok=True)
        for copy in range(RUNS):
            shutil.copyfile(path, target / f"{path.stem}-{copy}.csv")
    show(f"{RUNS} copies of them in one run", check(turnsmith, folder, "--layout", "t1"))


def on_generated(turnsmith: str, folder: Path) -> None:
    """The replies are the gold, with a year wrong in every third."""
    data, gold, replies = folder / "data", folder / "gold.jsonl", folder / "replies.jsonl"
    for command in (
        ["generate", "--test", str(TURNS // 8), "--turns", "8..8", "--compress", "--out", str(data)],
        ["export", str(data), "--format", "gold", "--out", str(gold)],
    ):
        subprocess.run([turnsmith, *command], check=True, stdout=subprocess.DEVNULL)
    with gold.open(encoding="utf-8") as lines, replies.open("w", encoding="utf-8") as out:
        out.writelines(line if at % 3 else re.sub(r'"20\d\d-', '"2032-', line, count=1) for at, line in enumerate(lines))
    extras: list[str | Path] = ["--details", folder / "details.jsonl", "--report", folder / "report.html"]
    show("Generated, with details and a report", check(turnsmith, data, "--replies", replies, *extras))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        on_t1(sys.argv[1], Path(sys.argv[2]), Path(temporary) / "t1")
        on_generated(sys.argv[1], Path(temporary))
