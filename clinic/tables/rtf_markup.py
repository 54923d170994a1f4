"""RTF's syntax, by version 1.9.1 of its specification: control words as a few kinds of step.

A file repeats the same run of control words for every cell, so each run is translated only once.
"""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from clinic.errors import ClinicError

Step = tuple[str, Any]  # the name of a method of `RtfReader`, and its argument
SYMBOL_FONT = "symbol"

# Each match is a run of control words and braces, and then the text up to the next run.
# A group before *+ is atomic, since Python 3.11.2 keeps what its failed last try consumed.
PIECES = re.compile(
    r"((?>\\[a-zA-Z]++(?>-?[0-9]++)?+ ?+|[{}\r\n]|\\(?!'[0-9a-fA-F]{2})[^a-zA-Z])*+)"
    r"((?>[^\\{}]++|\\'[0-9a-fA-F]{2})*+)"
)
_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?[0-9]+)? ?|(\\.|[{}])", re.DOTALL)
_BINARY = re.compile(r"\\\\|\\bin([0-9]{1,10}) ?")
_HEX_BYTE = re.compile(r"\\'([0-9a-fA-F]{2})")
_FONT = re.compile(r"\\f([0-9]{1,9})(?![0-9])[^;]{0,100}?\\fcharset([0-9]{1,3})")
_CODE_PAGE = re.compile(r"\\ansicpg([0-9]{1,5})")
_MAX_DIGITS = 11

