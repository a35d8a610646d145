"""Builds turnsmith and measures it beside other tools. docs/performance.md has the figures.

pip install chatette "setuptools<80" reasoning-gym && pip install --no-deps bfcl-eval
python benches/run.py [--t1 FOLDER] [--tau2 FILE] [PART]...
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bfcl
import catalog
import checking
import generation
import scaling
from measure import measure

MANIFEST = Path(__file__).parent.parent / "Cargo.toml"


def build() -> dict[str, Path]:
    targets = ["--bin=turnsmith", "--bench=serde_limit"]
    built = measure("cargo", "build", "--release", "--manifest-path", MANIFEST, "--message-format=json", *targets)
    messages = map(json.loads, built.output.splitlines())
    return {each["target"]["name"]: Path(each["executable"]) for each in messages if each.get("executable")}


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        "generation": lambda folder: generation.main(turnsmith, programs["serde_limit"], folder),
        "t1": lambda folder: checking.on_t1(turnsmith, options.t1, folder) if options.t1 else print("Needs --t1"),
        "bfcl": lambda folder: bfcl.main(turnsmith, folder),
        "checking": lambda folder: checking.on_generated(turnsmith, folder),
        "episodes": lambda folder: checking.episodes(turnsmith, folder),
        "repeat": lambda folder: generation.repeat(turnsmith, folder),
        "tenfold": lambda folder: scaling.tenfold(turnsmith, folder),
        "table": lambda folder: scaling.table(turnsmith, folder),
        "database": lambda folder: (
            scaling.database(turnsmith, options.tau2, folder) if options.tau2 else print("Needs --tau2")
        ),
        "catalog": lambda folder: catalog.main(turnsmith, folder),
        "memory": lambda folder: scaling.memory(turnsmith, options.dialogues, options.turns, folder),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--t1", type=Path, help="a folder in T1's layout, with a model's replies")
    parser.add_argument("--tau2", type=Path, help="the db.json of tau2-bench's retail domain")
    parser.add_argument("--dialogues", type=int, default=1_000_000, help="how many the part `memory` generates")
    parser.add_argument("--turns", metavar="MIN..MAX", help="how long those are (default: the recipe's)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    programs = build()
    turnsmith = programs["turnsmith"]
    for name in options.parts or parts:
        print(f"\n# {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            # A command's peak memory starts at that of its parent, so no part may leave this process large.
            part = multiprocessing.get_context("fork").Process(target=parts[name], args=[Path(folder)])
            part.start()
            part.join()
        if part.exitcode:
            sys.exit(f"The part {name} failed")


if __name__ == "__main__":
    main()
