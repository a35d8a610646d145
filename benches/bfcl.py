"""Scores the same replies with turnsmith and with bfcl-eval's checker, and compares verdicts and speed.

The questions are those that the package ships. The replies are its answers, most of them altered at random.
"""

import ast
import importlib
import json
import random
import re
import sys
import time
import types
from collections import defaultdict
from pathlib import Path
from typing import Any

from measure import measure

CATEGORIES = ["simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance"]
CATEGORIES += [f"live_{name}" for name in ["simple", "multiple", "parallel", "parallel_multiple"]]
CATEGORIES += ["live_irrelevance", "live_relevance"]
TRIALS = 20
ODD_VALUES = ["None", "true", "1 + 1", "-1", "[]", "{}", "''", "a.b", "g(1)", "g(a=1)", "x[0]", "{1}", "1e3", "True"]


def load_checker(package: Path) -> dict[str, Any]:
    """Loads the checker and the decoder without the model clients that they import."""
    models = types.ModuleType("models")
    vars(models)["MODEL_CONFIG_MAPPING"] = defaultdict(lambda: types.SimpleNamespace(underscore_to_dot=False))
    sys.modules["bfcl_eval.constants.model_config"] = models
    names = dict(vars(importlib.import_module("bfcl_eval.eval_checker.ast_eval.ast_checker")))
    names.update(vars(importlib.import_module("bfcl_eval.constants.enums")), ast=ast, re=re)
    wanted = ["default_decode_ast_prompting", "ast_parse", "resolve_ast_call", "resolve_ast_by_type"]
    tree = ast.parse((package / "model_handler/utils.py").read_text())
    tree.body = [node for node in tree.body if getattr(node, "name", None) in wanted]
    exec(compile(tree, "utils.py", "exec"), names)
    return names


def pick(answer: Any, draw: random.Random) -> Any:
    if isinstance(answer, list):
        return [pick(item, draw) for item in answer]
    if isinstance(answer, dict):
        fields = {
            key: draw.choice(right) if isinstance(right, list) and right else right for key, right in answer.items()
        }
        return {key: value for key, value in fields.items() if value != ""}
    return answer


def alter(value: Any, draw: random.Random) -> Any:
    if isinstance(value, list) and value:
        return draw.choice([tuple(value), value[::-1], value[1:], [alter(item, draw) for item in value]])
    if isinstance(value, dict) and value:
        key = draw.choice(list(value))
        return draw.choice([{**value, key: alter(value[key], draw)}, {**value, "x": 1}, dict(list(value.items())[1:])])
    if isinstance(value, str):
        return draw.choice([value.upper(), value.replace(" ", "-"), value + ".", value + "s", [value]])
    if isinstance(value, (int, float)):
        return draw.choice([float(value), int(value), str(value), bool(value), value + 1])
    return 0


def write_reply(calls: list[dict[str, Any]], draw: random.Random) -> str:
    written = []
    for call in draw.sample(calls, len(calls)):
        ((name, answer),) = call.items()
        values = {key: pick(draw.choice(right), draw) for key, right in answer.items() if right}
        sources = {key: repr(value) for key, value in values.items() if value != ""}
        if values and draw.random() < 0.6 / len(calls):
            key = draw.choice(list(values))
            sources[key] = draw.choice([repr(alter(values[key], draw))] * 3 + [draw.choice(ODD_VALUES)])
        arguments = [f"{key}={source}" for key, source in sources.items() if draw.random() > 0.02]
        written += [f"{name}({', '.join(arguments)})"] * draw.choice([1] * 40 + [0, 2])
    return draw.choice(["[{}]"] * 16 + ["{}", "```\n[{}]\n```", "Sure: [{}]", "[{}"]).format(", ".join(written))


def their_verdict(checker: dict[str, Any], category: str, tools: Any, answer: Any, reply: str) -> bool:
    try:
        calls = checker["default_decode_ast_prompting"](reply)
        if "relevance" in category:
            return bool(calls) != ("irrelevance" in category)
        verdict = checker["ast_checker"](tools, calls, answer, checker["Language"].PYTHON, category, "model")
        return bool(verdict["valid"])
    except Exception:
        return "irrelevance" in category


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def main(turnsmith: Path, folder: Path) -> None:
    package = Path(*importlib.import_module("bfcl_eval").__path__)
    checker, draw = load_checker(package), random.Random(1)
    replies_file, details = folder / "replies.jsonl", folder / "details.jsonl"
    count, passed, differing, ours, theirs = 0, 0, 0, 0.0, 0.0
    for category in CATEGORIES:
        path = package / f"data/BFCL_v4_{category}.json"
        cases = []
        # BFCL pairs questions and answers by their order.
        answers = read_lines(path.parent / "possible_answer" / path.name)
        for index, question in enumerate(read_lines(path)):
            answer = answers[index]["ground_truth"] if answers else [{"f": {"a": [1]}}]
            cases += [(question, answer, trial + 1, write_reply(answer, draw)) for trial in range(TRIALS)]
        lines = [{"id": case[0]["id"], "turn": 1, "trial": case[2], "reply": case[3]} for case in cases]
        replies_file.write_text("".join(json.dumps(line) + "\n" for line in lines))

        start = time.process_time()
        verdicts = [their_verdict(checker, category, case[0]["function"], case[1], case[3]) for case in cases]
        theirs += time.process_time() - start

        command = [turnsmith, "check", path, "--layout=bfcl", "--replies", replies_file, "--json"]
        ours += measure(*command).cpu
        measure(*command, "--details", details)
        for line, verdict, detail in zip(lines, verdicts, read_lines(details), strict=True):
            if detail["pass"] != verdict:
                differing += 1
                print(f"bfcl-eval says {verdict}: {line} {detail['explanation']}")
        count, passed = count + len(cases), passed + sum(verdicts)
    print(f"{count:,} replies, of which {passed:,} pass; {differing} verdicts differ")
    print(f"bfcl-eval, decoding and checking only: {count / theirs:,.0f} per CPU second")
    print(f"turnsmith, the whole command: {count / ours:,.0f} per CPU second ({theirs / ours:.1f} times)")
