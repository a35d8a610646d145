"""The exports, read by the libraries that they are written for."""

import importlib.util
import json
import random
import re
from pathlib import Path
from typing import Any

import pytest
from command import ROOT, Json, exported, lines, run

import turnsmith
from turnsmith import Dataset

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[("travel", "en"), ("finance", "ko")], ids=["travel", "finance"])
def dataset(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Dataset:
    domain, locale = request.param
    made = turnsmith.generate(out=tmp_path_factory.mktemp(domain), domain=domain, locale=locale, train=3, test=45)
    values = (value for turn in made.turns() for call in turn.record["calls"] for value in call["arguments"].values())
    assert domain == "travel" or any(isinstance(value, float) for value in values)
    return made


def exact(value: object) -> str:
    """Unlike `==`, this tells 1 from 1.0 and from True."""
    return json.dumps(value, ensure_ascii=False, indent=1)


def due_rows(dataset: Dataset, split: Any, dialect: str) -> list[Json]:
    """The trl rows, put together from the turns, without the export's own writer."""
    rows = []
    for dialogue in dataset.dialogues(split):
        turns = dialogue.turns
        for turn, following in zip(turns, [*turns[1:], None], strict=True):
            if dialect == "code":
                row: Json = {"prompt": turn.prompt(), "completion": [{"role": "assistant", "content": turn.gold()}]}
            elif following and following.record["visit"] == turn.record["visit"]:
                continue
            else:
                messages: list[Any] = [*turn.prompt("calls"), *turn.gold("calls")]
                for call in (call["function"] for message in messages for call in message.get("tool_calls", [])):
                    call["arguments"] = json.loads(call["arguments"])
                row = {"messages": messages, "tools": json.dumps(turn.tools, ensure_ascii=False, separators=(",", ":"))}
            rows.append({"id": turn.id, "turn": turn.number, **row})
    return rows


@pytest.mark.parametrize("kind", ["json", "parquet"])
@pytest.mark.parametrize("dialect", ["code", "calls"])
def test_datasets_loads_a_trl_export_value_for_value(dataset: Dataset, tmp_path: Path, dialect: str, kind: str) -> None:
    from datasets import load_dataset

    flags = ["--format=trl", "--all-tools", f"--dialect={dialect}", *(["--parquet"] if kind == "parquet" else [])]
    run("export", dataset.path, *flags, "--out", tmp_path / "trl")
    folder = load_dataset(str(tmp_path / "trl"), cache_dir=tmp_path / "cache")
    assert set(folder) == {"train", "test"}
    for split in ("train", "test"):
        due = list(map(exact, due_rows(dataset, split, dialect)))
        assert list(map(exact, folder[split])) == due
        # A lone file has no card to declare its features.
        (file,) = (tmp_path / "trl").glob(f"{split}.*")
        alone = load_dataset(kind, data_files=str(file), split="train", cache_dir=tmp_path / "cache")
        assert list(map(exact, alone)) == due


@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_values_that_datasets_is_known_to_alter_come_back_as_they_were(tmp_path: Path, kind: str) -> None:
    from datasets import load_dataset

    dice = random.Random(1)
    values: list[object] = [*(cents / 100 for cents in range(10_000)), *(mills / 1000 for mills in range(3000))]
    values += [round(dice.uniform(-1, 1) * 10 ** dice.randint(-3, 12), dice.randint(1, 17)) for _ in range(5000)]
    values += [0.7, -0.07, 5.0, 0.123456789012, 37.774929, 1e-7, 1e21, 2**53 + 1, "2026-03-12", "1.10", "a/b", None]
    due = [{"values": values[at : at + 4]} for at in range(0, len(values), 4)]
    tool = {"name": "note", "description": "Notes values.", "parameters": {"type": "object"}}
    scenarios = [
        {
            "query_id": f"N-{number}",
            "tools": [tool],
            "messages": [
                {"role": "user", "content": "2026-03-12"},
                {"role": "assistant", "content": "", "tool_calls": [{"name": "note", "arguments": arguments}]},
                {"role": "tool", "name": "note", "content": "0.7"},
                {"role": "assistant", "content": "Noted."},
            ],
        }
        for number, arguments in enumerate(due)
    ]
    (paired := tmp_path / "paired").mkdir()
    (paired / "tools_catalog_multiturn.json").write_text("[]")
    (paired / "benchmark_scenarios_multiturn.json").write_text(json.dumps(scenarios))
    flags = ["--layout=paired", "--format=trl", "--dialect=calls", *(["--parquet"] if kind == "parquet" else [])]
    run("export", paired, *flags, "--out", tmp_path / "trl")
    (file,) = (tmp_path / "trl").glob("train.*")
    for source, files in [(str(tmp_path / "trl"), None), (kind, str(file))]:
        rows = load_dataset(source, data_files=files, split="train", cache_dir=tmp_path / "cache")
        ends = [row["messages"][-4:] for row in rows]
        assert {(user["content"], result["content"]) for user, _, result, _ in ends} == {("2026-03-12", "0.7")}
        assert [exact(end[1]["tool_calls"][0]["function"]["arguments"]) for end in ends] == list(map(exact, due))


def test_datasets_loads_the_prompts_as_parquet(travel: Dataset, tmp_path: Path) -> None:
    from datasets import load_dataset

    for dialect in ("code", "calls"):
        flags, file = ["--format=prompts", f"--dialect={dialect}"], tmp_path / f"{dialect}.parquet"
        run("export", travel.path, *flags, "--out", file)
        loaded = load_dataset("parquet", data_files=str(file), split="train", cache_dir=tmp_path / "cache")
        assert list(map(exact, loaded)) == list(map(exact, exported(travel.path, tmp_path / "rows", *flags)))


@pytest.mark.parametrize(
    ("template", "flags", "call_pattern"),
    [
        ("qwen2_5", [], r'<tool_call>\n\{"name": "(\w+)", "arguments": '),
        ("qwen3", ["--reasoning"], r'<tool_call>\n\{"name": "(\w+)", "arguments": '),
        ("llama3_1", ["--single-calls"], r'<\|end_header_id\|>\n\n\{"name": "(\w+)", "parameters": '),
        ("gptoss", ["--single-calls"], r"to=functions\.(\w+)<\|channel\|>commentary json<\|message\|>"),
        ("mistral_medium_3_5", [], r"\[TOOL_CALLS\](\w+)\[ARGS\]"),
    ],
)
def test_a_chat_template_shows_every_call_with_its_arguments_encoded_once(
    dataset: Dataset, tmp_path: Path, template: str, flags: list[str], call_pattern: str
) -> None:
    from datasets import load_dataset
    from transformers.utils.chat_template_utils import render_jinja_template

    source = (installed("trl") / "chat_templates" / f"{template}.jinja").read_text(encoding="utf-8")
    run("export", dataset.path, "--format=trl", "--dialect=calls", *flags, "--out", tmp_path / "trl")
    shown = []
    for row in load_dataset(str(tmp_path / "trl"), split="test", cache_dir=tmp_path / "cache"):
        tools = json.loads(row["tools"])
        ((text,), _) = render_jinja_template([row["messages"]], tools, chat_template=source, bos_token="", eos_token="")
        assert all(tool["function"]["name"] in text for tool in tools)
        for found in re.finditer(call_pattern, text):
            shown.append((found[1], json.JSONDecoder().raw_decode(text, found.end())[0]))
        ids = [call["id"] for message in row["messages"] for call in message.get("tool_calls", [])]
        assert all(re.fullmatch("[A-Za-z0-9]{9}", each) for each in ids) and len(set(ids)) == len(ids)
    assert shown == [(call["name"], call["arguments"]) for turn in dataset.turns() for call in turn.record["calls"]]


@pytest.mark.parametrize("template", ["mistral", "gemma3"])
def test_a_template_that_demands_alternating_roles_takes_code_with_examples(
    travel: Dataset, tmp_path: Path, template: str
) -> None:
    from transformers.utils.chat_template_utils import render_jinja_template

    source = (installed("trl") / "chat_templates" / f"{template}.jinja").read_text(encoding="utf-8")
    for row in exported(travel.path, tmp_path / "rows", "--format=trl", "--split=test", "--shots=2"):
        messages = row["prompt"] + row["completion"]
        ((text,), _) = render_jinja_template([messages], chat_template=source, bos_token="", eos_token="")
        assert all(message["content"].strip() in text for message in messages)


def installed(package: str) -> Path:
    """Finds a package without importing it."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin, f"{package} is not installed; see docs/python.md"
    return Path(spec.origin).parent


def test_bfcl_eval_accepts_the_gold_of_the_bfcl_export_and_not_a_changed_value(
    dataset: Dataset, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(ROOT / "benches")
    checker = importlib.import_module("bfcl").load_checker(installed("bfcl_eval"))
    run("export", dataset.path, "--format=bfcl", "--out", tmp_path)
    gold = {(turn.id, turn.number): turn.record["calls"] for turn in dataset.turns()}

    def verdict(category: str, question: Json, answer: Json, calls: list[Json]) -> Any:
        written = (", ".join(f"{name}={value!r}" for name, value in call["arguments"].items()) for call in calls)
        reply = ", ".join(f"{call['name']}({arguments})" for call, arguments in zip(calls, written, strict=True))
        decoded, python = checker["default_decode_ast_prompting"](f"[{reply}]"), checker["Language"].PYTHON
        return checker["ast_checker"](question["function"], decoded, answer["ground_truth"], python, category, "model")

    for category in ["multiple", "parallel_multiple"]:
        name = f"BFCL_v4_{category}.json"
        for question, answer in zip(lines(tmp_path / name), lines(tmp_path / "possible_answer" / name), strict=True):
            first, *others = gold.pop((question["source"]["id"], question["source"]["turn"]))
            found = verdict(category, question, answer, [first, *others])
            assert found["valid"], found
            changed = {**first, "arguments": {key: "other" for key in first["arguments"] or ["x"]}}
            assert not verdict(category, question, answer, [changed, *others])["valid"]
    for question in lines(tmp_path / "BFCL_v4_irrelevance.json"):
        assert gold.pop((question["source"]["id"], question["source"]["turn"])) == []
    assert all(len({call["step"] for call in calls}) > 1 for calls in gold.values())
