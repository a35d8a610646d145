"""examples/langgraph_agent.py, against a server that knows the gold."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import pytest
from command import Json, example

from turnsmith import Dataset

pytestmark = pytest.mark.slow


def said(messages: list[Json]) -> list[tuple[str, str]]:
    return [(message["role"], message["content"] or "") for message in messages]


def next_of_gold(dataset: Dataset, request: Json) -> Json:
    """Knows a request only if it holds a turn's setting, tools and history, and its calls' right results."""
    system, *messages = request["messages"]
    for turn in dataset.turns():
        whole: list[Any] = [*turn.history, *turn.gold("calls")]
        is_current = len(turn.history) <= len(messages) < len(whole) and turn.setting in system["content"]
        if is_current and request["tools"] == turn.tools and said(messages) == said(whole[: len(messages)]):
            return dict(whole[len(messages)])
    return {"role": "assistant", "content": ""}


@pytest.mark.parametrize("stuck", [False, True])
def test_the_gold_passes_every_turn_and_an_endless_caller_none(tmp_path: Path, stuck: bool) -> None:
    broken = {"id": "a", "type": "function", "function": {"name": "get_order", "arguments": "{order"}}

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calling = {"role": "assistant", "content": None, "tool_calls": [broken]}
            message = calling if stuck else next_of_gold(Dataset(tmp_path / "data"), request)
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = [
            f"--base-url=http://127.0.0.1:{server.server_port}/v1",
            "--model=m",
            f"--dialogues={1 if stuck else 4}",
        ]
        printed = example("langgraph_agent.py", *flags, "--work", tmp_path)
        server.shutdown()
    turns = list(Dataset(tmp_path / "data").turns())
    assert any(turn.record["calls"] for turn in turns)
    assert f"\n{0 if stuck else 100}.0% of {len(turns)} turns pass" in printed
