"""Fine-tunes a small model on generated dialogues with LoRA, and scores it before and after.

    pip install turnsmith trl peft
    python examples/finetune.py [--t1 FOLDER]

The baseline is the untuned model with the whole system prompt and five solved examples, so that learning the syntax
earns nothing. The tuned model gets neither. Each stage leaves its result in the work folder, and is skipped if that
is there.
"""

import argparse
import ast
import copy
import csv
import json
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from datasets import load_dataset
from peft import LoraConfig
from torch.nn.functional import scaled_dot_product_attention
from tqdm import trange
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

Json = dict[str, Any]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PRECISION = torch.bfloat16 if DEVICE == "cuda" else torch.float32
BATCH = 8
REPLY_TOKENS = 256


def turnsmith(*arguments: object) -> str:
    return subprocess.run(["turnsmith", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def train(base: str, rows: Path, steps: int, out: Path) -> None:
    settings = SFTConfig(
        output_dir=str(out.with_name("checkpoints")),
        max_steps=steps,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=2,
        learning_rate=1e-3,
        warmup_steps=min(20, steps // 2),
        gradient_checkpointing=False,
        bf16=DEVICE == "cuda",
        use_cpu=DEVICE == "cpu",
        model_init_kwargs={"dtype": PRECISION},
        logging_steps=20,
        save_steps=50,
        save_total_limit=1,
        report_to="none",
    )
    data = load_dataset("json", data_files=str(rows), split="train")
    lora = LoraConfig(r=32, lora_alpha=64, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = SFTTrainer(base, settings, train_dataset=data, peft_config=lora)
    trainer.train(resume_from_checkpoint=any(out.with_name("checkpoints").glob("checkpoint-*")))
    trainer.model.merge_and_unload().save_pretrained(out)
    trainer.processing_class.save_pretrained(out)


def grouped_attention(_: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, **__: Any) -> Any:
    """Given a mask, the stock attention would first copy the cache once for each head."""
    attended = scaled_dot_product_attention(query, key, value, mask, 0, mask is None, scale=scaling, enable_gqa=True)
    return attended.transpose(1, 2), None


def complete(
    model: Any, shared: Any, endings: list[list[int]], is_whole: Callable[[list[int]], bool]
) -> list[list[int]]:
    """Greedy continuations of prompts that share their start, which is in the cache `shared`.

    They lie side by side in one sequence, where each token sees the start and its own prompt. A padded batch would
    copy the start for every prompt, which on a CPU costs more than the model does.
    """
    cache, start = copy.deepcopy(shared), shared.get_seq_length()
    owners, lengths = torch.full((start,), -1), [start] * len(endings)

    def feed(tokens: list[tuple[int, int]]) -> list[int]:
        nonlocal owners
        own, positions = torch.tensor([owner for owner, _ in tokens]), []
        for owner, _ in tokens:
            positions.append(lengths[owner])
            lengths[owner] += 1
        owners = torch.cat([owners, own])
        sees = ((owners == -1) | (owners == own[:, None])).tril(len(owners) - len(own))
        ids, places = torch.tensor([[token for _, token in tokens]]), torch.tensor([positions])
        inputs = {"input_ids": ids, "position_ids": places, "attention_mask": sees[None, None]}
        inputs = {name: tensor.to(DEVICE) for name, tensor in inputs.items()}
        logits = model(**inputs, past_key_values=cache, logits_to_keep=len(endings)).logits
        return list(logits[0].argmax(-1).tolist())

    said = [feed([(owner, token) for token in ending])[-1:] for owner, ending in enumerate(endings)]
    while going := [owner for owner, own in enumerate(said) if not is_whole(own)]:
        for owner, token in zip(going, feed([(owner, said[owner][-1]) for owner in going]), strict=True):
            said[owner].append(token)
    return said


def answer(name: str, prompts: list[Json], out: Path) -> None:
    AttentionInterface.register("grouped", grouped_attention)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=PRECISION, attn_implementation="grouped").to(DEVICE)
    chats = [prompt["messages"] for prompt in prompts]
    asked = tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=True)["input_ids"]
    start = next(at for at, column in enumerate(zip(*asked, strict=False)) if len(set(column)) > 1) - 1
    model.requires_grad_(False)
    shared = model(torch.tensor([asked[0][:start]], device=DEVICE), use_cache=True, logits_to_keep=1)

    def is_whole(said: list[int]) -> bool:
        return said[-1] == tokenizer.eos_token_id or len(said) == REPLY_TOKENS or "</CODE>" in tokenizer.decode(said)

    replies = []
    for at in trange(0, len(asked), BATCH):
        endings = [tokens[start:] for tokens in asked[at : at + BATCH]]
        said = complete(model, shared.past_key_values, endings, is_whole)
        replies += tokenizer.batch_decode(said, skip_special_tokens=True)
    rows = (
        {"id": each["id"], "turn": each["turn"], "reply": reply} for each, reply in zip(prompts, replies, strict=True)
    )
    out.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def called(reply: str) -> Counter[str]:
    try:
        tree = ast.parse("\n".join(block.strip() for block in re.findall("<CODE>(.*?)</CODE>", reply, re.DOTALL)))
    except (SyntaxError, ValueError):
        return Counter()
    names = (node.func.id for node in ast.walk(tree) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name))
    return Counter(name for name in names if name != "print")


def overlaps(gold: Path, replies: Path) -> dict[str, Counter[str]]:
    """Per dialogue, the counts behind T1's tool-call F1, which leaves out a turn where either side has no call."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for right, given in zip(lines(gold), lines(replies), strict=True):
        due, made = called(right["reply"]), called(given["reply"])
        counts[right["id"]].update({"both": (due & made).total(), "all": (due + made).total()} if due and made else {})
    return counts


def f1_gain(before: dict[str, Counter[str]], after: dict[str, Counter[str]]) -> str:
    """Both scores, and the gain with its 95% interval from resampling dialogues."""

    def f1(counts: dict[str, Counter[str]], ids: list[str]) -> float:
        return 200 * sum(counts[each]["both"] for each in ids) / max(1, sum(counts[each]["all"] for each in ids))

    ids, dice = list(before), random.Random(0)
    gains = sorted(f1(after, some) - f1(before, some) for some in (dice.choices(ids, k=len(ids)) for _ in range(2000)))
    low, high = f1(before, ids), f1(after, ids)
    return f"tool-call F1 {low:.1f} -> {high:.1f}, a gain of {high - low:.1f} [{gains[49]:.1f}, {gains[-50]:.1f}]"


def thin_out(t1: Path, every: int, out: Path) -> None:
    """Copies T1's folder with every so-manyth dialogue of each file."""
    shutil.copytree(t1, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for path in out.glob("*/test/*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        column = header.index("ID")
        kept = list(dict.fromkeys(row[column] for row in rows))[::every]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *(row for row in rows if row[column] in kept)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=500, help="of two turns each")
    parser.add_argument("--test", type=int, default=54, help="how many test dialogues")
    parser.add_argument("--t1", type=Path, help="also score on this folder of T1's own dialogues")
    parser.add_argument("--t1-every", type=int, default=3, help="take every so-manyth of them")
    parser.add_argument("--work", type=Path, default=Path("output/finetune"))
    options = parser.parse_args()
    work, data, tuned = options.work, options.work / "data", options.work / "tuned"

    if not data.exists():
        turnsmith("generate", "--train", 3000, "--test", options.test, "--turns", "2..6", "--out", data)
    (work / "system.txt").write_text("You plan trips.", encoding="utf-8")
    short = ["--bare", "--no-reasoning", "--system", work / "system.txt"]
    if not tuned.exists():
        rows = work / "rows.jsonl"
        turnsmith("export", data, "--format=trl", "--split=train", *short, "--max-length=2000", "--out", rows)
        train(options.model, rows, options.steps, tuned)

    tests: dict[str, list[object]] = {"generated": [data]}
    if options.t1:
        thin_out(options.t1, options.t1_every, work / "t1")
        tests["t1"] = [work / "t1", "--layout=t1"]
    models = {"after": (str(tuned), short), "before": (options.model, ["--shots=5", "--compact", "--no-reasoning"])}
    for name, test in tests.items():
        prompts, gold = work / "prompts.jsonl", work / f"{name}-gold.jsonl"
        for stage, (model, flags) in models.items():
            if not (replies := work / f"{name}-{stage}.jsonl").exists():
                turnsmith("export", *test, "--format=prompts", *flags, "--out", prompts)
                answer(model, lines(prompts), replies)
            print(f"{name}, {stage}:", turnsmith("check", *test, "--replies", replies), flush=True)
        before, after = work / f"{name}-before.jsonl", work / f"{name}-after.jsonl"
        turnsmith("export", *test, "--format=gold", "--out", gold)
        print(f"{name}:", f1_gain(overlaps(gold, before), overlaps(gold, after)))
        print(turnsmith("compare", *test, before, after), flush=True)


if __name__ == "__main__":
    main()
