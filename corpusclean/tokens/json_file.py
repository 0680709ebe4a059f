"""JSON files that come with a model."""

import json
from pathlib import Path
from typing import Any

from corpusclean.tokens.vocab.vocabulary import ModelFile


def json_object(file: ModelFile) -> dict[str, Any]:
    try:
        content = json.loads(file.unmarked_text())
    except json.JSONDecodeError as error:
        raise file.error(f"this is not JSON: {error.msg}", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise file.error("the JSON has too long a number, or is nested too deeply") from error
    if not isinstance(content, dict):
        raise file.error("expected a JSON object", 1)
    return content


def optional_json_object(path: Path) -> dict[str, Any]:
    return json_object(ModelFile.read(path)) if path.is_file() else {}


def line_of_key(file: ModelFile, key: str) -> int | None:
    for escaped in (False, True):
        written = json.dumps(key, ensure_ascii=escaped).encode(errors="surrogatepass")
        if (position := file.data.find(written)) >= 0:
            return file.data.count(b"\n", 0, position) + 1
    return None
