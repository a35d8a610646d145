"""The package as it is installed: its command, and its place among other threads."""

import importlib.metadata
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from command import PROGRAM, run

import turnsmith
from turnsmith import Dataset, Turn


def test_the_command_the_module_and_the_package_have_one_version() -> None:
    as_module = subprocess.run([sys.executable, "-m", "turnsmith", "--version"], capture_output=True, text=True)
    assert run("--version").stdout == as_module.stdout == f"turnsmith {turnsmith.__version__}\n"
    assert importlib.metadata.version("turnsmith") == turnsmith.__version__


def test_the_command_exits_with_1_for_faults_and_with_2_for_bad_input(travel: Dataset, tmp_path: Path) -> None:
    (silence := tmp_path / "silence").touch()
    assert "outcome" in run("check", travel.path, "--replies", silence, "--min-score=0.5", status=1).stdout.lower()
    assert run("show", tmp_path, status=2).stderr.startswith("error: ")
    assert "Usage: turnsmith" in run("--colour", status=2).stderr


def test_ctrl_c_ends_the_command_in_the_midst_of_its_work(tmp_path: Path) -> None:
    arguments = ["generate", "--train=100000000", "--threads=1", f"--out={tmp_path / 'data'}"]
    process = subprocess.Popen([PROGRAM, *arguments], stderr=subprocess.PIPE)
    try:
        while not (tmp_path / "data").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b"" and process.returncode == -signal.SIGINT
    finally:
        process.kill()


def lets_another_thread_run(work: Callable[[], object]) -> bool:
    """With so long a switch interval, the other thread runs only while this one has given up the GIL."""
    ticks, done, interval = [0], threading.Event(), sys.getswitchinterval()

    def tick() -> None:
        while not done.wait(0.001):
            ticks[0] += 1

    sys.setswitchinterval(1000)
    other = threading.Thread(target=tick)
    try:
        other.start()
        before = ticks[0]
        for _ in range(200):
            work()
            if ticks[0] > before:
                return True
        return False
    finally:
        done.set()
        other.join()
        sys.setswitchinterval(interval)


def test_native_work_releases_the_gil(travel: Dataset, search: Turn) -> None:
    assert not lets_another_thread_run(lambda: sum(range(10_000)))
    gold, endless = search.gold(), turnsmith.stream(mixes=["hotel"], turns=(1, 2))
    assert lets_another_thread_run(lambda: next(endless))
    assert lets_another_thread_run(lambda: Dataset(travel.path))
    assert lets_another_thread_run(search.prompt)
    assert lets_another_thread_run(lambda: search.judge(gold))
    assert lets_another_thread_run(lambda: search.call("search_hotels", {"city": "Boston"}))
