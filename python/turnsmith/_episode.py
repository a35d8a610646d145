"""A live conversation between your agent and a dialogue's user."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native
from ._options import Json
from ._world import Verdict


@dataclass(frozen=True)
class EpisodeVerdict(Verdict):
    """How an episode came out. `progress` is from 0 to 1, and only one that passed gets 1."""

    progress: float


class Episode:
    """The user has said their first words. Any thread may use it, within the process that started it."""

    def __init__(self, native: _native.Episode) -> None:
        self._native = native

    @property
    def system(self) -> str:
        """The system prompt. It changes when the user comes back on a later visit, and the history then restarts."""
        return self._native.system()

    @property
    def tools(self) -> list[Json]:
        """The tools on offer, in OpenAI's format."""
        return list(json.loads(self._native.tools()))

    @property
    def user(self) -> str:
        """The user's latest message."""
        return self._native.user()

    @property
    def messages(self) -> list[Json]:
        """The current visit so far, from its system message on, in OpenAI's format."""
        messages: list[Json] = self.line()["messages"]
        return messages[max(at for at, message in enumerate(messages) if message["role"] == "system") :]

    @property
    def done(self) -> bool:
        """Whether the user has left, or a limit was reached."""
        return self._native.done()

    @property
    def verdict(self) -> EpisodeVerdict:
        """Before the end, this is what stopping here would get, which is never a pass."""
        verdict = json.loads(self._native.verdict())
        return EpisodeVerdict(verdict["pass"], verdict.get("reason"), verdict.get("explanation"), verdict["progress"])

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        """Runs a tool, and returns the content of its message: JSON, with `error` if it raised."""
        return self._native.call(name, arguments if isinstance(arguments, str) else json.dumps(dict(arguments)))

    def say(self, text: str) -> str | None:
        """Ends the agent's turn. Returns what the user says next, or None if they leave."""
        return self._native.say(text)

    def fork(self) -> "Episode":
        """An episode in the same state, which goes its own way from here."""
        return Episode(self._native.fork())

    def play_gold(self) -> EpisodeVerdict:
        """Plays a new episode to its end, as the gold assistant does."""
        self._native.play_gold()
        return self.verdict

    def line(self, trial: int = 1) -> Json:
        """Its line of an episodes file, for `turnsmith check --episodes`."""
        return dict(json.loads(self._native.line(trial)))
