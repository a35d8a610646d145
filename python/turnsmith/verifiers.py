"""Live episodes as a verifiers environment, with the id `turnsmith-verifiers`. It needs `turnsmith[verifiers]`."""

import dataclasses
import os
from collections.abc import Iterator
from functools import lru_cache

import verifiers.v1 as vf
from openai import AsyncOpenAI, omit

from ._conversation import MAX_STEPS, Call, Conversation
from ._dataset import Dataset
from ._options import Json, Split
from ._reward import Finder

__all__ = ["EpisodeEnv", "EpisodeHarness", "EpisodeTaskset"]


class EpisodeData(vf.TaskData):
    """It names the dialogue, so that neither goal nor gold gets into a trace."""

    dataset: str
    max_steps: int


class EpisodeTask(vf.Task[EpisodeData, vf.State, vf.TaskConfig]):
    @vf.reward
    async def progress(self, trace: vf.Trace) -> float:
        return float(trace.info["verdict"]["progress"])

    @vf.metric
    async def outcome(self, trace: vf.Trace) -> float:
        return float(trace.info["verdict"]["passed"])


class EpisodeTasksetConfig(vf.TasksetConfig):
    dataset: str = ""
    """The folder that `turnsmith generate` wrote."""
    split: Split = "test"
    max_steps: int = MAX_STEPS
    """After so many requests, a turn ends without a word."""


class EpisodeTaskset(vf.Taskset[EpisodeTask, EpisodeTasksetConfig]):
    def load(self) -> Iterator[EpisodeTask]:
        data = Dataset(self.config.dataset)
        shared = {"dataset": os.fspath(data), "max_steps": self.config.max_steps}
        for each in data.dialogues(self.config.split):
            opening = each.record["turns"][0]["user"]
            yield EpisodeTask(EpisodeData(id=each.id, name=each.id, prompt=opening, **shared), self.config.task)


class EpisodeHarness(vf.Harness[vf.HarnessConfig]):
    """Plays the whole episode in this process. Each visit becomes a branch of the one trace."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    def __init__(self, config: vf.HarnessConfig) -> None:
        super().__init__(config)
        self._finder = lru_cache(Finder)

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: EpisodeData,
    ) -> vf.ProgramResult:
        episode = self._finder(data.dataset).dialogue(data.id).episode()
        conversation, following = Conversation(episode, data.max_steps), episode.messages
        history: list[Json] = []
        try:
            async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None) as client:
                while not episode.done:
                    for message in following:
                        if message["role"] == "system":
                            parts = filter(None, [data.system_prompt, message["content"]])
                            history = [{"role": "system", "content": "\n\n".join(parts)}]
                        else:
                            history.append(message)
                    request = {"model": ctx.model, "messages": history, "tools": episode.tools or omit}
                    said = (await client.chat.completions.create(**request)).choices[0].message
                    calls = [Call(c.id, c.function.name, c.function.arguments) for c in said.tool_calls or []]
                    # Only a message that comes back unchanged stays on its branch of the trace.
                    history.append(said.model_dump(exclude_none=True) | {"content": said.content or ""})
                    following = conversation.answer(said.content or "", calls)
        finally:
            # One of verifiers' limits refuses a request, and the trace is still scored.
            trace.info.update(verdict=dataclasses.asdict(episode.verdict), episode=episode.line())
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class EpisodeEnvConfig(vf.EnvConfig):
    # The default runtime is a hosted sandbox, and nothing here would run in it.
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class EpisodeEnv(vf.Env[EpisodeEnvConfig]):
    async def run(self, task: EpisodeTask, agents: vf.Agents) -> None:
        await agents.agent.run(task)
