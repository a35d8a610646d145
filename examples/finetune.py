"""Fine-tunes a model on generated dialogues, and tests whether that carries over to other people's benchmarks.

    pip install turnsmith trl peft "transformers[serving]"
    python examples/finetune.py --model NAME --t1 FOLDER --bfcl FOLDER --old PROGRAM [--small] [--half report]

The tests, in carry_over.py, are T1's own dialogues, BFCL's questions, and live episodes of a pack that is not in the
training data. The tuned model is set beside the best constant reply, the untuned model with its best prompt, and the
same model tuned on as many tokens from an older release.

Each test has two halves. Study the failures on the first, whose reports are left in the work folder, and mend what
you can. Then score the other, once. Each stage leaves its result in the work folder, and is skipped if that is there.
"""

import argparse
import json
import random
import shutil
from pathlib import Path
from typing import Any

import torch
from carry_over import (
    HALVES,
    Json,
    Passes,
    Player,
    Test,
    bfcl_test,
    call,
    lines,
    live_test,
    rate,
    saying,
    score,
    serving,
    t1_test,
    table,
    write,
)
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer
from trl.chat_template_utils import add_response_schema, qwen2_5_chat_template, supports_tool_calling

HAS_GPU = torch.cuda.is_available()
PRECISION = torch.bfloat16 if HAS_GPU else torch.float32
PACKS = ["travel", "finance", "legal", "medical", "defense"]
CATEGORIES = ["simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance"]
LIVE_CATEGORIES = ["live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance"]
# The defaults under --small, which also shortens the prompts and the live episodes.
SMALL = {
    "tokens": 120_000,
    "dialogues": 400,
    "max_tokens": [512, 1280],
    "layers": 15,
    "accumulation": 2,
    "learning_rate": 1e-3,
    "reply_tokens": 160,
    "max_steps": 4,
    "categories": CATEGORIES,
    "limit": [20, 6],
    "episodes": 4,
}
SHORT_EPISODES = "[dialogue]\nturns = [1, 3]\ndepth = 1\ntools = 4\n"


def prompt(options: argparse.Namespace) -> list[str]:
    """The prompt flags, which are the same in training and in the tests."""
    if not options.small:
        return []
    system = write(options.work / "system.txt", "You help the user by calling tools.")
    return ["--bare", "--compact", "--no-reasoning", f"--system={system}"]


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
    # A bare prompt in the code dialect lists no tools, so it could not show their other names.
    rename = not old and not (options.small and dialect == "code")
    recipe = write(work / "recipe.toml", "[dialogue]\nrename = 0.5\n" if rename else "")
    datasets = []
    for source in getattr(options, dialect):
        pack, *mixes = source.split(":")
        datasets.append(work / "-".join([Path(pack).name, *mixes]))
        if not datasets[-1].exists():
            chosen = ["--domain", pack, *(f"--mix={mix}" for mix in mixes), "--train", options.dialogues]
            call(program, "generate", recipe, *chosen, "--out", datasets[-1])
    flags, out = ["--format=trl", "--split=train", f"--dialect={dialect}", *prompt(options)], work / "rows.jsonl"
    if not old:
        capped = ["--tokenizer", options.work / "untuned", "--max-tokens", cap, "--seed=0"]
        flags += ["--vary-keys"] if dialect == "code" else []
        call(program, "export", *(f"{data}=1" for data in datasets), *flags, *capped, "--out", out)
        return lines(out)
    per_pack = []
    for data in datasets:
        # It has no lean rows. Without a cap on tools, it would spend its tokens on listing them.
        call(program, "export", data, *flags, "--max-tools=4", "--max-length", 3 * cap, "--out", out)
        per_pack.append(lines(out))
    rows = [row for each in per_pack for row in random.Random(0).sample(each, min(map(len, per_pack)))]
    return random.Random(0).sample(rows, len(rows))


