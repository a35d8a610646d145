"""Multi-turn tool-use dialogues with known right answers, and scores for models on them."""

import sys
from pathlib import Path

from . import _native
from ._command import check, generate
from ._dataset import Dataset, stream
from ._dialogue import Dialogue, Turn, Verdict
from ._native import Error
from ._reward import Reward

__all__ = ["Dataset", "Dialogue", "Error", "Reward", "Turn", "Verdict", "check", "generate", "stream"]
__version__ = _native.VERSION

_native.set_worker(sys.executable, ["-I", "-S", str(Path(__file__).with_name("_worker.py")), _native.__file__])
