"""Live episodes, in process."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command import exported

import turnsmith


def play(dialogue: turnsmith.Dialogue, episode: turnsmith.Episode) -> turnsmith.Episode:
    """As the gold does, from outside."""
    for turn in dialogue.record["turns"]:
        assert episode.user == turn["user"]
        for call in turn["calls"]:
            episode.call(call["name"], call["arguments"])
        episode.say(turn["assistant"])
    return episode


def test_the_same_messages_give_the_episode_that_the_command_exports(
    finance: turnsmith.Dataset, tmp_path: Path
) -> None:
    gold = exported(finance.path, tmp_path / "episodes.jsonl", "--format", "episodes")
    with ThreadPoolExecutor(4) as threads:
        episodes = [dialogue.episode() for dialogue in finance.dialogues()]
        played = list(threads.map(play, finance.dialogues(), episodes))
    assert [episode.line() for episode in played] == gold
    assert all(episode.done and episode.verdict and episode.verdict.progress == 1 for episode in played)


def test_a_fork_goes_its_own_way(finance: turnsmith.Dataset) -> None:
    dialogue = next(finance.dialogues())
    start = dialogue.episode()
    idle = start.fork()
    while idle.say("Done!") is not None:
        pass
    assert not idle.verdict and idle.verdict.progress == 0 and idle.verdict.reason
    assert [message["role"] for message in start.messages] == ["system", "user"]
    assert start.messages[0]["content"] == start.system and start.tools
    assert play(dialogue, start.fork()).verdict and start.play_gold()


def test_a_bad_call_is_told_to_the_agent_and_an_ended_episode_takes_nothing(travel: turnsmith.Dataset) -> None:
    episode = next(travel.dialogues()).episode()
    name = episode.tools[0]["function"]["name"]
    assert "error" in episode.call(name, "{not json") and "error" in episode.call("no_such_tool", {})
    while episode.say("") is not None:
        pass
    with pytest.raises(turnsmith.Error, match="ended"):
        episode.say("Hello?")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_episodes_of_its_own(travel: turnsmith.Dataset) -> None:
    dialogue = next(travel.dialogues())
    parents = dialogue.episode()

    def child() -> None:
        assert dialogue.episode().play_gold()
        with pytest.raises(turnsmith.Error, match="another process"):
            parents.say("Hello")

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0
