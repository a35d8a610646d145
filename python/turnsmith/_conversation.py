"""An episode, taken one model message at a time, by the rules of `run --live`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._episode import Episode
from ._native import Error
from ._options import Json

MAX_STEPS = 12
# Stands for an empty text in the model's history, which several servers refuse.
NOTHING = "…"


class Call(NamedTuple):
    id: str
    name: str
    arguments: Mapping[str, Any] | str


class Conversation:
    """The caller keeps the history, since each framework has its own kind of message."""

    def __init__(self, episode: Episode, max_steps: int) -> None:
        if max_steps < 1:
            raise Error("`max_steps` must be 1 or more")
        self.episode, self._max_steps, self._steps = episode, max_steps, 0

    def answer(self, text: str, calls: Sequence[Call]) -> list[Json]:
        """The messages that follow the model's. From a system message on, they replace the history."""
        if not calls:
            return self._say(text)
        results: list[Json] = []
        for call in calls:
            content = self.episode.call(call.name, call.arguments)
            results.append({"role": "tool", "tool_call_id": call.id, "content": content})
            if self.episode.done:
                return results
        self._steps += 1
        if self._steps < self._max_steps:
            return results
        return [*results, {"role": "assistant", "content": NOTHING}, *self._say("")]

    def _say(self, text: str) -> list[Json]:
        self._steps = 0
        if self.episode.say(text) is None:
            return []
        visit = self.episode.messages
        return visit if len(visit) == 2 else visit[-1:]
