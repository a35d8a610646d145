"""Generation on one core beside other generators and the cost of its JSON alone, and on two cores."""

import hashlib
import json
import statistics
import sys
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

from measure import ROUNDS, Cost, measure

DIALOGUES = 20_000
DOMAINS = ("travel", "retail", "finance", "legal", "medical", "manufacturing", "defense")
GRAMMAR = Path(__file__).with_name("flights.chatette")
PUZZLES = 20_000
GYM = f"import reasoning_gym as g, time; t = time.process_time(); \
list(g.create_dataset('calendar_arithmetic', size={PUZZLES}, seed=1)); print(time.process_time() - t)"


def cpython(path: Path) -> float:
    lines = path.read_text(encoding="utf-8").splitlines()
    start = time.process_time()
    for line in lines:
        json.dumps(json.loads(line))
    return time.process_time() - start


def chatette(folder: Path) -> float:
    cost = measure(sys.executable, "-m", "chatette", GRAMMAR, "-o", folder, "-f", "-a", "jsonl", "-s", 1)
    return cost.cpu / sum(len(path.read_bytes().splitlines()) for path in folder.glob("train/*.jsonl"))


def main(turnsmith: Path, serde_limit: Path, folder: Path) -> None:
    data = folder / "data"

    def generate(split: str, threads: int) -> Cost:
        return measure(turnsmith, "generate", f"--{split}", DIALOGUES, "--threads", threads, "--out", data, "--force")

    seconds, speedups = defaultdict[str, list[float]](list), []
    for _ in range(ROUNDS):
        for split in ("test", "validation", "train"):
            one = generate(split, 1)
            turns = json.loads((data / "manifest.json").read_bytes())["turns"][split]
            seconds[f"turnsmith, a turn of {split}"].append(one.cpu / turns)
        speedups.append(one.wall / generate("train", 2).wall)
        limit = json.loads(measure(serde_limit, data / "train.jsonl").output)
        for name, cost in {
            "chatette, a sentence": chatette(folder / "chatette"),
            "reasoning-gym, a calendar puzzle": float(measure(sys.executable, "-Wignore", "-c", GYM).output) / PUZZLES,
            "CPython's loads and dumps, a turn": cpython(data / "train.jsonl") / turns,
            "serde_json writing, a turn": limit["writing"] / turns,
            "serde_json reading, a turn": limit["reading"] / turns,
        }.items():
            seconds[name].append(cost)
    rival = statistics.median(seconds["chatette, a sentence"])
    for name, costs in seconds.items():
        cost = statistics.median(costs)
        print(f"{name:36}{cost * 1e6:7.1f} µs {1 / cost:10,.0f} a second {rival / cost:6.2f} times Chatette's rate")
    print(f"Two threads are {statistics.median(speedups):.2f} times as fast as one")


def repeat(turnsmith: Path, folder: Path) -> None:
    """Five runs of each pack and locale, at several thread counts, must write the same bytes."""
    data = folder / "data"
    for domain, locale in product(DOMAINS, ("en", "ko")):
        digests = set()
        for threads in (1, 2, 7, 2, 7):
            flags = ["--domain", domain, "--locale", locale, "--seed=5", "--threads", threads, "--force"]
            measure(turnsmith, "generate", "--train", DIALOGUES, *flags, "--out", data)
            digests.add(hashlib.sha256((data / "train.jsonl").read_bytes()).digest())
        if len(digests) > 1:
            sys.exit(f"{domain} in {locale} differs between runs")
        print(f"{domain} in {locale}: the same bytes", flush=True)
