"""The official MCP client, and examples/live_agent.py, against `turnsmith serve`."""

import asyncio
import json
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, Literal
from urllib.request import Request, urlopen

import pytest
from command import PROGRAM, Json, example, exported, lines, run


@pytest.fixture
def gold(tmp_path: Path) -> list[Json]:
    run("generate", "--domain", "finance", "--train", 1, "--test", 4, "--out", tmp_path / "data")
    return exported(tmp_path / "data", tmp_path / "gold.jsonl", "--format", "episodes")


@pytest.fixture
def url(tmp_path: Path, gold: list[Json]) -> Iterator[str]:
    command = [str(PROGRAM), "serve", "data", "--port", "0", "--out", "episodes.jsonl"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()


def post(url: str, body: Json) -> Any:
    with urlopen(Request(url, json.dumps(body).encode())) as response:
        return json.load(response)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_the_tools(
    tmp_path: Path, gold: list[Json], url: str, mode: Literal["auto", "legacy"]
) -> None:
    from mcp import Client

    async def play(messages: list[Json] | None) -> None:
        start = post(f"{url}/episodes", {})
        async with Client(start["mcp"], mode=mode) as client:
            assert (client.protocol_version >= "2026-07-28") == (mode == "auto")
            listed = [(tool.name, tool.input_schema) for tool in (await client.list_tools()).tools]
            assert listed == [(tool["function"]["name"], tool["function"]["parameters"]) for tool in start["tools"]]
            if messages is None:
                assert (await client.call_tool(listed[0][0], {"no_such_parameter": 1})).is_error
                return
            for at, message in enumerate(messages):
                if "tool_calls" in message:
                    call = message["tool_calls"][0]["function"]
                    result = await client.call_tool(call["name"], json.loads(call["arguments"]))
                    assert result.content[0].text == messages[at + 1]["content"] and not result.is_error
                elif message["role"] == "assistant":
                    post(f"{url}/episodes/{start['episode']}/say", {"text": message["content"]})

    for episode in gold[:3]:
        asyncio.run(play(episode["messages"]))
    asyncio.run(play(None))
    assert lines(tmp_path / "episodes.jsonl") == gold[:3]


def test_the_example_agent_plays_every_episode(tmp_path: Path, gold: list[Json], url: str) -> None:
    replies = iter([message for episode in gold for message in episode["messages"] if message["role"] == "assistant"])

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            assert [message["role"] for message in sent].count("system") == 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": next(replies)}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        printed = example("live_agent.py", url, f"http://127.0.0.1:{model.server_port}/v1", "gold")
        model.shutdown()
    assert printed.count("pass") == len(gold) and lines(tmp_path / "episodes.jsonl") == gold
