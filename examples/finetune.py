"""Fine-tunes a model on generated dialogues, and tests whether that carries over to other people's benchmarks.

    pip install turnsmith trl peft "transformers[serving]"
    python examples/finetune.py --model NAME --t1 FOLDER --bfcl FOLDER --old PROGRAM [--half report]

The tests are T1's own dialogues, BFCL's questions, and live episodes of a pack that is not in the training data. The
tuned model is set beside the best constant reply, the untuned model with its best prompt, and the same model tuned on
as many tokens from an older release.

Each test has two halves. Study the failures on the first, whose reports are left in the work folder, and mend what
you can. Then score the other, once. Each stage leaves its result in the work folder, and is skipped if that is there.
"""

import argparse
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
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer
from trl.chat_template_utils import add_response_schema, qwen2_5_chat_template, supports_tool_calling

Json = dict[str, Any]
# By dialogue, whether each of its turns or episodes passed.
Passes = dict[str, list[bool]]

HAS_GPU = torch.cuda.is_available()
PRECISION = torch.bfloat16 if HAS_GPU else torch.float32
HALVES = ["study", "report"]
PACKS = ["travel", "finance", "legal", "medical", "defense"]
BFCL_CATEGORIES = ["simple_python", "simple", "multiple", "parallel", "parallel_multiple", "irrelevance"]
CONSTANTS = ["Okay.", "I'm sorry, I can't do that.", "Could you tell me more?"]
CODE_CONSTANTS = ["I'm sorry, I can't do that.", '<CODE>seek_information("Could you tell me more?")</CODE>']


@dataclass
class Test:
    key: str
    name: str
    # By half, the arguments that name each of its sets of dialogues.
    sets: dict[str, list[list[object]]]
    # The flags of the prompts that the untuned model chooses among. The first is the one that is trained on.
    prompts: list[list[str]]
    constants: list[str]


