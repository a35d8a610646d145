"""GRPO over whole episodes, with TRL. It needs the extra `turnsmith[trl]`.

TRL has no public way for a `rollout_func` to sample, so this uses the two methods of its own tool loop. They change
between releases, which is why the extra names one.
"""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import datasets
from accelerate.utils import gather_object
from trl import GRPOTrainer
from trl.chat_template_utils import (
    add_response_schema,
    get_training_chat_template,
    is_chat_template_prefix_preserving,
    parse_response,
)

from ._conversation import MAX_STEPS, Call, Conversation
from ._native import Error
from ._options import Json, Path, Split
from ._reward import Finder

__all__ = ["Rollouts", "progress"]


@dataclass
class _Visit:
    """One sequence. What was sampled is never tokenized again, and has a 1 in `mask`."""

    prompt: list[int]
    completion: list[int] = field(default_factory=list)
    mask: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    # What the model is shown next. It joins the completion only if the model gets to answer it.
    unanswered: list[int] = field(default_factory=list)

    @property
    def context(self) -> list[int]:
        return self.prompt + self.completion + self.unanswered

    def add(self, sampled: list[int], logprobs: list[float] | None) -> None:
        self.completion += self.unanswered + sampled
        self.mask += [0] * len(self.unanswered) + [1] * len(sampled)
        self.logprobs += [0.0] * len(self.unanswered) + (logprobs or [0.0] * len(sampled))
        self.unanswered = []


class _Rollout:
    """One episode, in the tokens of the trainer's chat template."""

    def __init__(self, conversation: Conversation, trainer: GRPOTrainer) -> None:
        self.episode, self._conversation, self._trainer = conversation.episode, conversation, trainer
        self._tokenizer = _tokenizer(trainer)
        self.visits = [self._opening()]

    def _text(self, messages: list[Json], tools: list[Json] | None = None) -> str:
        template = {"chat_template": self._trainer.chat_template, **self._trainer.chat_template_kwargs}
        apply = self._trainer.processing_class.apply_chat_template
        return str(apply(messages, tools=tools, tokenize=False, add_generation_prompt=True, **template))

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _opening(self) -> _Visit:
        return _Visit(self._ids(self._text(self.episode.messages, self.episode.tools)))

    def _user(self, message: Json) -> list[int]:
        """From the end of the model's message to the start of its next."""
        mark = "turnsmith-mark"
        before = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": mark}]
        ids = self._ids(self._text([*before, message]).partition(mark)[2])
        return ids[1:] if ids[0] in self._trainer.eos_token_ids else ids

    def take(self, sampled: list[int], logprobs: list[float] | None) -> None:
        visit, end = self.visits[-1], [self._tokenizer.eos_token_id]
        said = parse_response(self._tokenizer, sampled, prefix=visit.context, tools=self.episode.tools)
        visit.add(sampled, logprobs)
        if sampled[-1] not in self._trainer.eos_token_ids:
            visit.unanswered += end
        functions = [call["function"] for call in said.get("tool_calls") or []]
        calls = [Call("", str(function["name"]), _encoded(function["arguments"])) for function in functions]
        following = self._conversation.answer(said["content"], calls)
        if results := [{**result, "name": call.name} for call, result in zip(calls, following, strict=False)]:
            visit.unanswered += self._trainer._get_tool_suffix_ids(results)
        for message in following[len(calls) :]:
            if message["role"] == "system":
                self.visits.append(self._opening())
                break
            visit.unanswered += (
                self._user(message) if message["role"] == "user" else self._ids(message["content"]) + end
            )


def _encoded(arguments: object) -> str:
    """A model may write any JSON there, and only the episode should refuse it."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _tokenizer(trainer: GRPOTrainer) -> Any:
    return getattr(trainer.processing_class, "tokenizer", trainer.processing_class)


def _prepare(trainer: GRPOTrainer) -> None:
    """What the trainer does by itself only when it is given `tools`."""
    if not any(getattr(_tokenizer(trainer), name, None) for name in ("response_template", "response_schema")):
        add_response_schema(trainer.processing_class)
    if trainer.chat_template is None and not is_chat_template_prefix_preserving(trainer.processing_class):
        trainer.chat_template = get_training_chat_template(trainer.processing_class)


class Rollouts:
    """A `rollout_func` for `GRPOTrainer`. The rollouts of a group are forks of one episode.

    A turn ends without a word after `max_steps` messages. An episode stops when a visit has no room for another
    message within `max_tokens`, which is by default the model's context.
    """

    def __init__(self, dataset: Path, max_steps: int = MAX_STEPS, max_tokens: int | None = None) -> None:
        self._finder, self._max_steps, self._max_tokens = Finder(dataset), max_steps, max_tokens

    def rows(self, split: Split = "train") -> datasets.Dataset:
        """The trainer's dataset. Each `prompt` is a dialogue's id, since a `rollout_func` gets no other column."""
        return datasets.Dataset.from_dict({"prompt": [each.id for each in self._finder.dataset.dialogues(split)]})

    def __call__(self, prompts: Sequence[str], trainer: GRPOTrainer) -> Json:
        _prepare(trainer)
        starts = {name: self._finder.dialogue(name).episode() for name in dict.fromkeys(prompts)}
        rollouts = [_Rollout(Conversation(starts[name].fork(), self._max_steps), trainer) for name in prompts]
        most = self._max_tokens or trainer.model.config.get_text_config().max_position_embeddings
        room = most - trainer.max_completion_length
        if (longest := max(len(rollout.visits[0].prompt) for rollout in rollouts)) > room:
            raise Error(
                f"a first prompt of {longest} tokens leaves no room for a message within {most}\n"
                "  help: raise `max_tokens`, or lower `max_completion_length`, which here bounds one message"
            )
        while True:
            going = [each for each in rollouts if not each.episode.done and len(each.visits[-1].context) <= room]
            if not any(gather_object([bool(going)])):
                break
            # Processes may have to sample together, so one that has finished samples for nothing.
            contexts = [each.visits[-1].context for each in going] or [rollouts[0].visits[0].prompt]
            sampled, logprobs, _ = trainer._generate_single_turn(contexts, None, num_generations=1)
            for at, rollout in enumerate(going):
                rollout.take(sampled[at], logprobs[at] if logprobs else None)
        # TRL takes one sequence for each rollout, and a visit must not see the one before it.
        visits = [random.choice([visit for visit in each.visits if visit.completion]) for each in rollouts]
        verdicts = [each.episode.verdict for each in rollouts]
        return {
            "prompt_ids": [visit.prompt for visit in visits],
            "completion_ids": [visit.completion for visit in visits],
            "logprobs": [visit.logprobs for visit in visits] if trainer.use_vllm else None,
            "env_mask": [visit.mask for visit in visits],
            "progress": [verdict.progress for verdict in verdicts],
            "passed": [verdict.passed for verdict in verdicts],
        }


def progress(progress: Sequence[float], **_: Any) -> list[float]:
    """The reward function for `Rollouts`: each episode's progress, from 0 to 1."""
    return list(progress)
