"""examples/inspect_task.py, with Inspect's mock model."""

from pathlib import Path
from typing import Any

import pytest
import scripted
from command import ROOT

from turnsmith import Dataset

pytestmark = pytest.mark.slow


def evaluate(data: Dataset, script: scripted.Model, logs: Path, **options: Any) -> Any:
    import inspect_ai
    from inspect_ai.model import ChatMessageAssistant, ModelOutput, ModelUsage, get_model
    from inspect_ai.model._call_tools import parse_tool_call

    def answer(messages: list[Any], tools: list[Any], *_: object) -> Any:
        offered = [{"type": "function", "function": tool.model_dump(exclude_unset=True)} for tool in tools]
        said = script([{"role": message.role, "content": message.text} for message in messages], offered)
        calls = [
            parse_tool_call(c["id"], *map(c["function"].get, ["name", "arguments"])) for c in said.get("tool_calls", [])
        ]
        output = ModelOutput.from_message(ChatMessageAssistant(content=said["content"] or "", tool_calls=calls or None))
        # Without it, the mock model downloads a tokenizer.
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
    arguments = {"dataset": str(data.path), "max_steps": options.pop("max_steps", 12)}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        (log,) = inspect_ai.eval(
            "examples/inspect_task.py", model, task_args=arguments, log_dir=str(logs), display="none", **options
        )
    assert log.status == "success", log.error
    return log


def means(log: Any) -> dict[str, float]:
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def test_the_gold_scores_1_and_sees_each_visit_alone(visits: Dataset, tmp_path: Path) -> None:
    log = evaluate(visits, scripted.gold(visits), tmp_path)
    assert means(log) == {"outcome": 1, "progress": 1}
    # The log has its samples in the order of their ids.
    for dialogue, sample in zip(sorted(visits.dialogues(), key=lambda each: each.id), log.samples, strict=True):
        whole = [message for visit in scripted.gold_visits(dialogue) for message in visit]
        assert [(message.role, message.text) for message in sample.messages] == scripted.said(whole)
        assert sample.store["episode"]["messages"] == whole


def test_done_scores_0_with_a_reason(visits: Dataset, tmp_path: Path) -> None:
    log = evaluate(visits, scripted.done, tmp_path)
    assert means(log) == {"outcome": 0, "progress": 0}
    assert all(sample.scores["turnsmith_verdict"].metadata["reason"] for sample in log.samples)


def test_an_endless_caller_loses_each_turn_until_the_user_leaves(visits: Dataset, tmp_path: Path) -> None:
    log = evaluate(visits, scripted.stuck, tmp_path, max_steps=2, limit=1)
    line = log.samples[0].store["episode"]
    assert means(log) == {"outcome": 0, "progress": 0} and line["done"] and scripted.calls_by_turn(line) == {2}


def test_an_episode_that_a_limit_cuts_short_fails(visits: Dataset, tmp_path: Path) -> None:
    log = evaluate(visits, scripted.gold(visits), tmp_path, message_limit=3, limit=1)
    assert means(log)["outcome"] == 0 and not log.samples[0].store["episode"]["done"]