def training_rows(old: Path | None, options: argparse.Namespace, work: Path) -> list[Json]:
    """Half of the tokens are in each dialect."""
    tokenizer = AutoTokenizer.from_pretrained(options.work / "untuned")
    taken: list[Json] = []
    for dialect, cap in zip(["code", "calls"], options.max_tokens, strict=True):
        tokens, before = 0, len(taken)
        for row in exported_rows(old, dialect, options, work / dialect):
            written = row.get("messages") or row["prompt"] + row["completion"]
            messages = [json.loads(message) if isinstance(message, str) else message for message in written]
            tools = json.loads(row.get("tools", "null"))
            length = len(tokenizer.apply_chat_template(messages, tools=tools, return_dict=True)["input_ids"])
            if length <= cap:
                taken.append({"messages": messages, "tools": row.get("tools", "[]")})
                tokens += length
            if tokens >= options.tokens // 2:
                break
        else:
            raise SystemExit(f"{work / dialect} has only {tokens:,} tokens. Remove it, and raise --dialogues.")
        print(f"{work / dialect}: {len(taken) - before:,} rows, {tokens:,} tokens", flush=True)
    return taken


class CpuTrainer(SFTTrainer):
    """On a CPU, TRL computes every token's logits. This computes those with loss, in batches of one row."""

    def compute_loss(self, model: Any, inputs: Json, num_items_in_batch: Any, **_: object) -> Any:
        labels = inputs["labels"][0, 1:]
        (taught,) = (labels >= 0).nonzero(as_tuple=True)
        logits = model(input_ids=inputs["input_ids"], logits_to_keep=taught, use_cache=False).logits[0]
        return torch.nn.functional.cross_entropy(logits, labels[taught], reduction="sum") / num_items_in_batch


def tune(rows: list[Json], options: argparse.Namespace, out: Path) -> None:
    untuned, checkpoints = options.work / "untuned", out.with_name(f"{out.name}-checkpoints")
    settings = SFTConfig(
        output_dir=str(checkpoints),
        num_train_epochs=1,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=options.accumulation,
        learning_rate=options.learning_rate,
        warmup_steps=len(rows) // options.accumulation // 20,
        max_length=None,
        assistant_only_loss=True,
        bf16=HAS_GPU,
        use_cpu=not HAS_GPU,
        # It saves memory at the cost of time, and a CPU is short of time.
        gradient_checkpointing=HAS_GPU,
        model_init_kwargs={"dtype": PRECISION},
        save_steps=50,
        save_total_limit=1,
        report_to="none",
    )
    # The layers below the first adapter need no backward pass.
    depth = AutoConfig.from_pretrained(untuned).num_hidden_layers
    upper = "|".join(map(str, range(depth)[-options.layers :])) if options.layers else None
    targets = rf".*\.({upper})\..*_proj" if upper else "all-linear"
    lora = LoraConfig(r=32, lora_alpha=64, target_modules=targets, task_type="CAUSAL_LM")
    data = Dataset.from_list(rows, on_mixed_types="use_json")
    trainer = (SFTTrainer if HAS_GPU else CpuTrainer)(str(untuned), settings, train_dataset=data, peft_config=lora)
    trainer.train(resume_from_checkpoint=any(checkpoints.glob("checkpoint-*")))
    AutoTokenizer.from_pretrained(untuned).save_pretrained(out)
    trainer.model.merge_and_unload().save_pretrained(out)
    shutil.rmtree(checkpoints)


def best_prompt(test: Test, player: Player, options: argparse.Namespace) -> list[str]:
    """The flags that serve the untuned model best on the study half."""
    if not (chosen := options.work / f"{test.key}-best-prompt.json").exists():
        trained = prompt(options)
        prompts = {
            "t1": [[*trained, "--shots=5"], ["--compact", "--no-reasoning", "--shots=5"]],
            "bfcl": [trained, ["--dialect=code"]],
            "live": [trained],
        }[test.key]
        if len(prompts) > 1:
            prompts.sort(key=lambda flags: -rate(score(test, "study", player, flags, options.work)))
        write(chosen, json.dumps(prompts[0]))
    flags: list[str] = json.loads(chosen.read_bytes())
    print(f"{test.name}: the untuned model's best prompt is {' '.join(flags) or 'the default'}", flush=True)
    return flags


