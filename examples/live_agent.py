"""Plays every episode that `turnsmith serve` has. Put your own agent in `answer`.

python examples/live_agent.py http://127.0.0.1:8765 http://localhost:8000/v1 my-model
"""

import json
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]
MOST_STEPS = 12


def post(url: str, body: Json) -> Any:
    with urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})) as response:
        return json.load(response)


def answer(episode: str, tools: list[Json], history: list[Json], base_url: str, model: str) -> str:
    """The agent's turn: any number of calls, and then its text for the user."""
    for _ in range(MOST_STEPS):
        completion = post(f"{base_url}/chat/completions", {"model": model, "messages": history, "tools": tools})
        message = completion["choices"][0]["message"]
        history.append(message)
        if not message.get("tool_calls"):
            return message["content"] or ""
        for call in message["tool_calls"]:
            content = post(f"{episode}/call", call["function"])["content"]
            history.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    return ""


def main(server: str, base_url: str, model: str) -> None:
    while True:
        try:
            start = post(f"{server}/episodes", {})
        except HTTPError as error:
            if error.code == 404:
                return
            raise
        episode, heard = f"{server}/episodes/{start['episode']}", start
        history: list[Json] = []
        while not heard.get("done"):
            if "system" in heard:
                history = [{"role": "system", "content": heard["system"]}]
            history.append({"role": "user", "content": heard["user"]})
            heard = post(f"{episode}/say", {"text": answer(episode, start["tools"], history, base_url, model)})
        print(start["id"], heard["verdict"]["reason"] or "pass")


if __name__ == "__main__":
    main(*sys.argv[1:])
