"""The verifiers environment, against a scripted server."""

import asyncio
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import pytest
import scripted
from command import example

from turnsmith import Dataset

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def installed() -> None:
    pytest.importorskip("verifiers", reason="it needs an environment with tests/python/requirements-verifiers.txt")


@contextmanager
def serving(script: scripted.Model) -> Iterator[str]:
    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            message = script(request["messages"], request["tools"])
            ending = "tool_calls" if message.get("tool_calls") else "stop"
            choices = [{"index": 0, "message": message, "finish_reason": ending}]
            completion = {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": choices}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(completion).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def traces(data: Dataset, script: scripted.Model, max_steps: int = 12, **agent: int) -> list[Any]:
    import verifiers.v1 as vf

    taskset = {"id": "turnsmith-verifiers", "dataset": str(data.path), "max_steps": max_steps}
    env = vf.load_environment(vf.resolve_env_config({"taskset": taskset, "agent": agent}))

    async def play(url: str) -> list[Any]:
        context = vf.ModelContext("m", vf.EvalClientConfig(base_url=url, api_key_var="NO_KEY"))
        async with env.serving():
            return [await env.run_episode(task, context) for task in env.taskset]

    with serving(script) as url:
        played = asyncio.run(play(url))
    assert all(each.ok for each in played), [(each.errors, each.traces[0].errors) for each in played]
    return [each.traces[0] for each in played]


def test_the_gold_scores_1_with_a_branch_for_each_visit(visits: Dataset) -> None:
    for dialogue, trace in zip(visits.dialogues(), traces(visits, scripted.gold(visits)), strict=True):
        assert (trace.reward, trace.metrics["outcome"]) == (1, 1)
        branches = [[(message.role, message.content or "") for message in each.messages] for each in trace.branches]
        assert branches == [scripted.said(visit) for visit in scripted.gold_visits(dialogue)]


def test_done_scores_0_with_a_reason(visits: Dataset) -> None:
    for trace in traces(visits, scripted.done):
        assert (trace.reward, trace.metrics["outcome"]) == (0, 0) and trace.info["verdict"]["reason"]


def test_an_endless_caller_loses_each_turn_until_the_user_leaves(visits: Dataset) -> None:
    for trace in traces(visits, scripted.stuck, max_steps=2):
        line = trace.info["episode"]
        assert trace.reward == 0 and line["done"] and scripted.calls_by_turn(line) == {2}


def test_an_episode_that_a_limit_cuts_short_fails(visits: Dataset) -> None:
    for trace in traces(visits, scripted.gold(visits), max_turns=1):
        assert trace.metrics["outcome"] == 0 and not trace.info["episode"]["done"]


def test_the_example_plays_every_dialogue(visits: Dataset) -> None:
    with serving(scripted.gold(visits)) as url:
        printed = example("verifiers_env.py", visits.path, url, "m")
    assert f"Mean reward over {visits.count()} episodes: 1.000" in printed
