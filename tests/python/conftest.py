import os

import pytest

import turnsmith

# The libraries of the slow tests are to fetch models, and report to nobody.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0", RAY_USAGE_STATS_ENABLED="0")


@pytest.fixture(scope="session")
def travel(tmp_path_factory: pytest.TempPathFactory) -> turnsmith.Dataset:
    return turnsmith.generate(out=tmp_path_factory.mktemp("travel"), train=9, test=9, turns=(2, 5), seed=7)


@pytest.fixture(scope="session")
def finance(tmp_path_factory: pytest.TempPathFactory) -> turnsmith.Dataset:
    """It has writes, refusals, a context, and tools that are not on offer."""
    return turnsmith.generate(out=tmp_path_factory.mktemp("finance"), domain="finance", train=4, test=12)


@pytest.fixture
def search(travel: turnsmith.Dataset) -> turnsmith.Turn:
    """A dialogue's first turn, whose gold is one search."""
    return next(t for t in travel.turns() if t.number == 1 and len(t.record["calls"]) == 1 and not t.record["asks"])
