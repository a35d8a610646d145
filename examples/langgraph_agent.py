"""Scores a LangGraph agent, with its own prompt and loop, on a pack imported from its own tools.

    pip install turnsmith langgraph langchain-openai
    python examples/langgraph_agent.py --base-url http://localhost:8000/v1 --model my-model

The agent needs two things of turnsmith: `turn.setting` in its system prompt, and `turn.call` in place of its backend.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from langchain_core.messages import SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph

import turnsmith

CATALOG = Path(__file__).with_name("bike_shop.json")
PROMPT = """You work at the counter of a bike shop. Look things up with your tools, and never guess a value: if one that
a tool requires is missing, ask for it. Once you have all that a request needs, carry it out."""
State = dict[str, Any]


def agent(model: ChatOpenAI, turn: turnsmith.Turn) -> Any:
    system, with_tools = SystemMessage(f"{PROMPT}\n\n{turn.setting}"), model.bind_tools(turn.tools)

    def calls(state: State) -> list[Any]:
        """Those with broken arguments too, so that the model hears of its error and the verdict counts it."""
        return [*state["messages"][-1].tool_calls, *state["messages"][-1].invalid_tool_calls]

    def think(state: State) -> State:
        return {"messages": [with_tools.invoke([system, *state["messages"]])]}

    def act(state: State) -> State:
        results = [(call["id"], turn.call(call["name"] or "", call["args"] or {})) for call in calls(state)]
        return {"messages": [ToolMessage(content, tool_call_id=call_id) for call_id, content in results]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", think)
    graph.add_node("act", act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: "act" if calls(state) else END)
    graph.add_edge("act", "think")
    return graph.compile()


def play(model: ChatOpenAI, turn: turnsmith.Turn) -> dict[str, Any]:
    try:
        state = agent(model, turn).invoke({"messages": turn.history}, {"recursion_limit": 16})
    except GraphRecursionError:
        return {**turn.reply(), "truncated": True}
    answer = state["messages"][-1].text
    if not (verdict := turn.verdict(answer)):
        print(f"{turn.record['user']}\n  {verdict.reason}: {verdict.explanation}")
    return turn.reply(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True)
    parser.add_argument("--dialogues", type=int, default=20)
    parser.add_argument("--work", type=Path, default=Path("output/langgraph"))
    options = parser.parse_args()
    pack, report = options.work / "bike_shop", options.work / "report.html"

    if not pack.exists():
        subprocess.run([sys.executable, "-m", "turnsmith", "import", CATALOG, "--out", pack], check=True)
    data = turnsmith.generate(domain=pack, test=options.dialogues, out=options.work / "data", force=True)
    key = os.environ.get("OPENAI_API_KEY", "none")
    model = ChatOpenAI(base_url=options.base_url, model=options.model, api_key=key, temperature=0)
    figures = turnsmith.check(data, (play(model, turn) for turn in data.turns()), report=report)
    print(f"{figures['outcome']['value']:.1%} of {figures['turns']} turns pass. The report is {report}")


if __name__ == "__main__":
    main()