def best_constant(test: Test, half: str, work: Path) -> Passes:
    scores = []
    for number, text in enumerate(test.constants):
        with saying(text) as url:
            scores.append(score(test, half, Player(Path(f"constant{number}"), url), [], work))
    return max(scores, key=rate)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="take the largest that you can train")
    add("--small", action="store_true", help="short prompts, and defaults that one CPU core can finish")
    add("--t1", type=Path, help="the folder of T1's dialogues and tables")
    add("--bfcl", type=Path, help="the folder of BFCL's question files")
    add("--categories", nargs="+", default=CATEGORIES + LIVE_CATEGORIES, help="of BFCL")
    add("--episodes", type=int, default=200, help="how many live episodes a half has")
    add("--old", type=Path, help="the program of an older release")
    add("--half", choices=HALVES, default="study")
    for dialect in ("code", "calls"):
        add(f"--{dialect}", nargs="+", default=PACKS, metavar="PACK[:MIX...]", help="to train on, in this dialect")
    add("--unseen", default="manufacturing", help="the pack of the live episodes")
    add("--tokens", type=int, default=20_000_000, help="to train on")
    add("--dialogues", type=int, default=1000, help="of each pack, from which those tokens are taken")
    add("--max-tokens", type=int, nargs=2, default=[4096, 8192], metavar=("CODE", "CALLS"), help="in a row")
    add("--layers", type=int, help="tune only so many of the top layers")
    add("--accumulation", type=int, default=8, help="rows in a step")
    add("--learning-rate", type=float, default=2e-4)
    add("--reply-tokens", type=int, default=512)
    add("--max-steps", type=int, default=12, help="the most requests for one turn")
    add("--limit", type=int, nargs=2, default=[None, None], metavar=("T1", "BFCL"), help="dialogues; per category")
    add("--server", default="transformers serve {model} --host 127.0.0.1 --port {port}", help="default: %(default)s")
    add("--work", type=Path, default=Path("output/finetune"))
    if parser.parse_args().small:
        parser.set_defaults(**SMALL)
    options = parser.parse_args()
    if any(source.split(":")[0] == options.unseen for source in options.code + options.calls):
        parser.error("--unseen must not be a pack to train on")
    return options


def main() -> None:
    options = parse_options()
    work, half, recipe = options.work, options.half, SHORT_EPISODES if options.small else ""
    tests = [t1_test(options.t1, options.limit[0], work / "t1")] if options.t1 else []
    tests += [bfcl_test(options.bfcl, options.categories, options.limit[1], work / "bfcl")] if options.bfcl else []
    tests += [live_test(options.unseen, recipe, options.episodes, work / "live")] if options.episodes else []

    untuned = work / "untuned"
    tuned = {"Tuned on the older release": (work / "tuned-old", options.old)} if options.old else {}
    tuned["Tuned"] = (work / "tuned", None)
    if not any(untuned.glob("*.safetensors")):
        save_untuned(options.model, untuned)
    for out, old in tuned.values():
        if not any(out.glob("*.safetensors")):
            tune(training_rows(old, options, work / f"{out.name}-data"), options, out)
            torch.cuda.empty_cache()

    scores = {test.name: {"Best constant reply": best_constant(test, half, work)} for test in tests}
    for name, (model, old) in {"Untuned": (untuned, None), **tuned}.items():
        with serving(model, options.server) as url:
            player = Player(
                model, url, [f"--max-tokens={options.reply_tokens}", f"--max-steps={options.max_steps}"], old
            )
            for test in tests:
                flags = best_prompt(test, player, options) if model == untuned else prompt(options)
                scores[test.name][name] = score(test, half, player, flags, work)
    print(write(work / f"{half}.md", table(half, scores)).read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
