"""The tests of finetune.py: T1's own dialogues, BFCL's questions and live episodes, each in two halves."""

import csv
import hashlib
import json
import math
import random
import shlex
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# By dialogue, or by template where dialogues share one, whether each turn or episode passed.
Passes = dict[str, list[bool]]

HALVES = ["study", "report"]
CONSTANTS = ["I'm sorry, I can't do that.", "Okay.", "Could you tell me more?"]
CODE_CONSTANTS = ['<CODE>print("No planning needed")</CODE>', '<CODE>seek_information("Could you say more?")</CODE>']


@dataclass
class Test:
    key: str
    name: str
    dialect: str
    # By half, the arguments that name each of its sets of dialogues.
    sets: dict[str, list[list[object]]]
    constants: list[str]
    # How many dialogues of each set are scored.
    limit: int | None = None
    # By dialogue, the template that it fills.
    templates: dict[str, str] = field(default_factory=dict)


@dataclass
class Player:
    """A model behind a server, and the release that writes its prompts."""

    model: Path
    url: str
    # The flags of `run` that keep a reply short.
    caps: list[str] = field(default_factory=list)
    program: Path | None = None


def call(program: object, *arguments: object, statuses: tuple[int, ...] = (0,)) -> None:
    status = subprocess.run([str(program), *map(str, arguments)], stdout=subprocess.DEVNULL).returncode
    if status not in statuses:
        raise SystemExit(f"{program} {arguments[0]} ended with status {status}")


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def half_of(key: str) -> str:
    return HALVES[hashlib.sha256(key.encode()).digest()[0] % 2]


def t1_test(t1: Path, limit: int | None, work: Path) -> Test:
    """T1 fills each template many times, so a half takes whole templates."""
    templates: dict[str, str] = defaultdict(str)
    for path in t1.glob("*/test/*.csv"):
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = [(f"{path.parts[-3]}/{path.stem}/{row['ID']}", row) for row in csv.DictReader(file)]
        for dialogue, row in rows:
            templates[dialogue] += row.get("Template") or row["Filled_Template"]
        for half in HALVES:
            if kept := [row for dialogue, row in rows if half_of(templates[dialogue]) == half]:
                with write(work / half / path.relative_to(t1), "").open("w", newline="", encoding="utf-8") as file:
                    writer = csv.DictWriter(file, list(kept[0]))
                    writer.writeheader()
                    writer.writerows(kept)
    for half in HALVES:
        shutil.copytree(t1 / "ontology", work / half / "ontology", copy_function=shutil.copyfile, dirs_exist_ok=True)
    sets: dict[str, list[list[object]]] = {half: [[work / half, "--layout=t1"]] for half in HALVES}
    return Test("t1", "T1's turns", "code", sets, CODE_CONSTANTS, limit, dict(templates))


def bfcl_test(bfcl: Path, categories: list[str], limit: int | None, work: Path) -> Test:
    names = [name for category in categories if (bfcl / (name := f"BFCL_v4_{category}.json")).exists()]
    if not any("irrelevance" in name for name in names):
        raise SystemExit(f"{bfcl} has no BFCL_v4_irrelevance.json. Without it, calling at every turn costs nothing.")
    sets: dict[str, list[list[object]]] = {half: [] for half in HALVES}
    for half in HALVES:
        for name in names:
            for file in (file for file in [name, f"possible_answer/{name}"] if (bfcl / file).exists()):
                kept = [row for row in lines(bfcl / file) if half_of(row["id"]) == half]
                # BFCL keeps a topic's questions together, so the first few would be no fair sample.
                kept.sort(key=lambda row: hashlib.sha256(row["id"].encode()).digest()[1:])
                write(work / half / file, "".join(json.dumps(row) + "\n" for row in kept))
            if lines(work / half / name):
                sets[half].append([work / half / name, "--layout=bfcl"])
    return Test("bfcl", "BFCL's questions", "calls", sets, CONSTANTS[:1], limit)


def live_test(pack: str, recipe: str, count: int, work: Path) -> Test:
    for seed, half in enumerate(HALVES, 1):
        if not (work / half).exists():
            flags = ["--domain", pack, "--seed", seed, "--test", max(count, 200), "--out", work / half]
            call("turnsmith", "generate", write(work / "recipe.toml", recipe), *flags)
    sets: dict[str, list[list[object]]] = {half: [[work / half]] for half in HALVES}
    return Test("live", f"Live episodes of {pack}", "calls", sets, CONSTANTS, count)


