"""Measures the time and memory of `import` and `generate` on synthetic catalogs of 200 and 2,000 tools.

    python benches/catalog.py target/release/turnsmith [DIALOGUES]

Times are CPU seconds of the whole command, on one thread.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SIZES = [200, 2000]
DIALOGUES = 1000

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


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds, and megabytes at most."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(process.returncode)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def main(turnsmith: str, dialogues: str = str(DIALOGUES)) -> None:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as temporary:
            tools, pack, data = (Path(temporary) / name for name in ["tools.json", "pack", "data"])
            tools.write_text(json.dumps(catalog(size)), encoding="utf-8")
            commands: list[list[str | Path]] = [
                ["import", tools, "--out", pack],
                ["generate", "--domain", pack, "--test", dialogues, "--threads", "1", "--out", data],
            ]
            for command in commands:
                seconds, megabytes = measure(turnsmith, *command)
                print(f"{size:>5,} tools, {command[0]:<8} {seconds:6.2f} s {megabytes:5.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
