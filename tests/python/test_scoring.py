"""`check`, the reward and the sandbox."""

import json
import pickle
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from command import Json, exported, lines, run, write_lines

import turnsmith
from turnsmith import Dataset, Reward, Turn


def in_a_loop(turn: Turn) -> str:
    """The gold, as code that only the sandbox can run."""
    return f"<CODE>\nfor _ in range(1):\n{textwrap.indent(turn.record['plan'], '    ')}\n</CODE>"


def mixed_replies(turns: list[Turn]) -> list[Json]:
    """Right and wrong ones. One has half of a surrogate pair, as a tokeniser may leave it."""
    kinds = ([turn.gold(), in_a_loop(turn), "Sure \ud83d", "<CODE>search_hotels(city=</CODE>"] for turn in turns)
    replies = (kind[at % 4] for at, kind in enumerate(kinds))
    return [{"id": turn.id, "turn": turn.number, "reply": reply} for turn, reply in zip(turns, replies, strict=True)]


def test_check_replaces_a_file_of_the_users_only_by_force_and_never_an_input(travel: Dataset, tmp_path: Path) -> None:
    replies = [{"id": turn.id, "turn": turn.number, "reply": turn.gold()} for turn in travel.turns()]
    mine = tmp_path / "mine"
    mine.write_text("Mine")
    with pytest.raises(turnsmith.Error, match="force"):
        turnsmith.check(travel, replies, details=mine)
    with pytest.raises(turnsmith.Error, match="force"):
        turnsmith.check(travel, replies, report=mine)
    assert mine.read_text() == "Mine"
    turnsmith.check(travel, replies, report=mine, force=True, threads=1)
    turnsmith.check(travel, replies, details=mine)
    assert len(mine.read_text().splitlines()) == len(replies)
    with pytest.raises(turnsmith.Error, match="an input"):
        turnsmith.check(travel, replies, report=travel.path / "README.md", force=True)


def test_check_gives_the_commands_figures_for_a_file_or_for_its_lines(travel: Dataset, tmp_path: Path) -> None:
    replies = mixed_replies(list(travel.turns()))
    file, details, report = write_lines(tmp_path / "replies", replies), tmp_path / "details", tmp_path / "report.html"
    figures = json.loads(run("check", travel.path, "--replies", file, "--json").stdout)
    assert 0.5 <= figures["outcome"]["value"] < 0.8
    assert turnsmith.check(travel, iter(replies), details=details, report=report) == figures
    assert len(lines(details)) == len(replies) and "<html" in report.read_text(encoding="utf-8")
    assert turnsmith.check(str(travel.path), file) == figures
    assert turnsmith.check(travel, replies[:1], limit=2)["dialogues"] == 2


def test_check_refuses_replies_to_another_dataset(travel: Dataset, finance: Dataset) -> None:
    with pytest.raises(turnsmith.Error, match="finance-"):
        turnsmith.check(travel, [next(finance.turns()).reply("Hello.")])


def test_the_reward_agrees_with_check_on_turns_of_any_split_in_any_order(travel: Dataset, tmp_path: Path) -> None:
    cases: list[tuple[Json, float]] = []
    for split in ("train", "test"):
        replies = mixed_replies(list(travel.turns(split)))
        turnsmith.check(travel, replies, split=split, details=tmp_path / "details")
        cases += zip(replies, (float(detail["pass"]) for detail in lines(tmp_path / "details")), strict=True)
    random.Random(1).shuffle(cases)
    due = [passed for _, passed in cases]
    columns: Any = {name: [reply[name] for reply, _ in cases] for name in ["id", "turn"]}
    texts = [reply["reply"] for reply, _ in cases]
    reward = Reward(travel)
    assert set(due) == {0.0, 1.0} and reward(completions=texts, prompts=texts, trainer_state=None, **columns) == due
    chats = [[{"role": "assistant", "content": text}] for text in texts]
    assert pickle.loads(pickle.dumps(reward))(completions=chats, **columns) == due


def asks_for_a_date(turn: Turn) -> bool:
    return any(name.endswith("_date") for name in turn.record["asks"])


def test_in_the_calls_dialect_the_reward_takes_text_for_a_question(travel: Dataset, search: Turn) -> None:
    asking = next(turn for turn in travel.turns() if asks_for_a_date(turn) and not turn.record["calls"])
    completions: Any = [search.gold("calls"), "When?", "When?", [{"role": "assistant", "content": "When?"}]]
    turns = [search, search, asking, asking]
    ids, numbers = [turn.id for turn in turns], [turn.number for turn in turns]
    assert Reward(travel, "calls")(completions, ids, numbers) == [1, 0, 1, 1]
    assert Reward(travel.path)(completions, ids, numbers) == [1, 0, 0, 0]


def test_the_reward_refuses_an_unknown_dialogue_or_turn_and_goes_on(travel: Dataset, search: Turn) -> None:
    reward, gold = Reward(travel), str(search.gold())
    for message, name, number in [("no dialogue", "travel-0-test-0", 1), ("no turn 0", search.id, 0)]:
        with pytest.raises(turnsmith.Error, match=message):
            reward([gold], [name], [number])
    assert reward([gold], [search.id], [1]) == [1]


def test_one_reward_serves_several_threads(travel: Dataset) -> None:
    reward, turns = Reward(travel), list(travel.turns())
    with ThreadPoolExecutor(4) as pool:
        rewards = pool.map(lambda turn: reward([str(turn.gold())], [turn.id], [turn.number]), turns)
    assert list(rewards) == [[1]] * len(turns)


def test_an_endless_loop_fails_its_own_turn_and_no_other(travel: Dataset, search: Turn) -> None:
    replies = ["<CODE>while True: pass</CODE>", in_a_loop(search)]
    assert Reward(travel)(replies, [search.id] * 2, [1, 1]) == [0, 1]
    assert search.judge("<CODE>x = [0]\nwhile True: x = x + x</CODE>").reason == "limit"


def test_a_reply_reaches_nothing_of_the_python_that_scores_it(search: Turn, tmp_path: Path) -> None:
    for code in [f"open({str(tmp_path / 'made')!r}, 'w')", f"import os\nos.mkdir({str(tmp_path / 'made')!r})"]:
        assert search.judge(f"<CODE>{code}</CODE>").reason == "unsupported"
    assert list(tmp_path.iterdir()) == []


def test_modules_in_the_working_folder_do_not_stand_in_for_ours(
    travel: Dataset, search: Turn, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    for name in ["turnsmith.py", "_native.py", "importlib.py"]:
        (tmp_path / name).write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert search.judge(in_a_loop(search))
    assert turnsmith.check(travel, [{"id": search.id, "turn": 1, "reply": in_a_loop(search)}])["outcome"]["value"] > 0


def test_check_reads_back_the_t1_export_of_a_dataset_that_searches_only_one_table(tmp_path: Path) -> None:
    hotels = turnsmith.generate(out=tmp_path / "data", mixes=["hotel"], test=3)
    run("export", hotels.path, "--format=t1", "--out", tmp_path / "t1")
    gold = exported(tmp_path / "t1", tmp_path / "gold", "--layout=t1", "--format=gold")
    figures = turnsmith.check(tmp_path / "t1", gold, layout="t1")
    assert figures["outcome"]["value"] == figures["t1"]["hotel"]["code_success_rate"] == 1
