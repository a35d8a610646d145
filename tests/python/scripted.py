"""Scripted models, for the frameworks that play live episodes."""

from collections.abc import Callable

from command import Json

from turnsmith import Dataset, Dialogue

Model = Callable[[list[Json], list[Json]], Json]


def gold_visits(dialogue: Dialogue) -> list[list[Json]]:
    episode = dialogue.episode()
    episode.play_gold()
    visits: list[list[Json]] = []
    for message in episode.line()["messages"]:
        if message["role"] == "system":
            visits.append([])
        visits[-1].append(message)
    return visits


def said(messages: list[Json]) -> list[tuple[str, str]]:
    return [(message["role"], message.get("content") or "") for message in messages]


def done(messages: list[Json], tools: list[Json]) -> Json:
    return {"role": "assistant", "content": "Done!"}


def stuck(messages: list[Json], tools: list[Json]) -> Json:
    function = {"name": tools[0]["function"]["name"], "arguments": "{broken"}
    call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def gold(dataset: Dataset) -> Model:
    """Knows a request only if it has the dialogue's tools, and the current visit's history and no more."""
    known = [(each.episode().tools, visit) for each in dataset.dialogues() for visit in gold_visits(each)]

    def model(messages: list[Json], tools: list[Json]) -> Json:
        for offered, visit in known:
            if tools == offered and said(messages) == said(visit[: len(messages)]):
                return visit[len(messages)]
        raise AssertionError(f"the gold never sees {said(messages)[-2:]}")

    return model


def calls_by_turn(line: Json) -> set[int]:
    """How many tool messages follow each of the user's."""
    roles = "".join(message["role"][0] for message in line["messages"])
    return {turn.count("t") for turn in roles.split("u")[1:]}