def is_ready(address: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/health"):
            return True
    except OSError:
        return False


@contextmanager
def serving(model: Path, command: str) -> Iterator[str]:
    """The address of a server of the model."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, parts = f"http://127.0.0.1:{port}", [part.format(model=model, port=port) for part in shlex.split(command)]
    with open(f"{model}-server.log", "wb") as log, subprocess.Popen(parts, stdout=log, stderr=log) as server:
        try:
            while not is_ready(address):
                if server.poll() is not None:
                    raise SystemExit(f"The server ended with status {server.returncode}: see {log.name}")
                time.sleep(1)
            yield f"{address}/v1"
        finally:
            server.terminate()


@contextmanager
def saying(text: str) -> Iterator[str]:
    """The address of a server that always says the same."""
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    body = json.dumps({"choices": [choice]}).encode()

    class Constant(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Constant) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def unanswered(details: Path) -> int:
    return sum(verdict["reason"] == "unanswered" for verdict in lines(details))


def score(test: Test, half: str, player: Player, prompt: list[str], work: Path) -> Passes:
    """A model is asked nothing twice, since `run` goes on where it stopped. This release always judges."""
    passes: Passes = defaultdict(list)
    live = ["--live"] if test.key == "live" else []
    program = "turnsmith" if live else player.program or "turnsmith"
    # An episode has one kind of prompt, of which only the opening can be chosen.
    prompt = [flag for flag in prompt if not live or flag.startswith("--system")]
    dialect = [] if any(flag.startswith("--dialect") for flag in prompt) else [f"--dialect={test.dialect}"]
    for dialogues in test.sets[half]:
        name = hashlib.sha256(repr((dialogues, prompt)).encode()).hexdigest()[:8]
        stem = work / half / f"{test.key}-{player.model.name}-{test.limit or 'all'}-{name}"
        replies, details, report = (Path(f"{stem}{end}") for end in (".jsonl", "-details.jsonl", ".html"))
        chosen = [*dialogues, *(["--limit", test.limit] if test.limit else [])]
        asking = ["--base-url", player.url, "--model", player.model, *player.caps]
        asking += ["--temperature=0", "--timeout=3600", *dialect, *prompt]
        # `run` refuses a file that is complete.
        if not details.exists() or unanswered(details):
            call(program, "run", *chosen, *live, *asking, "--out", replies, statuses=(0, 1))
        scored = ["--episodes" if live else "--replies", replies, "--details", details]
        call("turnsmith", "check", *chosen, *scored, *(["--report", report] if half == "study" else []))
        if lost := unanswered(details):
            print(f"{lost} requests in {replies} failed, and count against the model. Run this again to repeat them.")
        for verdict in lines(details):
            passes[test.templates.get(verdict["id"]) or verdict["id"]].append(verdict["pass"])
    return passes


def rate(passes: Passes, ids: list[str] | None = None) -> float:
    drawn = [passes[each] for each in ids or passes]
    return 100 * sum(map(sum, drawn)) / sum(map(len, drawn))


def resampled(passes: Passes, other: Passes | None = None) -> str:
    """The rate, or its gain over `other`, with a 95% interval from resampling dialogues or their templates."""

    def figure(ids: list[str] | None = None) -> float:
        return rate(passes, ids) - (rate(other, ids) if other else 0)

    ids, dice, whole = sorted(passes), random.Random(0), figure()
    figures = sorted(figure(dice.choices(ids, k=len(ids))) for _ in range(2000))
    low, high = figures[49], figures[-50]
    if math.isclose(low, high):
        # Where all dialogues agree, resampling sees no doubt. This share of them could still differ unseen.
        doubt = 100 * (1 - 0.025 ** (1 / len(ids)))
        low, high = max(whole - doubt, -100 if other else 0), min(whole + doubt, 100)
    return f"{whole:.1f} [{low:.1f}, {high:.1f}]"


def table(half: str, scores: dict[str, dict[str, Passes]]) -> str:
    rows = [f"| Test, {half} half | Model | Passed, % | The tuned model's gain |", "|---|---|---|---|"]
    for name, models in scores.items():
        for model, passes in models.items():
            gain = "" if model == "Tuned" else resampled(models["Tuned"], passes)
            rows.append(f"| {name} ({sum(map(len, passes.values()))}) | {model} | {resampled(passes)} | {gain} |")
    return "\n".join(rows) + "\n"
