"""`turnsmith.ray`, on a cluster of two worker nodes on this machine."""

import json
import os
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from command import example, lines, run

import turnsmith
from turnsmith import Dataset, Episode

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    # Without this file Ray asks the clouds' metadata addresses where it runs, even with usage reports off.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        # Keeps the nodes on loopback, on Linux too.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray
        from ray.cluster_utils import Cluster

        nodes = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
        try:
            for _ in range(2):
                nodes.add_node(num_cpus=1)
            ray.init(address=nodes.address)
            patch.setenv("RAY_ADDRESS", nodes.address)
            patch.setattr("turnsmith.ray._DIALOGUES_PER_TASK", 4)
            yield
        finally:
            ray.shutdown()
            nodes.shutdown()


def joined(rows: list[dict[str, Any]]) -> bytes:
    return "".join(row["json"] + "\n" for row in rows).encode()


@pytest.mark.parametrize("kills", [False, True])
def test_two_workers_give_the_bytes_of_a_single_run(tmp_path: Path, kills: bool) -> None:
    import ray.data

    from turnsmith.ray import dialogues

    killed = tmp_path / "killed"

    def note_node(row: dict[str, Any]) -> dict[str, Any]:
        if kills and row["index"] == 22 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {**row, "node": ray.get_runtime_context().get_node_id()}

    source = dialogues(count=50, locale="ko", seed=5).map(note_node).materialize()
    assert "MapBatches(make)->Map(note_node)" in source.stats(), "the worker that dies must be one that generates"
    assert not ray.data.DataContext.get_current().execution_options.preserve_order
    rows = source.take_all()
    single = turnsmith.generate(out=tmp_path / "data", train=50, locale="ko", seed=5)
    assert joined(rows) == (single.path / "train.jsonl").read_bytes()
    assert [row["index"] for row in rows] == list(range(50))
    assert len({row["node"] for row in rows}) == 2 and killed.exists() == kills


def test_training_rows_are_the_lines_of_the_trl_export(finance: Dataset, tmp_path: Path) -> None:
    from turnsmith.ray import training_rows

    for dialect in ("code", "calls"):
        rows = training_rows(split="test", count=12, dialect=dialect, prompt={"compact": True}, domain="finance")
        flags = ["--format=trl", "--split=test", f"--dialect={dialect}", "--compact"]
        run("export", finance.path, *flags, "--out", tmp_path / "rows")
        assert joined(rows.take_all()) == (tmp_path / "rows").read_bytes()


def test_a_worker_that_finds_another_recipe_at_the_path_refuses(tmp_path: Path) -> None:
    from turnsmith.ray import dialogues

    (recipe := tmp_path / "recipe.toml").write_text("train = 2\nseed = 1\n")
    source = dialogues(recipe)
    recipe.write_text("train = 2\nseed = 2\n")
    with pytest.raises(Exception, match="a worker has another recipe"):
        source.take_all()
    with pytest.raises(turnsmith.Error, match="test split is empty"):
        dialogues(recipe, split="test")


@pytest.mark.parametrize("dialect", ["code", "calls"])
def test_the_scorer_gives_the_verdicts_of_check(travel: Dataset, tmp_path: Path, dialect: Any) -> None:
    import ray.data

    from turnsmith.ray import Scorer

    turns = list(travel.turns())
    given: list[Any] = [turns[at - at % 2].gold(dialect) for at in range(len(turns))]
    given[1] = None
    if dialect == "code":
        given[3] = "<CODE>for _ in range(2): print(1 / 0)</CODE>"
    replies = [{"id": turn.id, "turn": turn.number, "reply": reply} for turn, reply in zip(turns, given, strict=True)]
    turnsmith.check(travel, replies, details=tmp_path / "details")
    due = {(d["id"], d["turn"]): (d["pass"], d["reason"] or "") for d in lines(tmp_path / "details")}
    rows = [{**row, "reply": json.dumps(row["reply"])} for row in replies] if dialect == "calls" else replies
    source = ray.data.from_items(rows, override_num_blocks=3)
    scored = source.map_batches(Scorer, fn_constructor_args=[travel, dialect]).take_all()
    assert {(row["id"], row["turn"]): (row["pass"], row["reason"]) for row in scored} == due
    assert {row["pass"] for row in scored} == {True, False}


def test_the_player_gives_the_episodes_of_a_single_process(finance: Dataset, tmp_path: Path) -> None:
    import ray.data

    from turnsmith.ray import Player

    def agent(episode: Episode) -> None:
        if len(episode.user) % 2:
            episode.play_gold()
        while not episode.done:
            episode.say("Done!")

    due = {}
    for dialogue in finance.dialogues():
        agent(episode := dialogue.episode())
        due.update({(dialogue.id, trial): episode.line(trial) for trial in (1, 2)})
    source = ray.data.from_items([{"id": name, "trial": trial} for name, trial in due], override_num_blocks=4)
    pool = ray.data.ActorPoolStrategy(size=2)
    rows = source.map_batches(Player, fn_constructor_args=[finance, agent], compute=pool).take_all()
    assert {(row["id"], row["trial"]): json.loads(row["json"]) for row in rows} == due
    (tmp_path / "episodes").write_bytes(joined(rows))
    run("check", finance.path, "--episodes", tmp_path / "episodes", "--details", tmp_path / "details")
    checked = [(d["id"], d["pass"], d["reason"] or "", d["progress"]) for d in lines(tmp_path / "details")]
    assert sorted((row["id"], row["pass"], row["reason"], row["progress"]) for row in rows) == sorted(checked)
    assert {row["pass"] for row in rows} == {True, False}


def test_the_example_writes_rows_and_scores_its_baseline(tmp_path: Path) -> None:
    printed = example("ray_cluster.py", "--train=5", "--test=9", "--work", tmp_path)
    rows = sum(len(dialogue.turns) for dialogue in turnsmith.stream(count=5, seed=7))
    turns = list(Dataset(tmp_path / "data").turns())
    idle = sum("No planning needed" in turn.record["plan"] for turn in turns)
    assert f"Wrote {rows} training rows" in printed and f"{idle} of {len(turns)} turns pass" in printed
