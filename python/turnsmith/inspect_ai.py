"""Live episodes as an Inspect task. It needs the extra `turnsmith[inspect]`."""

import dataclasses
import os

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageTool, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from ._conversation import MAX_STEPS, NOTHING, Call, Conversation
from ._dataset import Dataset
from ._options import Path, Split
from ._reward import Finder

__all__ = ["episodes"]

_KINDS = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


@solver(name="turnsmith_episode")
def _play(dataset: str, max_steps: int) -> Solver:
    finder = Finder(dataset)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = finder.dialogue(str(state.sample_id)).episode()
        conversation = Conversation(episode, max_steps)
        # The log keeps every visit, and the model sees the current one.
        state.messages, visit = [ChatMessageSystem(content=episode.system), ChatMessageUser(content=episode.user)], 0
        try:
            while not episode.done:
                tools = [ToolInfo(**tool["function"]) for tool in episode.tools]
                state.output = await get_model().generate(state.messages[visit:], tools)
                said = state.output.message
                # Inspect gives arguments that did not parse as `{}`, which must not run.
                calls = [Call(c.id, c.function, c.parse_error or c.arguments) for c in said.tool_calls or []]
                following = conversation.answer(said.text, calls)
                is_empty = not calls and not said.text.strip()
                state.messages.append(said.model_copy(update={"content": NOTHING}) if is_empty else said)
                for call, result in zip(calls, following, strict=False):
                    content = result["content"]
                    state.messages.append(ChatMessageTool(content=content, tool_call_id=call.id, function=call.name))
                for message in following[len(calls) :]:
                    if message["role"] == "system":
                        visit = len(state.messages)
                    state.messages.append(_KINDS[message["role"]](content=message["content"]))
        finally:
            # One of Inspect's limits ends the solver with an exception, and the sample is still scored.
            state.store.set("verdict", dataclasses.asdict(episode.verdict))
            state.store.set("episode", episode.line(state.epoch))
        return state

    return solve


@scorer(metrics={"outcome": [mean(), stderr()], "progress": [mean(), stderr()]}, name="turnsmith_verdict")
def _verdict() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get("verdict")
        value = {"outcome": float(verdict["passed"]), "progress": verdict["progress"]}
        return Score(value=value, explanation=verdict["explanation"], metadata={"reason": verdict["reason"]})

    return score


def episodes(dataset: Path, split: Split = "test", max_steps: int = MAX_STEPS) -> Task:
    """A sample per dialogue, scored by `outcome` and `progress`. A turn ends without a word after `max_steps`."""
    data = Dataset(dataset)
    samples = [Sample(input=each.record["turns"][0]["user"], id=each.id) for each in data.dialogues(split)]
    return Task(
        dataset=MemoryDataset(samples, name=data.path.name, location=os.fspath(data)),
        solver=_play(os.fspath(data), max_steps),
        scorer=_verdict(),
    )
