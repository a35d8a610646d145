"""Generating, streaming and reading dialogues, and their prompts."""

import itertools
import pickle
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from command import exported, lines, run

import turnsmith
from turnsmith import Dataset


def test_generate_and_stream_give_what_the_command_writes_for_the_same_options(tmp_path: Path) -> None:
    flags = ["--mix=hotel", "--mix=flight", "--locale=ko", "--seed=3", "--turns=2..3"]
    run("generate", "easy", *flags, "--train=3", "--validation=2", "--out", tmp_path / "theirs")
    options: Any = {"mixes": ["hotel", "flight"], "locale": "ko", "seed": 3, "turns": (2, 3)}
    ours = turnsmith.generate("easy", out=tmp_path / "ours", train=3, validation=2, **options)
    assert (ours.count("train"), ours.count("validation"), ours.count()) == (3, 2, 0)
    for name in ["train.jsonl", "validation.jsonl"]:
        assert (ours.path / name).read_bytes() == (tmp_path / "theirs" / name).read_bytes()
    streamed = turnsmith.stream("easy", split="validation", count=2, **options)
    assert [dialogue.record for dialogue in streamed] == lines(ours.path / "validation.jsonl")


def test_the_users_own_table_and_pack_reach_generate_and_stream(tmp_path: Path) -> None:
    run("domain", "new", tmp_path / "pack")
    table = tmp_path / "missing.csv"
    with pytest.raises(turnsmith.Error, match=r"missing\.csv"):
        turnsmith.generate(out=tmp_path / "data", test=1, data={"hotel": table})
    with pytest.raises(turnsmith.Error, match=r"missing\.csv"):
        turnsmith.stream(data={"hotel": table})
    own = turnsmith.generate(out=tmp_path / "data", train=2, domain=tmp_path / "pack")
    assert [d.record for d in turnsmith.stream(count=2, domain=tmp_path / "pack")] == lines(own.path / "train.jsonl")


def test_a_stream_starts_anywhere_and_goes_on_past_its_recipes_size(tmp_path: Path) -> None:
    (recipe := tmp_path / "recipe.toml").write_text('mixes = ["hotel"]\ntrain = 2\n[dialogue]\nturns = [1, 2]\n')
    endless = [dialogue.record for dialogue in itertools.islice(turnsmith.stream(recipe), 131)]
    assert [record["id"].rsplit("-", 1)[1] for record in endless] == [str(number) for number in range(131)]
    assert [dialogue.record for dialogue in turnsmith.stream(recipe, start=126, count=4)] == endless[126:130]
    assert list(turnsmith.stream(recipe, count=0)) == []


def test_a_dataset_gives_its_lines_and_their_turns_also_after_pickling(travel: Dataset) -> None:
    records = lines(travel.path / "test.jsonl")
    copy = pickle.loads(pickle.dumps(travel))
    assert [dialogue.record for dialogue in copy.dialogues()] == records
    due = [(record["id"], number, turn) for record in records for number, turn in enumerate(record["turns"], 1)]
    assert [(turn.id, turn.number, turn.record) for turn in travel.turns()] == due


def test_compressed_parts_are_read_as_one_split(travel: Dataset, tmp_path: Path) -> None:
    run("generate", "--test=9", "--turns=2..5", "--seed=7", "--parts=2", "--compress", "--out", tmp_path)
    assert [dialogue.record for dialogue in Dataset(tmp_path).dialogues()] == lines(travel.path / "test.jsonl")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"shots": 2, "reasoning": False, "compact": True}, ["--shots=2", "--no-reasoning", "--compact"]),
        ({"dialect": "calls"}, ["--dialect=calls"]),
        ({"dialect": "calls", "single_calls": True, "bare": True}, ["--dialect=calls", "--single-calls", "--bare"]),
    ],
)
def test_prompts_are_those_of_the_export(travel: Dataset, tmp_path: Path, options: Any, flags: list[str]) -> None:
    (system := tmp_path / "system.txt").write_text("You plan trips.")
    rows = exported(
        travel.path, tmp_path / "rows", "--format=prompts", "--arguments=object", "--system", system, *flags
    )
    for row in rows:
        row["prompt"] = row.pop("messages")
        row.pop("multi_step", None)
    assert list(travel.prompts(system="You plan trips.", **options)) == rows


def test_a_streamed_turn_has_the_prompt_and_the_verdict_of_the_written_one(travel: Dataset) -> None:
    streamed = next(turnsmith.stream(split="test", count=1, turns=(2, 5), seed=7)).turns[-1]
    written = next(travel.dialogues()).turns[-1]
    assert streamed.prompt() == written.prompt()
    assert streamed.prompt(shots=1)[1]["role"] == "user" and len(streamed.prompt(shots=1)) == 4
    assert streamed.judge(written.gold())


def test_an_earlier_dataset_is_replaced_only_by_force(travel: Dataset, tmp_path: Path) -> None:
    out = shutil.copytree(travel.path, tmp_path / "data")
    with pytest.raises(turnsmith.Error, match="force"):
        turnsmith.generate(out=out, test=1)
    assert turnsmith.generate(out=out, test=1, force=True).count() == 1


def test_bad_input_raises_an_error_that_names_it(travel: Dataset, tmp_path: Path) -> None:
    wrong: Any = "tset"
    cases: dict[str, Callable[[], object]] = {
        "no manifest.json": lambda: Dataset(tmp_path),
        "did you mean `travel`": lambda: turnsmith.generate(out=tmp_path / "data", domain="travle"),
        "no mix named `boats`": lambda: turnsmith.stream(mixes=["boats"]),
        "no split named `tset`": lambda: travel.dialogues(wrong),
        "no dialect named `tset`": lambda: travel.prompts("test", wrong),
        "validation split is empty": lambda: travel.turns("validation"),
        "over the limit": lambda: travel.prompts(shots=5000),
        "negative": lambda: turnsmith.stream(start=-1),
    }
    for message, act in cases.items():
        with pytest.raises(turnsmith.Error, match=message):
            act()
    with pytest.raises(TypeError, match="'mix'"):
        turnsmith.stream(mix="hotel")  # type: ignore[call-arg]


def test_an_error_is_a_value_error_that_can_cross_processes() -> None:
    error = pickle.loads(pickle.dumps(turnsmith.Error("why")))
    assert isinstance(error, turnsmith.Error) and isinstance(error, ValueError) and str(error) == "why"


def test_a_damaged_line_is_named(travel: Dataset, tmp_path: Path) -> None:
    out = shutil.copytree(travel.path, tmp_path / "data")
    first, second, *rest = (out / "test.jsonl").read_bytes().splitlines(keepends=True)
    (out / "test.jsonl").write_bytes(b"".join([first, b"[" + second[1:], *rest]))
    with pytest.raises(turnsmith.Error, match=r"test\.jsonl:2"):
        list(Dataset(out).dialogues())
