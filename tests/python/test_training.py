"""Blends, pairs and lengths in tokens, held to TRL and a real model."""

import ast
import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest
from command import PROGRAM, SMALL, Json, example, lines, run

pytestmark = pytest.mark.slow
PACKS = ["travel", "retail", "finance", "legal", "medical", "manufacturing", "defense"]


def template(name: str) -> Path:
    import trl

    return Path(trl.__file__).parent / "chat_templates" / f"{name}.jinja"


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory: pytest.TempPathFactory) -> Any:
    """SmolLM2's, saved with Qwen 2.5's template, since its own shows no tools."""
    from transformers import AutoTokenizer

    own, folder = AutoTokenizer.from_pretrained(SMALL), tmp_path_factory.mktemp("tokenizer")
    own.chat_template = template("qwen2_5").read_text(encoding="utf-8")
    own.save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


def generated(out: Path, *flags: object) -> Path:
    run("generate", *flags, "--out", out)
    return out


def length(tokenizer: Any, row: Json, chat_template: str | None = None) -> int:
    written = row.get("messages") or row["prompt"] + row["completion"]
    messages = [json.loads(message) if isinstance(message, str) else message for message in written]
    options = {"tools": json.loads(row.get("tools", "null")), "chat_template": chat_template, "return_dict": True}
    return len(tokenizer.apply_chat_template(messages, **options)["input_ids"])


def figure(report: str, pattern: str) -> float:
    found = re.search(pattern, report.replace(",", ""))
    return float(found[1]) if found else 0


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize(("dialect", "cap"), [("code", 4096), ("calls", 8192)])
def test_nine_turns_in_ten_fit_the_cap_and_no_row_is_over_it(
    tokenizer: Any, tmp_path: Path, pack: str, dialect: str, cap: int
) -> None:
    data = generated(tmp_path / "data", "--domain", pack, "--train=27")
    turns = sum(len(dialogue["turns"]) for dialogue in lines(data / "train.jsonl"))
    # A tokenizer with no template beside it gives an estimate, which must err on the safe side.
    alone = shutil.copy(Path(tokenizer.name_or_path, "tokenizer.json"), tmp_path)
    for source in (tokenizer.name_or_path, alone):
        flags = ["--format=trl", "--split=train", f"--dialect={dialect}", f"--max-tokens={cap}", "--tokenizer", source]
        report = run("export", data, *flags, "--out", tmp_path / "rows").stderr
        assert max(length(tokenizer, row) for row in lines(tmp_path / "rows")) <= cap
        assert figure(report, r"do not fit --max-tokens: (\d+)") <= turns / 10


@pytest.mark.parametrize(
    "name", ["qwen2_5", "qwen3", "qwen3_training", "llama3_1", "gptoss", "mistral_medium_3_5", "glm4moe", "gemma4"]
)
def test_tokens_are_counted_as_transformers_counts_them(tokenizer: Any, tmp_path: Path, name: str) -> None:
    data = generated(tmp_path / "data", "--domain=finance", "--locale=ko", "--train=3")
    flags = ["--format=trl", "--split=train", "--dialect=calls", "--single-calls", "--chat-template", template(name)]
    report = run("export", data, *flags, "--tokenizer", tokenizer.name_or_path, "--out", tmp_path / "rows").stderr
    source = template(name).read_text(encoding="utf-8")
    assert figure(report, r"in all: (\d+)") == sum(length(tokenizer, row, source) for row in lines(tmp_path / "rows"))


@pytest.mark.parametrize("kind", ["trl", "preference"])
@pytest.mark.parametrize("flags", [["--dialect=code"], ["--dialect=calls"], ["--dialect=calls", "--parquet"]])
def test_a_blend_loads_whole_and_trains_with_the_settings_on_its_card(
    tiny: str, tmp_path: Path, kind: str, flags: list[str]
) -> None:
    import trl
    from datasets import load_dataset

    (recipe := tmp_path / "renamed.toml").write_text("train = 6\n[dialogue]\nturns = [1, 2]\nrename = 0.5\n")
    first, second = (generated(tmp_path / pack, recipe, "--domain", pack) for pack in ("legal", "finance"))
    export = ["export", f"{first}=2", f"{second}=1", f"--format={kind}", "--tokenizer", tiny]
    export += ["--bare", "--compact", "--max-tools=1"]
    report = run(*export, *flags, "--out", tmp_path / "blend").stderr
    rows = load_dataset(str(tmp_path / "blend"), split="train", cache_dir=tmp_path / "cache")
    run(*export, flags[0], "--split=train", "--out", tmp_path / "rows")
    for loaded, row in zip(rows, lines(tmp_path / "rows"), strict=True):
        lists = {name: value for name, value in row.items() if isinstance(value, list)}
        exact = {name: [json.loads(m) if isinstance(m, str) else m for m in value] for name, value in lists.items()}
        assert loaded == {**row, **exact}

    card = (tmp_path / "blend/README.md").read_text(encoding="utf-8")
    found, hint = re.search(r"settings = (\w+)Config\((.*)\)", card), re.search(r"without a GPU, add `(.*)`", card)
    assert found and hint
    given = {name: ast.literal_eval(value) for name, value in re.findall(r"(\w+)=(\w+)", f"{found[2]} {hint[1]}")}
    brief = {"max_steps": 2, "per_device_train_batch_size": 1, "save_strategy": "no", "report_to": "none"}
    settings = getattr(trl, f"{found[1]}Config")(tmp_path / "out", **given, **brief)
    trainer = getattr(trl, f"{found[1]}Trainer")(tiny, args=settings, train_dataset=rows)
    before = trainer.model.lm_head.weight.clone()
    assert len(trainer.train_dataset) == len(rows)
    if kind == "trl":
        labels = [
            label for row in trainer.train_dataset for label in trainer.data_collator([row])["labels"][0].tolist()
        ]
        assert len(labels) == figure(report, r"in all: (\d+)")
        share = 100 * sum(label >= 0 for label in labels) / len(labels)
        assert share == pytest.approx(figure(report, r"([\d.]+)% carry loss"), rel=0.05)
    assert 0 < trainer.train().training_loss < 20
    assert not before.equal(trainer.model.lm_head.weight)


def test_the_finetune_example_scores_every_model_on_every_test(tiny: str, tmp_path: Path) -> None:
    data = generated(tmp_path / "data", "--mix=attraction", "--test=12", "--turns=2..3")
    for layout in ("t1", "bfcl"):
        run("export", data, f"--format={layout}", "--out", tmp_path / layout)
    sources = ["--model", tiny, "--t1", tmp_path / "t1", "--bfcl", tmp_path / "bfcl", "--old", PROGRAM]
    brief = ["--small", "--code=travel:attraction", "--calls=legal", "--dialogues=9", "--tokens=3000"]
    brief += ["--max-tokens", "1000", "3000", "--episodes=1", "--limit", "1", "1", "--reply-tokens=2"]
    # The study half comes to the untuned model's replies twice: to choose a prompt, and for the table.
    printed = example("finetune.py", *sources, *brief, "--work", tmp_path / "work")
    table = (tmp_path / "work/study.md").read_text(encoding="utf-8")
    assert table in printed and "requests in" not in printed
    assert len(re.findall(r"\| (Tuned|Untuned|Tuned on the older release|Best constant reply) \| \d", table)) == 12