def call(program: object, *arguments: object, statuses: tuple[int, ...] = (0,)) -> str:
    ran = subprocess.run([str(program), *map(str, arguments)], stdout=subprocess.PIPE, encoding="utf-8")
    if ran.returncode not in statuses:
        raise SystemExit(f"{program} {arguments[0]} ended with status {ran.returncode}")
    return ran.stdout


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def write_lines(path: Path, rows: list[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def half_of(key: str) -> str:
    return HALVES[hashlib.sha256(key.encode()).digest()[0] % 2]


def t1_test(t1: Path, work: Path) -> Test:
    """T1 fills each template many times, so a half takes whole templates."""
    for half in HALVES:
        shutil.copytree(t1 / "ontology", work / half / "ontology", copy_function=shutil.copyfile, dirs_exist_ok=True)
        for path in t1.glob("*/test/*.csv"):
            with path.open(newline="", encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))
            templates: dict[str, str] = defaultdict(str)
            for row in rows:
                templates[row["ID"]] += row.get("Template") or row["Filled_Template"]
            if kept := [row for row in rows if half_of(templates[row["ID"]]) == half]:
                (out := work / half / path.relative_to(t1)).parent.mkdir(parents=True, exist_ok=True)
                with out.open("w", newline="", encoding="utf-8") as file:
                    writer = csv.DictWriter(file, list(rows[0]))
                    writer.writeheader()
                    writer.writerows(kept)
    prompts = [[], ["--shots=5"], ["--shots=5", "--compact", "--no-reasoning"]]
    return Test("t1", "T1's turns", {half: [[work / half, "--layout=t1"]] for half in HALVES}, prompts, CODE_CONSTANTS)


def bfcl_test(bfcl: Path, work: Path) -> Test:
    names = [f"BFCL_v4_{live}{category}.json" for live in ("", "live_") for category in BFCL_CATEGORIES]
    names = [name for name in names if (bfcl / name).exists()]
    if not any("irrelevance" in name for name in names):
        raise SystemExit(f"{bfcl} has no BFCL_v4_irrelevance.json. Without it, calling at every turn costs nothing.")
    sets: dict[str, list[list[object]]] = {half: [] for half in HALVES}
    for half in HALVES:
        for name in names:
            for file in [name, f"possible_answer/{name}"]:
                if (bfcl / file).exists():
                    write_lines(work / half / file, [row for row in lines(bfcl / file) if half_of(row["id"]) == half])
            if lines(work / half / name):
                sets[half].append([work / half / name, "--layout=bfcl"])
    return Test("bfcl", "BFCL's questions", sets, [["--dialect=calls"], ["--dialect=code"]], CONSTANTS[:1])


def live_test(pack: str, count: int, work: Path) -> Test:
    for seed, half in enumerate(HALVES, 1):
        if not (work / half).exists():
            call("turnsmith", "generate", "--domain", pack, "--seed", seed, "--test", count, "--out", work / half)
    sets: dict[str, list[list[object]]] = {half: [[work / half]] for half in HALVES}
    return Test("live", f"Live episodes of {pack}", sets, [[], ["--compact"]], CONSTANTS)


def save_untuned(name: str, out: Path) -> None:
    """The model with a chat template that shows tools, from which a server can read its calls."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    if not supports_tool_calling(tokenizer):
        tokenizer.chat_template = qwen2_5_chat_template
        add_response_schema(tokenizer)
    tokenizer.save_pretrained(out)
    AutoModelForCausalLM.from_pretrained(name, dtype=PRECISION).save_pretrained(out)


def exported_rows(old: Path | None, dialect: str, options: argparse.Namespace, work: Path) -> list[Json]:
    """Training rows from this release, or from an `old` one, which counts characters and cannot blend or rename."""
    program, cap = old or "turnsmith", options.max_tokens[dialect == "calls"]
    work.mkdir(parents=True, exist_ok=True)
    (recipe := work / "recipe.toml").write_text("" if old else "[dialogue]\nrename = 0.5\n", encoding="utf-8")
    datasets = [work / pack for pack in options.packs]
    for data in (data for data in datasets if not data.exists()):
        call(program, "generate", recipe, "--domain", data.name, "--train", options.dialogues, "--out", data)
    flags, out = ["--format=trl", "--split=train", f"--dialect={dialect}"], work / "rows.jsonl"
    if not old:
        shares, tokenizer = (f"{data}=1" for data in datasets), options.work / "untuned"
        call(program, "export", *shares, *flags, "--tokenizer", tokenizer, "--max-tokens", cap, "--out", out)
        return lines(out)
    per_pack = []
    for data in datasets:
        call(program, "export", data, *flags, "--max-length", 3 * cap, "--out", out)
        per_pack.append(lines(out))
    rows = [row for each in per_pack for row in random.Random(0).sample(each, min(map(len, per_pack)))]
    return random.Random(0).sample(rows, len(rows))


def training_rows(old: Path | None, options: argparse.Namespace, work: Path) -> list[Json]:
    """Half of the tokens are in each dialect."""
    tokenizer, taken = AutoTokenizer.from_pretrained(options.work / "untuned"), []
    for dialect, cap in zip(["code", "calls"], options.max_tokens, strict=True):
        left = options.tokens // 2
        for row in exported_rows(old, dialect, options, work):
            written = row.get("messages") or row["prompt"] + row["completion"]
            messages = [json.loads(message) if isinstance(message, str) else message for message in written]
            tools = json.loads(row.get("tools", "null"))
            length = len(tokenizer.apply_chat_template(messages, tools=tools, return_dict=True)["input_ids"])
            if length <= cap:
                taken.append({"messages": messages, "tools": row.get("tools", "[]")})
                left -= length
            if left <= 0:
                break
        else:
            raise SystemExit(
                f"{work} is {left:,} tokens short in the {dialect} dialect. Remove it, and raise --dialogues."
            )
    return taken


def tune(rows: list[Json], untuned: Path, rate: float, out: Path) -> None:
    checkpoints = out.with_name(f"{out.name}-checkpoints")
    settings = SFTConfig(
        output_dir=str(checkpoints),
        num_train_epochs=1,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=8,
        learning_rate=rate,
        warmup_steps=len(rows) // 160,
        max_length=None,
        assistant_only_loss=True,
        bf16=HAS_GPU,
        use_cpu=not HAS_GPU,
        model_init_kwargs={"dtype": PRECISION},
        save_steps=50,
        save_total_limit=1,
        report_to="none",
    )
    lora = LoraConfig(r=32, lora_alpha=64, target_modules="all-linear", task_type="CAUSAL_LM")
    data = Dataset.from_list(rows, on_mixed_types="use_json")
    trainer = SFTTrainer(str(untuned), settings, train_dataset=data, peft_config=lora)
    trainer.train(resume_from_checkpoint=any(checkpoints.glob("checkpoint-*")))
    AutoTokenizer.from_pretrained(untuned).save_pretrained(out)
    trainer.model.merge_and_unload().save_pretrained(out)


@contextmanager
def serving(model: Path, command: str) -> Iterator[str]:
    """The address of a server of the model."""
    torch.cuda.empty_cache()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([part.format(model=model, port=port) for part in shlex.split(command)]) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if server.poll() is not None:
                    raise SystemExit(f"The server of {model} ended with status {server.returncode}")
                time.sleep(1)
            yield f"http://127.0.0.1:{port}/v1"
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


def score(test: Test, half: str, url: str, model: object, prompt: list[str], options: argparse.Namespace) -> Passes:
    """`run` goes on where it stopped, so a model is asked nothing twice."""
    passes: Passes = defaultdict(list)
    limit = ["--limit", options.limit] if options.limit else []
    for dialogues in test.sets[half]:
        name = hashlib.sha256(repr((dialogues, str(model), prompt)).encode()).hexdigest()[:8]
        label = f"{test.key}-{Path(str(model)).name}-{name}"
        replies, details, report = (
            options.work / half / f"{label}{end}" for end in (".jsonl", "-details.jsonl", ".html")
        )
        asking = ["--base-url", url, "--model", model, "--temperature=0", "--max-tokens", options.reply_tokens]
        live = ["--live"] if test.key == "live" else []
        call("turnsmith", "run", *dialogues, *live, *prompt, *limit, *asking, "--out", replies, statuses=(0, 1))
        scored = ["--episodes" if live else "--replies", replies, "--details", details]
        call("turnsmith", "check", *dialogues, *limit, *scored, *(["--report", report] if half == "study" else []))
        verdicts = lines(details)
        if lost := sum(verdict["reason"] == "unanswered" for verdict in verdicts):
            print(f"{lost} requests in {replies} failed, and count against the model. Run this again to repeat them.")
        for verdict in verdicts:
            passes[verdict["id"]].append(verdict["pass"])
    return passes


def rate(passes: Passes, ids: list[str] | None = None) -> float:
    drawn = [passes[each] for each in ids or passes]
    return 100 * sum(map(sum, drawn)) / sum(map(len, drawn))


def resampled(passes: Passes, other: Passes | None = None) -> str:
    """The rate, or its gain over `other`, with a 95% interval from resampling dialogues."""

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


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="take the largest that you can train")
    add("--t1", type=Path, help="the folder of T1's dialogues and tables")
    add("--bfcl", type=Path, help="the folder of BFCL's question files")
    add("--episodes", type=int, default=200, help="how many live episodes a half has")
    add("--old", type=Path, help="the program of an older release")
    add("--half", choices=HALVES, default="study")
    add("--packs", nargs="+", default=PACKS, help="to train on")
    add("--unseen", default="manufacturing", help="the pack of the live episodes")
    add("--tokens", type=int, default=20_000_000, help="to train on")
    add("--dialogues", type=int, default=1000, help="of each pack, from which those tokens are taken")
    add("--max-tokens", type=int, nargs=2, default=[4096, 8192], metavar=("CODE", "CALLS"), help="in a row")
    add("--learning-rate", type=float, default=2e-4)
    add("--reply-tokens", type=int, default=512)
    add("--limit", type=int, help="score only so many dialogues of each set")
    add("--server", default="transformers serve {model} --host 127.0.0.1 --port {port}", help="default: %(default)s")
    add("--work", type=Path, default=Path("output/finetune"))
    options = parser.parse_args()
    if options.unseen in options.packs:
        parser.error("--unseen must not be among --packs")
    return options


def main() -> None:
    options = parse_options()
    work, half = options.work, options.half
    tests = [t1_test(options.t1, work / "t1")] if options.t1 else []
    tests += [bfcl_test(options.bfcl, work / "bfcl")] if options.bfcl else []
    tests += [live_test(options.unseen, options.episodes, work / "live")] if options.episodes else []

    untuned, tuned = work / "untuned", {"Tuned": (work / "tuned", None)}
    if options.old:
        tuned["Tuned on the older release"] = (work / "tuned-old", options.old)
    if not any(untuned.glob("*.safetensors")):
        save_untuned(options.model, untuned)
    for out, old in tuned.values():
        if not any(out.glob("*.safetensors")):
            tune(training_rows(old, options, work / f"{out.name}-data"), untuned, options.learning_rate, out)

    scores: dict[str, dict[str, Passes]] = {test.name: {} for test in tests}
    for test in tests:
        constants = []
        for number, text in enumerate(test.constants):
            with saying(text) as url:
                constants.append(score(test, half, url, f"constant{number}", test.prompts[0], options))
        scores[test.name]["Best constant reply"] = max(constants, key=rate)
    with serving(untuned, options.server) as url:
        for test in tests:
            studied = [rate(score(test, "study", url, untuned, prompt, options)) for prompt in test.prompts]
            best = test.prompts[studied.index(max(studied))]
            print(f"{test.name}: the untuned model's best prompt is {' '.join(best) or 'the default'}")
            scores[test.name]["Untuned"] = score(test, half, url, untuned, best, options)
    for name, (model, _) in reversed(tuned.items()):
        with serving(model, options.server) as url:
            for test in tests:
                scores[test.name][name] = score(test, half, url, model, test.prompts[0], options)

    table = [f"| Test, {half} half | Model | Passed, % | The tuned model's gain |", "|---|---|---|---|"]
    for name, models in scores.items():
        for model, passes in models.items():
            gain = "" if model == "Tuned" else resampled(models["Tuned"], passes)
            table.append(f"| {name} ({sum(map(len, passes.values()))}) | {model} | {resampled(passes)} | {gain} |")
    (work / f"{half}.md").write_text("\n".join(table) + "\n", encoding="utf-8")
    print("\n".join(table))


if __name__ == "__main__":
    main()
