"""A turn, as an agent with its own loop plays it."""

import json
from pathlib import Path

import jsonschema
import pytest
from command import Json, exported

import turnsmith
from turnsmith import Dataset, Turn, Verdict


def gold_messages(turn: Turn) -> list[Json]:
    gold = turn.gold("calls")
    assert isinstance(gold, list)
    return gold


def gold_calls(turn: Turn) -> list[Json]:
    return [call["function"] for message in gold_messages(turn) for call in message.get("tool_calls", [])]


@pytest.mark.parametrize("name", ["travel", "finance"])
def test_the_golds_calls_get_the_golds_results_and_pass(name: str, request: pytest.FixtureRequest) -> None:
    dataset: Dataset = request.getfixturevalue(name)
    replies = []
    for turn in dataset.turns():
        gold, schemas = gold_messages(turn), {tool["function"]["name"]: tool["function"] for tool in turn.tools}
        for call in turn.record["calls"]:
            jsonschema.validate(call["arguments"], schemas[call["name"]]["parameters"])
        results = [turn.call(call["name"], call["arguments"]) for call in turn.record["calls"]]
        assert results == [message["content"] for message in gold if message["role"] == "tool"]
        assert turn.verdict(gold[-1]["content"]) == Verdict(True, None, None)
        replies.append(turn.reply(gold[-1]["content"]))
    assert turnsmith.check(dataset, replies)["outcome"]["value"] == 1


def test_history_tools_and_setting_are_the_parts_of_the_prompt_that_run_sends(finance: Dataset, tmp_path: Path) -> None:
    rows = exported(finance.path, tmp_path / "rows", "--format=prompts", "--dialect=calls")
    for turn, row in zip(finance.turns(), rows, strict=True):
        system, *history = row["messages"]
        assert (turn.history, turn.tools) == (history, row["tools"])
        assert turn.setting and system["content"].endswith(turn.setting)
    assert turn.prompt("calls") == row["messages"]


def test_changing_what_a_turn_gave_changes_nothing_in_it(search: Turn) -> None:
    search.history[-1]["content"] = ""
    search.tools[0].clear()
    assert search.history[-1]["content"] == search.record["user"] and search.tools[0]["type"] == "function"


def test_a_verdict_names_the_first_rule_that_the_calls_so_far_break(search: Turn) -> None:
    assert (search.verdict().reason, search.verdict("Sure.").reason) == ("missing", "no_action")
    assert "book_a_table" in json.loads(search.call("book_a_table", {}))["error"]
    verdict = search.verdict("Sorry.")
    assert not verdict and verdict.reason == "unknown_tool" and "book_a_table" in str(verdict.explanation)


def test_a_malformed_call_gets_an_error_and_a_later_one_can_mend_it(search: Turn) -> None:
    (call,) = gold_calls(search)
    assert "error" in json.loads(search.call(call["name"], '{"city": '))
    assert "colour" in json.loads(search.call(call["name"], {"colour": "r\ud83dd"}))["error"]
    assert not search.verdict("Sorry.")
    assert json.loads(search.call(call["name"], call["arguments"]))["key"] == search.record["calls"][0]["key"]
    assert search.verdict("Here they are.")


def test_a_call_over_the_limit_fails_the_turn_and_raises_nothing(search: Turn) -> None:
    assert "limit" in json.loads(search.call("search_hotels", {"city": "x" * 2**20}))["error"]
    assert search.verdict("Sorry.").reason == "limit"


def test_a_write_counts_once_and_leaves_no_trace_in_another_attempt(finance: Dataset) -> None:
    def after_two_calls(turn: Turn) -> Verdict:
        for call in turn.record["calls"] * 2:
            turn.call(call["name"], call["arguments"])
        return turn.verdict("Done.")

    confirmed = ((d, t) for d in finance.dialogues() for t in d.turns if "confirm" in t.record["moves"])
    dialogue, turn = next(confirmed)
    assert after_two_calls(turn).reason == "unwanted_write"
    again = dialogue.turns[turn.number - 1]
    assert again.verdict("Done.").reason == "missing_write"
    results = [again.call(call["name"], call["arguments"]) for call in gold_calls(again)]
    assert results == [message["content"] for message in gold_messages(again) if message["role"] == "tool"]
