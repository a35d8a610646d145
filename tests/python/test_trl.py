"""GRPO over whole episodes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import scripted
from command import ROOT, Json, example

import turnsmith
from turnsmith import Dataset

pytestmark = pytest.mark.slow
END = "<|im_end|>"


class Run:
    """A trainer for one step on a group of two, which keeps what the rollouts gave."""

    def __init__(self, data: Dataset, name: str, tiny: str, out: Path, **limits: int) -> None:
        from datasets import Dataset as Rows
        from trl import GRPOConfig, GRPOTrainer

        from turnsmith.trl import Rollouts, progress

        rollouts = Rollouts(data, **{"max_tokens": 16384, **limits})
        self.given: Json = {}

        def keep(prompts: list[str], trainer: Any) -> Json:
            self.given = rollouts(prompts, trainer)
            return self.given

        sizes = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 4}
        quiet = {"use_cpu": True, "bf16": False, "save_strategy": "no", "report_to": "none"}
        settings = GRPOConfig(out, max_steps=1, logging_steps=1, learning_rate=1e-3, **sizes, **quiet)
        self.trainer = GRPOTrainer(tiny, progress, settings, Rows.from_list([{"prompt": name}]), rollout_func=keep)
        self.tokenizer = self.trainer.processing_class
        self.roll_out: Callable[[], Json] = lambda: keep([name], self.trainer)

    def script(self, reply: Callable[[int, str], str]) -> None:
        """`reply` takes the place in the batch, and the text so far."""

        def sample(contexts: list[list[int]], *_: object, **__: object) -> tuple[list[list[int]], None, None]:
            texts = [reply(at, self.tokenizer.decode(context)) for at, context in enumerate(contexts)]
            return [self.tokenizer.encode(text, add_special_tokens=False) for text in texts], None, None

        self.trainer._generate_single_turn = sample

    def ids(self, at: int, mask: int) -> list[int]:
        pairs = zip(self.given["completion_ids"][at], self.given["env_mask"][at], strict=True)
        return [token for token, bit in pairs if bit == mask]


def gold_replies(dialogue: turnsmith.Dialogue, tokenizer: Any) -> list[dict[str, str]]:
    """For each visit, the gold's text after each prompt that the chat template makes of its history."""
    options, replies = {"tools": dialogue.episode().tools, "tokenize": False}, []
    for visit in scripted.gold_visits(dialogue):
        for call in (call for message in visit for call in message.get("tool_calls", [])):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
        places = [at for at, message in enumerate(visit) if message["role"] == "assistant"]
        prompts = [tokenizer.apply_chat_template(visit[:at], add_generation_prompt=True, **options) for at in places]
        wholes = [tokenizer.apply_chat_template(visit[: at + 1], **options) for at in places]
        replies.append({p: whole.removeprefix(p).rstrip("\n") for p, whole in zip(prompts, wholes, strict=True)})
    return replies


def test_the_gold_earns_1_and_done_0_and_only_the_models_tokens_are_taught(
    visits: Dataset, tiny: str, tmp_path: Path
) -> None:
    dialogue = next(each for each in visits.dialogues() if len(scripted.gold_visits(each)) > 1)
    run = Run(visits, dialogue.id, tiny, tmp_path)
    replies = gold_replies(dialogue, run.tokenizer)
    known = {prompt: reply for visit in replies for prompt, reply in visit.items()}
    run.script(lambda at, text: known[text] if at == 0 and f"Done!{END}" not in text else f"Done!{END}")
    before = run.trainer.model.lm_head.weight.clone()
    run.trainer.train()
    assert run.given["progress"] == [1, 0] and run.given["passed"] == [True, False]
    assert run.trainer.state.log_history[0]["rewards/progress/mean"] == 0.5
    assert not before.equal(run.trainer.model.lm_head.weight)

    prompt, completion = (run.tokenizer.decode(run.given[key][0]) for key in ("prompt_ids", "completion_ids"))
    (visit,) = [visit for visit in replies if prompt in visit]
    assert prompt + completion == "".join(list(visit.items())[-1])
    assert run.tokenizer.decode(run.ids(0, 1)) == "".join(visit.values())
    assert set(run.tokenizer.decode(run.ids(1, 1)).split(END)) == {"Done!", ""}


def test_the_mask_keeps_just_what_a_real_model_sampled(visits: Dataset, tiny: str, tmp_path: Path) -> None:
    run = Run(visits, next(visits.dialogues()).id, tiny, tmp_path)
    generate, sampled = run.trainer._generate_single_turn, []

    def watch(*arguments: object, **keywords: object) -> Any:
        made = generate(*arguments, **keywords)
        sampled.append(made[0])
        return made

    run.trainer._generate_single_turn = watch
    run.trainer.train()
    assert len(sampled) > 1 and run.given["progress"] == [0, 0]
    for at in range(2):
        assert run.ids(at, 1) == [token for batch in sampled for token in batch[at]]
        assert run.tokenizer.decode(run.ids(at, 0)).count("<|im_start|>user") == len(sampled) - 1


def test_an_endless_caller_is_stopped_by_steps_and_by_tokens(visits: Dataset, tiny: str, tmp_path: Path) -> None:
    name = next(visits.dialogues()).id

    def roll_out(**limits: int) -> Run:
        run = Run(visits, name, tiny, tmp_path, **limits)
        run.script(lambda *_: f'<tool_call>\n{{"name": "nothing", "arguments": {{}}}}\n</tool_call>{END}')
        assert run.roll_out()["progress"] == [0]
        return run

    run = roll_out(max_steps=2)
    turns = run.tokenizer.decode(run.given["completion_ids"][0]).split(f"…{END}\n<|im_start|>user")
    assert len(turns) > 1 and {turn.count("<tool_call>") for turn in turns} == {2}
    assert "…" not in run.tokenizer.decode(run.ids(0, 1))
    opening = len(run.given["prompt_ids"][0])
    assert roll_out(max_tokens=opening + 10).ids(0, 0) == []
    with pytest.raises(turnsmith.Error, match="max_tokens"):
        roll_out(max_tokens=opening)


def test_the_example_trains_and_saves_a_model(tiny: str, tmp_path: Path) -> None:
    flags = ["--steps=1", "--samples=2", "--message-tokens=4", "--domain", ROOT / "tests/packs/library"]
    printed = example("grpo_episodes.py", "--model", tiny, *flags, "--work", tmp_path)
    assert "Mean progress over 1 steps: 0.000" in printed and (tmp_path / "tuned/model.safetensors").exists()
