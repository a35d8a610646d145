import json
import os
from typing import Any

import pytest
from command import ROOT, SMALL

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


@pytest.fixture(scope="session")
def visits(tmp_path_factory: pytest.TempPathFactory) -> turnsmith.Dataset:
    """Two short dialogues with few tools. In one at least, the user comes back on a later visit."""
    out = tmp_path_factory.mktemp("visits")
    for seed in range(100):
        options: dict[str, Any] = {"domain": ROOT / "tests/packs/library", "turns": (4, 5), "seed": seed}
        dialogues = turnsmith.stream("memory", split="test", count=2, **options)
        if any(each.record["turns"][-1]["visit"] > 1 for each in dialogues):
            return turnsmith.generate("memory", out=out, train=0, validation=0, test=2, **options)
    raise AssertionError("no dialogue has a later visit")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory: pytest.TempPathFactory) -> str:
    """A random model of one layer, with a real template that knows tools, and a small vocabulary."""
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, set_seed
    from trl.chat_template_utils import qwen2_5_chat_template

    turns = [turn for dialogue in turnsmith.stream(count=9) for turn in dialogue.turns]
    texts = [json.dumps(turns[0].tools), *(f"{turn.prompt()[-1]['content']} {turn.gold()}" for turn in turns)]
    tokenizer = AutoTokenizer.from_pretrained(SMALL).train_new_from_iterator(texts, 2000)
    tokenizer.chat_template = qwen2_5_chat_template
    set_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes["max_position_embeddings"] = 32768
    ends = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    folder = str(tmp_path_factory.mktemp("tiny"))
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes, **ends)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
