"""Trainers, BERTScore and a real server. The models come from the Hugging Face hub."""

import json
import socket
import subprocess
import sysconfig
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from command import ROOT, SMALL, example, lines, run

import turnsmith
from turnsmith import Dataset

pytestmark = pytest.mark.slow
QUIET = {"use_cpu": True, "bf16": False, "save_strategy": "no", "report_to": "none"}


@pytest.mark.parametrize("flags", [["--dialect=code"], ["--dialect=calls"], ["--dialect=calls", "--parquet"]])
def test_sft_trainer_takes_a_step_on_what_the_assistant_says(
    travel: Dataset, tiny: str, tmp_path: Path, flags: list[str]
) -> None:
    from datasets import load_dataset
    from trl import SFTConfig, SFTTrainer

    run("export", travel.path, "--format=trl", "--compact", "--max-tools=2", *flags, "--out", tmp_path / "trl")
    rows = load_dataset(str(tmp_path / "trl"), split="train", cache_dir=tmp_path / "cache")
    in_calls = "messages" in rows.column_names
    steps = {"max_steps": 1, "per_device_train_batch_size": 1, "learning_rate": 1e-2, "max_length": None}
    trainer = SFTTrainer(tiny, SFTConfig(tmp_path, assistant_only_loss=in_calls, **steps, **QUIET), train_dataset=rows)
    before = trainer.model.lm_head.weight.clone()
    assert 0 < trainer.train().training_loss < 20 and not before.equal(trainer.model.lm_head.weight)

    turn, batch = next(travel.turns("train")), trainer.data_collator([trainer.train_dataset[0]])
    seen, taught = (
        trainer.processing_class.decode(ids[ids >= 0]) for ids in (batch["input_ids"][0], batch["labels"][0])
    )
    assert turn.record["user"] in seen and turn.record["user"] not in taught
    assert turn.record["assistant" if in_calls else "plan"] in taught
    assert ("<tools>" in seen) == in_calls


def test_grpo_trainer_takes_the_reward_as_it_is_and_learns_from_it(
    travel: Dataset, search: turnsmith.Turn, tiny: str, tmp_path: Path
) -> None:
    from datasets import Dataset as Rows
    from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

    prompts = travel.prompts(bare=True, reasoning=False, system="You plan trips.")
    prompt = next(row for row in prompts if (row["id"], row["turn"]) == (search.id, search.number))
    # The model first learns two replies by heart, so that some of its samples pass and some fail.
    replies = [f"<CODE>\n{search.record['plan']}\n</CODE>", "Sure."]
    rows = Rows.from_list([{**prompt, "completion": [{"role": "assistant", "content": reply}]} for reply in replies])
    tuning = SFTTrainer(tiny, SFTConfig(tmp_path, max_steps=300, learning_rate=1e-2, **QUIET), train_dataset=rows)
    tuning.train()
    tuning.save_model(tmp_path / "tuned")

    sizes = {"num_generations": 16, "per_device_train_batch_size": 16, "max_completion_length": 200}
    settings = GRPOConfig(tmp_path, max_steps=1, logging_steps=1, learning_rate=1e-3, **sizes, **QUIET)
    trainer = GRPOTrainer(str(tmp_path / "tuned"), turnsmith.Reward(travel), settings, Rows.from_list([prompt]))
    before = trainer.model.lm_head.weight.clone()
    trainer.train()
    assert 0 < trainer.state.log_history[0]["rewards/outcome/mean"] < 1
    assert not before.equal(trainer.model.lm_head.weight)


def test_the_grpo_example_trains_and_saves_a_model(tiny: str, tmp_path: Path) -> None:
    printed = example("grpo.py", "--model", tiny, "--steps=2", "--samples=2", "--max-tokens=8", "--work", tmp_path)
    assert "Mean reward over 2 steps" in printed and (tmp_path / "tuned/model.safetensors").exists()


def test_bertscore_is_the_packages_own_and_counts_a_missing_question_as_0(travel: Dataset, finance: Dataset) -> None:
    import bert_score

    from turnsmith.bertscore import f1

    scorer: Any = {"model_type": "sentence-transformers/all-MiniLM-L6-v2", "num_layers": 6}
    asking = [turn for turn in travel.turns() if turn.record["asks"]]
    gold = [{"id": turn.id, "turn": turn.number, "reply": turn.gold()} for turn in asking]
    assert len(asking) > 1 and f1(travel, gold, **scorer) == pytest.approx(1, abs=1e-4)
    due = json.loads(asking[0].record["plan"].rpartition("seek_information(")[2].removesuffix(")"))
    theirs = float(bert_score.score(["Which day?"], [due], **scorer)[2])
    in_calls = {"role": "assistant", "content": [{"type": "text", "text": "<think>Hm.</think>Which day?"}]}
    for reply in ['<CODE>seek_information("Which day?")</CODE>', in_calls]:
        replies: Any = [{**gold[0], "reply": reply}, {**gold[1], "reply": "<CODE>print(1)</CODE>"}]
        assert f1(travel, replies, **scorer) == pytest.approx(theirs / len(asking), abs=1e-4)
    with pytest.raises(turnsmith.Error, match="travel-"):
        f1(finance, gold, **scorer)


@pytest.fixture(scope="module")
def server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sysconfig.get_path("scripts"), "transformers")
    flags = ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]
    with subprocess.Popen([program, "serve", SMALL, *flags]) as process:
        try:
            while process.poll() is None:
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                except OSError:
                    time.sleep(1)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.parametrize("dialect", ["code", "calls"])
def test_run_gets_and_scores_replies_from_a_real_server(server: str, tmp_path: Path, dialect: str) -> None:
    data = turnsmith.generate(out=tmp_path / "data", domain=ROOT / "tests/packs/library", test=1, turns=(2, 2))
    flags = [f"--dialect={dialect}", "--compact", "--max-tokens=12", "--temperature=0", "--concurrency=1", "--json"]
    ran = run("run", data.path, "--base-url", server, "--model", SMALL, *flags, "--out", tmp_path / "replies")
    figures, replies = json.loads(ran.stdout), lines(tmp_path / "replies")
    assert figures == turnsmith.check(data, tmp_path / "replies")
    assert (figures["turns"], figures["missing"], figures["unscored"]) == (2, 0, 0)
    for line in replies:
        assert line["reply"] if dialect == "code" else line["reply"][0]["content"]
        assert line["usage"]["prompt_tokens"] > 50 and 0 < line["usage"]["completion_tokens"] <= 12
        assert line.get("truncated", False) == (line["usage"]["completion_tokens"] == 12)


def test_run_stops_at_once_on_a_real_servers_wrong_url_or_model(server: str, travel: Dataset, tmp_path: Path) -> None:
    for url, model, word in [(server.removesuffix("/v1"), SMALL, "--base-url"), (server, "no-such", "--model")]:
        ran = run("run", travel.path, "--base-url", url, "--model", model, "--out", tmp_path / "replies", status=2)
        assert word in ran.stderr