_CHARACTERS = {
    **{"\\\\": "\\", "\\{": "{", "\\}": "}", "\\~": " ", "\\_": "-", "\\\t": "\t"},
    **{"line": "\n", "nestrow": "\n", "emdash": "—", "endash": "–", "bullet": "•"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **dict.fromkeys(("emspace", "enspace", "qmspace"), " "),
    **dict.fromkeys(("tab", "nestcell", "pmartabql", "pmartabqc", "pmartabqr"), "\t"),
    **dict.fromkeys(("pindtabql", "pindtabqc", "pindtabqr"), "\t"),
}
_STEPS: dict[str, Step] = {
    "{": ("open_group", None),
    "}": ("close_group", None),
    **dict.fromkeys(("par", "\\\n", "\\\r"), ("end_paragraph", None)),
    **dict.fromkeys(("page", "sect", "pagebb"), ("end_page", None)),
    "cell": ("end_cell", None),
    "row": ("end_row", None),
    "trowd": ("reset_row", None),
    "trhdr": ("mark_header", None),
    "clmrg": ("merge_cell", "left"),
    "clvmrg": ("merge_cell", "above"),
    "chpgn": ("add_field", "PAGE"),
    **dict.fromkeys(("chdate", "chdpl", "chdpa", "chtime"), ("add_field", "DATE")),
    "titlepg": ("use_first_page_margins", True),
    "sectd": ("use_first_page_margins", False),
    "ud": ("resume_story", None),
}
# Groups whose text is not part of the running text. Any other that starts with \* is skipped.
_DESTINATIONS = {
    **dict.fromkeys(("header", "headerr", "headerl", "headerf"), "header"),
    **dict.fromkeys(("footer", "footerr", "footerl", "footerf"), "footer"),
    **dict.fromkeys(("footnote", "shptxt", "dptxbxtext", "annotation"), "aside"),
    **dict.fromkeys(("pict", "objdata"), "picture"),
    "fldinst": "field",
    "fldrslt": "field result",
    **dict.fromkeys(("fonttbl", "colortbl", "stylesheet", "info", "upr", "xe", "tc"), "skipped"),
    **dict.fromkeys(("nonesttables", "shprslt", "sp", "listtable", "revtbl"), "skipped"),
}
PLAIN = {"is_raised": False, "is_hidden": False, "font": None}
PARAGRAPH = {"in_table": False, "left_indent": 0, "first_indent": 0}
_FIXED_FORMATS: dict[str, dict[str, Any]] = {
    "plain": PLAIN,
    "pard": PARAGRAPH,
    **dict.fromkeys(("intbl", "trowd"), {"in_table": True}),
    "row": {"in_table": False},
    **dict.fromkeys(("nosupersub", "sub"), {"is_raised": False}),
}
_NUMBER_FORMATS = {"li": "left_indent", "fi": "first_indent", "uc": "fallbacks", "f": "font"}
_SWITCHES = {"super": "is_raised", "up": "is_raised", "v": "is_hidden", "deleted": "is_hidden"}
_LINE_STYLES = {"brdrs", "brdrdb", "brdrth", "brdrdot", "brdrdash", "brdrhair"}
_CHARSET_CODECS = {
    **{2: SYMBOL_FONT, 77: "mac_roman", 128: "cp932", 129: "cp949", 134: "cp936", 136: "cp950"},
    **{161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256"},
    **{186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"},
}


class CellShape(NamedTuple):
    """What a row's definition says of one cell."""

    right: int
    padding: int = 0
    has_rule_above: bool = False
    has_rule_below: bool = False


@lru_cache(maxsize=2048)
def steps_of(markup: str) -> tuple[Step, ...]:
    """A run of control words as steps. Changes of format in a row become one step."""
    steps: list[Step] = []
    for name, argument in _each_step(markup):
        if name == "set_format" and steps and steps[-1][0] == name:
            argument = steps.pop()[1] | argument
        steps.append((name, argument))
    return tuple(steps)


def _each_step(markup: str) -> Iterator[Step]:
    previous = ""
    rules: set[str] = set()
    padding = 0
    for token in _TOKEN.finditer(markup):
        word = token[1] or token[3]
        if word == "\\'" or len(token[2] or "") > _MAX_DIGITS:
            raise ClinicError(f"the file is damaged at {token[0][:20]}. Get a new copy.")
        number = int(token[2]) if token[2] else None
        if word == "cellx":
            shape = CellShape(number or 0, padding, "clbrdrt" in rules, "clbrdrb" in rules)
            yield "define_cell", shape
            rules, padding = set(), 0
        elif word in _LINE_STYLES:
            rules.add(previous)
        elif word in ("clpadl", "clpadt"):  # Word swaps the two, and only some programs follow it
            padding = max(padding, number or 0)
        else:
            yield from _steps_of_word(word, number, is_optional=previous == "\\*")
        previous = word


def _steps_of_word(word: str, number: int | None, is_optional: bool) -> Iterator[Step]:
    if word in _DESTINATIONS:
        yield "start_story", (_DESTINATIONS[word], word)
    elif word in _STEPS:
        yield _STEPS[word]
    elif is_optional:
        yield "start_story", ("skipped", word)
    elif word in _CHARACTERS:
        yield "add_character", _CHARACTERS[word]
    elif word == "u" and number is not None:
        yield "add_unicode", chr(number % 0x10000 if number < 0 else min(number, 0x10FFFF))

    if word in _FIXED_FORMATS:
        yield "set_format", _FIXED_FORMATS[word]
    elif word in _NUMBER_FORMATS:
        yield "set_format", {_NUMBER_FORMATS[word]: number or 0}
    elif word in _SWITCHES:
        yield "set_format", {_SWITCHES[word]: number != 0}


def without_binary(source: str) -> str:
    """Binary data may hold braces, so it is put into hexadecimal, as most pictures are."""
    if "\\bin" not in source:
        return source
    parts, start, position = [], 0, 0
    while match := _BINARY.search(source, position):
        position = match.end()
        if match[1]:
            position += int(match[1])
            data = source[match.end() : position].encode("latin-1")
            parts += [source[start : match.start()], " ", data.hex()]
            start = position
    return "".join([*parts, source[start:]])


def font_codecs(source: str) -> dict[int | None, str]:
    """The codec of each font that has its own, and under None the document's."""
    code_page = _CODE_PAGE.search(source, 0, 1000)
    default = f"cp{code_page[1]}" if code_page and int(code_page[1]) else "cp1252"
    try:
        codecs.lookup(default)
    except LookupError:
        raise ClinicError(f"its code page, {default}, is unknown. Save it again.") from None
    by_font: dict[int | None, str] = {None: default}
    for font, charset in _FONT.findall(source, 0, source.rfind("\\fcharset") + 20):
        if int(charset) in _CHARSET_CODECS:
            by_font[int(font)] = _CHARSET_CODECS[int(charset)]
    return by_font


def text_bytes(text: str) -> bytes:
    """The bytes that a piece of text stands for. The file's own line ends mean nothing."""
    text = text.replace("\r", "").replace("\n", "")
    return _HEX_BYTE.sub(lambda match: chr(int(match[1], 16)), text).encode("latin-1")
