"""A dialogue, and each of its turns as something that an agent can play."""

import json
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._episode import Episode
from ._options import Dialect, Json, Prompting, PromptOptions, Reply
from ._world import Verdict, World

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Dialogue", "Turn", "Verdict"]

CALLS = Prompting("calls")


class Dialogue:
    """One line of a dataset. `record` holds its fields."""

    def __init__(self, world: World, line: str) -> None:
        self._world, self._line = world, line
        self.record: Json = json.loads(line)
        self.id: str = self.record["id"]

    @property
    def turns(self) -> list["Turn"]:
        """Its turns, with no call made yet."""
        return [Turn(self, number) for number in range(1, len(self.record["turns"]) + 1)]

    def episode(self) -> Episode:
        """Starts a live conversation with this dialogue's user, in a world of its own."""
        return Episode(self._world.engine.episode(self._line))

    def __repr__(self) -> str:
        return f"<Dialogue {self.id}>"


class Turn:
    """One user turn. It starts from the gold's history, cache and writes, whatever was done in earlier turns."""

    def __init__(self, dialogue: Dialogue, number: int) -> None:
        self._world, self._line = dialogue._world, dialogue._line
        self._steps: list[Json] = []
        self._lock = threading.Lock()
        self.id, self.number = dialogue.id, number
        self.record: Json = dialogue.record["turns"][number - 1]

    def _row(self, prompting: Prompting) -> str:
        return self._world.prompter(prompting).prompts(self._line, self.number, True)[0]

    @cached_property
    def _in_calls(self) -> str:
        """Kept as text, since frameworks change the messages and schemas that they are given."""
        return self._row(CALLS)

    @property
    def history(self) -> list[Json]:
        """The visit's messages, in OpenAI's format, up to the user's latest. There is no system message."""
        return list(json.loads(self._in_calls)["messages"][1:])

    @property
    def tools(self) -> list[Json]:
        """The tools on offer, in OpenAI's format."""
        return list(json.loads(self._in_calls)["tools"])

    @property
    def setting(self) -> str:
        """The date, the context and the cache as the visit began. An agent's own system prompt must hold it."""
        return str(json.loads(self._in_calls)["setting"])

    def prompt(self, dialect: Dialect = "code", **options: "Unpack[PromptOptions]") -> list[Json]:
        """The messages that `turnsmith run` would send."""
        return list(json.loads(self._row(Prompting(dialect, **options)))["messages"])

    def gold(self, dialect: Dialect = "code") -> Reply:
        """A right reply."""
        messages: list[Json] = json.loads(self._row(Prompting(dialect)))["gold"]
        return messages if dialect == "calls" else str(messages[0]["content"])

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Runs a tool in this turn's world, and returns the content of its message: JSON, with `error` if it raised."""
        written = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        step = {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": name, "arguments": written}}]}
        with self._lock:
            result = self._world.prompter(CALLS).result(self._line, self.number, json.dumps([*self._steps, step]))
            self._steps.append(step)
        return result

    def reply(self, answer: str = "") -> Json:
        """The calls so far and the agent's last words, as a line for `check`."""
        return {"id": self.id, "turn": self.number, "reply": [*self._steps, {"role": "assistant", "content": answer}]}

    def verdict(self, answer: str = "") -> Verdict:
        """The verdict on the calls so far, followed by the agent's last words."""
        return self.judge(self.reply(answer)["reply"])

    def judge(self, reply: Reply) -> Verdict:
        """The verdict on a whole reply: a string is code, and a message or a list of them is calls."""
        return self._world.verdicts([(self._line, self.number, reply)])[0]

    def __repr__(self) -> str:
        return f"<Turn {self.number} of {self.id}>"
