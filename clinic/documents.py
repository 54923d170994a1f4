"""Reading the YAML that people type into typed models, with errors that say what to change."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from clinic.errors import ClinicError, did_you_mean

T = TypeVar("T")
MAX_BYTES = 50 << 20
MAX_DEPTH = 50
MAX_VALUES = 5_000_000  # with aliases expanded


def read_yaml(path: Path) -> Any:
    """Every scalar but null stays text, so that the model decides: `NO`, `007` and `1.10` are not YAML's to guess."""
    import yaml

    if path.stat().st_size > MAX_BYTES:
        raise ClinicError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for YAML.")
    content, loader = path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(content, loader):  # before composing, which recurses in C
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ClinicError(f"{path}: nested more than {MAX_DEPTH} levels deep.")
        root = yaml.compose(content, loader)
    except yaml.YAMLError as error:
        raise ClinicError(f"{path}: not valid YAML in UTF-8: {' '.join(str(error).split())}") from error
    if root is None:
        raise ClinicError(f"{path}: the file is empty.")
    budget = iter(range(MAX_VALUES))

    def plain(node: yaml.Node, depth: int) -> Any:
        if next(budget, None) is None or depth > MAX_DEPTH:
            raise ClinicError(f"{path}: its aliases expand past {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in own:
                raise ClinicError(f"{path}, line {key.start_mark.line + 1}: this key is repeated or is not plain text.")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= plain(value, depth + 1)
            else:
                own[key.value] = plain(value, depth + 1)
        return merged | own

    return plain(root, 0)


def convert(raw: Any, model: type[T], path: Path, hook: Callable[[type, Any], Any] | None = None) -> T:
    try:
        return msgspec.convert(raw, model, strict=False, dec_hook=hook)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`").replace("Object contains unknown field", "Unknown key")
        wrong = re.search(r"Unknown key `(.*?)`|Invalid enum value '(.*?)'", message)
        hint = did_you_mean(wrong[1] or wrong[2] or "", _words(model)) if wrong else ""
        raise ClinicError(f"{path}: {message.rstrip('.')}.{hint}") from error


def _words(model: type) -> set[str]:
    """Every key and every fixed value that the model knows."""
    words: set[str] = set()
    for definition in msgspec.json.schema(model, schema_hook=lambda _: {"type": "string"})["$defs"].values():
        for key, field in definition["properties"].items():
            words |= {key, *(word for one in field.get("anyOf", [field]) for word in one.get("enum", ()) if word)}
    return words
