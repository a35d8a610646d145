"""The time and memory of `import` and `generate` on synthetic catalogs of 200 and 2,000 tools, and with logs."""

import itertools
import json
from pathlib import Path
from typing import Any

from measure import measure

SIZES = [200, 2000]
DIALOGUES = 1000
CALLS = [10_000, 100_000]

Schema = dict[str, Any]


def record(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def tools_for(noun: str, parent: str) -> list[Schema]:
    """Five tools for one kind of record, which names a record of another kind."""
    own, text = f"{noun}_id", {"type": "string"}
    status = {"type": "string", "enum": ["open", "held", "closed"]}
    key, fields = {own: text}, {"title": text, "priority": {"type": "integer", "minimum": 1, "maximum": 5}}
    links = {f"{parent}_id": text}
    row = record(key | fields | links | {"status": status})
    search = record({"status": status, "query": text, "limit": {"type": "integer"}})
    tools = [
        (f"list_{noun}s", f"List {noun}s.", search, record({"items": {"type": "array", "items": row}})),
        (f"get_{noun}", f"Get a {noun}.", record(key, own), row),
        (f"create_{noun}", f"Create a {noun}.", record(fields | links, "title"), row),
        (f"update_{noun}", f"Update a {noun}.", record(key | fields, own), row),
        (f"delete_{noun}", f"Delete a {noun}.", record(key, own), record({"success": {"type": "boolean"}})),
    ]
    return [dict(zip(["name", "description", "inputSchema", "outputSchema"], tool, strict=True)) for tool in tools]


def catalog(size: int) -> Schema:
    words = ("".join(parts) for parts in itertools.product("bdfgklmnpt", ["al", "or", "ev", "un"], "aeiou", "kmnt"))
    nouns = list(itertools.islice(words, size // 5))
    return {"tools": [tool for at, noun in enumerate(nouns) for tool in tools_for(noun, nouns[at // 2])]}


def write_log(path: Path, size: int, calls: int) -> None:
    """Pairs of calls: a listing, and then a lookup of one of its rows."""
    nouns = [tool["name"].removeprefix("get_") for tool in catalog(size)["tools"][1::5]]
    with path.open("w", encoding="utf-8") as log:
        for number, noun in zip(range(calls // 2), itertools.cycle(nouns)):
            rows = [
                {f"{noun}_id": f"R-{number:07}{at}", "title": f"Case {number}", "status": "open"} for at in range(3)
            ]
            listing = {"name": f"list_{noun}s", "arguments": {"status": "open"}, "result": {"items": rows}}
            lookup = {"name": f"get_{noun}", "arguments": {f"{noun}_id": rows[0][f"{noun}_id"]}, "result": rows[0]}
            log.write(f"{json.dumps(listing)}\n{json.dumps(lookup)}\n")


def main(turnsmith: Path, folder: Path) -> None:
    for size in SIZES:
        tools, pack, data = (folder / f"{name}{size}" for name in ["tools", "pack", "data"])
        tools.write_text(json.dumps(catalog(size)), encoding="utf-8")
        for command, *arguments in (
            ["import", tools, "--out", pack],
            ["generate", "--domain", pack, "--test", DIALOGUES, "--threads=1", "--out", data],
        ):
            cost = measure(turnsmith, command, *arguments)
            print(f"{size:,} tools, {command}: {cost.cpu:.2f} CPU seconds, {cost.megabytes:.0f} MB")
    for calls in CALLS:
        log = folder / f"calls{calls}.jsonl"
        write_log(log, size, calls)
        cost = measure(turnsmith, "import", tools, "--calls", log, "--out", folder / f"logged{calls}")
        print(f"{size:,} tools and {calls:,} calls, import: {cost.cpu:.2f} CPU seconds, {cost.megabytes:.0f} MB")
