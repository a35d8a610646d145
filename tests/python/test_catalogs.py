"""Every gold call from an imported catalog is valid against the catalog's own schema, by an independent validator.

The schemas are read here from the catalogs themselves, and not from the copy in the pack.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import yaml

REFERENCE = os.environ.get("TURNSMITH_REFERENCE")
COMMAND = shlex.split(os.environ.get("TURNSMITH_COMMAND", "")) or [sys.executable, "-m", "turnsmith"]
DIALOGUES = os.environ.get("TURNSMITH_DIALOGUES", "60")
CATALOGS = [
    "anthropic_mail.json",
    "bfcl_file_system.json",
    "bfcl_ticket_api.json",
    "bfcl_trading_bot.json",
    "mcp_compiler_explorer.json",
    "openai_mail.json",
    "openai_slack.json",
    "openapi_petstore.yaml",
]

Schema = dict[str, Any]


def of_operation(document: Schema, operation: Schema) -> Schema:
    """An operation's parameters, beside its body's properties. A body that is a list is the argument `body`."""
    parameters = operation.get("parameters", [])
    properties = {parameter["name"]: parameter["schema"] for parameter in parameters}
    required = [parameter["name"] for parameter in parameters if parameter.get("required")]
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
    if body and "$ref" in body:
        body = document["components"]["schemas"][body["$ref"].rsplit("/", 1)[1]]
    if body and "properties" in body and not properties.keys() & body["properties"].keys():
        properties |= body["properties"]
        required += body.get("required", [])
    elif body:
        properties["body"] = body
    return {"type": "object", "properties": properties, "required": required, "components": document["components"]}


def schemas(path: Path) -> dict[str, Schema]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".yaml":
        document = yaml.safe_load(text)
        operations = [operation for item in document["paths"].values() for operation in item.values()]
        return {operation["operationId"]: of_operation(document, operation) for operation in operations}
    if path.name.startswith("bfcl"):
        # BFCL names two types as Python does.
        text = text.replace('"type": "dict"', '"type": "object"').replace('"type": "float"', '"type": "number"')
        tools = [json.loads(line) for line in text.splitlines()]
    else:
        document = json.loads(text)
        tools = document if isinstance(document, list) else document.get("result", document)["tools"]
    tools = [tool.get("function", tool) for tool in tools]
    keys = ["parameters", "input_schema", "inputSchema"]
    return {tool["name"]: next((tool[key] for key in keys if key in tool), {}) for tool in tools}


@pytest.mark.skipif(not REFERENCE, reason="needs TURNSMITH_REFERENCE")
@pytest.mark.parametrize("catalog", CATALOGS)
def test_every_gold_call_meets_the_original_schema(catalog: str, tmp_path: Path) -> None:
    path = Path(REFERENCE or "").resolve() / "catalogs" / catalog
    for arguments in (
        ["import", str(path), "--out", "pack"],
        ["generate", "--domain", "pack", "--test", DIALOGUES, "--out", "data"],
        ["export", "data", "--format", "gold", "--dialect", "calls", "--out", "gold.jsonl"],
    ):
        subprocess.run([*COMMAND, *arguments], cwd=tmp_path, check=True)
    originals, called = schemas(path), set()
    for line in (tmp_path / "gold.jsonl").read_text(encoding="utf-8").splitlines():
        for message in json.loads(line)["reply"]:
            for call in message.get("tool_calls", []):
                name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
                schema = originals[name]
                jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker()).validate(given)
                assert given.keys() <= schema.get("properties", {}).keys(), name
                called.add(name)
    assert len(called) >= 0.5 * len(originals)
