"""How time and memory grow with the dialogues, and with a user's table or database."""

import csv
import io
import json
import re
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import permutations
from pathlib import Path

from measure import ROUNDS, Cost, measure

FEW = 1_000
FIRST_DAY = date(2026, 3, 1)
TABLE_BYTES = 1_000_000_000
DATABASE_BYTES = 300_000_000
AIRPORTS = Path(__file__).parent.parent / "domain-data/travel/airports.csv"


class Constant(BaseHTTPRequestHandler):
    """A chat server that always says the same."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = b'{"choices": [{"message": {"role": "assistant", "content": "Okay."}, "finish_reason": "stop"}]}'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def tenfold(turnsmith: Path, folder: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Constant)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"

    def costs(count: int) -> dict[str, Cost]:
        data, gold, rows = folder / f"{count}", folder / "gold.jsonl", folder / f"{count}.jsonl"
        generated = measure(turnsmith, "generate", "--test", count, "--out", data, "--force")
        measure(turnsmith, "export", data, "--format=gold", "--out", gold)
        plans, chats, replies = (folder / f"{name}-{count}.jsonl" for name in ("plans", "chats", "replies"))
        with (data / "test.jsonl").open(encoding="utf-8") as lines, plans.open("w", encoding="utf-8") as out:
            for dialogue in map(json.loads, lines):
                first = dialogue["turns"][0]
                print(json.dumps({"id": dialogue["id"], "now": first["now"], "plan": first["plan"]}), file=out)
        measure(turnsmith, "export", data, "--format=openai", "--dialect=calls", "--split=test", "--out", chats)
        replies.unlink(missing_ok=True)
        commands: dict[str, list[object]] = {
            "show": ["show", data, "--limit", count],
            "check": ["check", data, "--replies", gold],
            "compare": ["compare", data, gold, gold],
            "exec": ["exec", plans],
            "audit": ["audit", data],
            "export": ["export", data, "--format=trl", "--split=test", "--compact", "--out", rows],
            "export of episodes": ["export", data, "--format=episodes", "--out", folder / "episodes.jsonl"],
            "review": ["review", chats, "--layout=chat"],
            "convert": ["convert", chats, folder / "converted.jsonl", "--layout=chat", "--force"],
            "run": ["run", data, "--compact", "--base-url", url, "--model=constant", "--out", replies],
        }
        # A command that has findings has done its work all the same.
        others = {name: measure(turnsmith, *words, statuses=(0, 1)) for name, words in commands.items()}
        return {"generate": generated, **others}

    few, many = zip(*((costs(FEW), costs(10 * FEW)) for _ in range(ROUNDS)), strict=True)
    for name in few[0]:
        small, large = (sorted((run[name] for run in runs), key=lambda c: c.cpu)[ROUNDS // 2] for runs in (few, many))
        times = f"{small.cpu:.1f} and {large.cpu:.1f} CPU seconds ({large.cpu / small.cpu:.1f} times)"
        print(f"{name}, {FEW:,} and {10 * FEW:,} dialogues: {times}")


def memory(turnsmith: Path, dialogues: int, turns: str | None, folder: Path) -> None:
    length = ["--turns", turns] if turns else []
    cost = measure(turnsmith, "generate", "--train", dialogues, *length, "--compress", "--out", folder / "data")
    size = sum(path.stat().st_size for path in (folder / "data").glob("train.*"))
    print(f"{dialogues:,} dialogues: {cost.cpu:.0f} CPU seconds, {cost.megabytes:.0f} MB, {size / 1e9:.1f} GB on disk")


def write_searches(path: Path, routes: list[tuple[str, str]]) -> None:
    search = "search_flights(start_airport_city={!r}, end_airport_city={!r}, departure_date=['{}'])"
    plan = f"save_to_cache(key='f', value={search})"
    plans = ({"id": 0, "plan": plan.format(*route, FIRST_DAY)} for route in routes)
    path.write_text("".join(json.dumps(plan) + "\n" for plan in plans), encoding="utf-8")


def table(turnsmith: Path, folder: Path) -> None:
    """The table repeats one day of the built-in flights between 40 cities, day after day."""
    with AIRPORTS.open(newline="", encoding="utf-8") as file:
        cities = list(dict.fromkeys(row["city"] for row in csv.DictReader(file)))[:40]
    routes, plans, flights = list(permutations(cities, 2)), folder / "plans.jsonl", folder / "flights.csv"
    write_searches(plans, routes)
    rows = [
        row for line in measure(turnsmith, "exec", plans).output.splitlines() for row in json.loads(line)["cache"]["f"]
    ]
    text = io.StringIO()
    csv.writer(text).writerows(row.values() for row in rows)
    # The odd pieces are dates.
    pieces, days = re.split(r"(\d{4}-\d\d-\d\d)", text.getvalue()), 0
    with flights.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow(rows[0])
        while file.tell() < TABLE_BYTES:
            moved = {day: str(date.fromisoformat(day) + timedelta(days)) for day in set(pieces[1::2])}
            file.write("".join(moved.get(piece, piece) for piece in pieces))
            days += 1
    for searches in (routes[:1], routes * 5):
        write_searches(plans, searches)
        cost = measure(turnsmith, "exec", plans, "--data", f"flight={flights}")
        found = sum(len(json.loads(line)["cache"]["f"]) for line in cost.output.splitlines())
        what = f"{len(rows) * days:,} flights, {len(searches):,} searches that find {found:,}"
        print(f"{what}: {cost.cpu:.1f} CPU seconds, {cost.megabytes:.0f} MB")


def database(turnsmith: Path, source: Path, folder: Path) -> None:
    """The database repeats tau2-bench's users and orders under new ids, with no white space."""
    tables, path, calls = json.loads(source.read_bytes()), folder / "db.json", folder / "calls.jsonl"
    texts = {name: json.dumps(records, separators=(",", ":"))[1:-1] for name, records in tables.items()}
    copies = DATABASE_BYTES // (len(texts["users"]) + len(texts["orders"])) + 1
    ids = re.compile(r'"(#W\d+|[a-z]+_[a-z]+_\d{4}|(?:gift_card|credit_card|paypal)_\d+)"')
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"products":{{{texts["products"]}}}')
        for name in ("users", "orders"):
            file.write(f',"{name}":{{')
            file.writelines("," * bool(copy) + ids.sub(rf'"\g<1>{copy}"', texts[name]) for copy in range(copies))
            file.write("}")
        file.write("}")
    call = {"name": "get_order_details", "arguments": {"order_id": f"{next(iter(tables['orders']))}{copies - 1}"}}
    calls.write_text(json.dumps({"id": 0, "calls": [call]}), encoding="utf-8")
    cost = measure(turnsmith, "exec", calls, "--domain=retail", "--data", path)
    assert "value" in json.loads(cost.output)["results"][0]
    what = f"{path.stat().st_size / 1e6:.0f} MB with {len(tables['orders']) * copies:,} orders"
    print(f"{what}: {cost.cpu:.1f} CPU seconds, {cost.megabytes:.0f} MB")
