"""The installed `turnsmith` command, the files that it writes, and the examples."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).parents[2]
PROGRAM = Path(sysconfig.get_path("scripts"), "turnsmith")
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def run(*arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    ran = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert ran.returncode == status, ran.stderr
    return ran


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_lines(path: Path, rows: list[Json]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def exported(dataset: Path, out: Path, *flags: object) -> list[Json]:
    run("export", dataset, *flags, "--out", out)
    return lines(out)


def example(name: str, *arguments: object) -> str:
    """Runs a script in examples/, and returns what it printed."""
    command = [sys.executable, str(ROOT / "examples" / name), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
