"""Multi-turn tool-use dialogues with known right answers, and scores for models on them."""

from . import _launch, _native
from ._command import check, generate
from ._dataset import Dataset, stream
from ._dialogue import Dialogue, Turn, Verdict
from ._episode import Episode, EpisodeVerdict
from ._native import Error
from ._reward import Reward

__all__ = [
    "Dataset",
    "Dialogue",
    "Episode",
    "EpisodeVerdict",
    "Error",
    "Reward",
    "Turn",
    "Verdict",
    "check",
    "generate",
    "stream",
]
__version__ = _native.VERSION

_native.set_launcher(_launch.command(_native.__file__))
