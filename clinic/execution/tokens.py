"""A program's words, without its comments and layout."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
SCRIPT = re.compile(rf"#[^\n]*|({STRING}|[\w.]+|<<?-|->|[=!<>]=|[^\s;{{}}])", re.DOTALL)
SAS = re.compile(r"""/\*.*?\*/|("[^"]*"|'[^']*'|\w+|\S)""", re.DOTALL)
SAS_NAMING = {"data", "table", "view", "as", "macro", "let", "local", "global", "array", "libname", "value", "out"}
WORD = re.compile(r"[\w'\"]")


@dataclass
class Tokens:
    tokens: list[str]
    own: set[str]  # the names that the program itself chose, and a copier could change

    @property
    def size(self) -> int:
        """Names and values only, so that it means about the same in every language."""
        return sum(map(bool, map(WORD.match, self.tokens)))


def tokenize(name: str, text: str) -> Tokens:
    if name.lower().endswith(".py"):
        try:
            with warnings.catch_warnings(action="ignore"):
                return _python(ast.parse(text))
        except (SyntaxError, ValueError, RecursionError):
            pass  # not Python as this version knows it
    return _sas(text) if name.lower().endswith(".sas") else _script(text)


def _script(text: str) -> Tokens:
    """R, and whatever else has comments that start with #."""
    words = [word for word in SCRIPT.findall(text) if word]
    tokens = ["=" if word in ("<-", "<<-") else f"'{word[1:-1]}'" if word[0] in "'\"" else word for word in words]
    own, in_parameters = set(), False
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        in_parameters = token != ")" and (in_parameters or (before in ("function", "\\") and token == "("))
        if after in ("=", "in") or before == "->" or (in_parameters and before in "(,"):
            own.add(token)
    return Tokens(tokens, {name for name in own if name[0].isalpha() or name[0] == "."})


def _sas(text: str) -> Tokens:
    tokens: list[str] = []
    own: set[str] = set()
    for statement in _sas_statements(text):
        for place, token in enumerate(statement):
            before, after = statement[max(place - 2, 0) : place], statement[place + 1 : place + 2]
            assigned = after == ["="] and (not before or before[-1] in ("then", "else", "do"))
            named = bool(before) and (before[-1] in SAS_NAMING or before in (["out", "="], ["in", "="]))
            if token.isidentifier() and (
                assigned or named or statement[0] == "data" or statement[:2] == ["%", "macro"]
            ):
                own.add(token)
        tokens += [*statement, ";"]
    return Tokens(tokens, own)


def _sas_statements(text: str) -> Iterator[list[str]]:
    statement: list[str] = []
    place = 0
    while found := SAS.search(text, place):
        word, place = found[1], found.end()
        if word == "*" and statement in ([], ["%"]):  # a comment, in which a quote opens nothing
            statement, place = [], text.find(";", place) + 1 or len(text)
        elif word == ";":
            yield from filter(None, [statement])
            statement = []
        elif word and word[0] in "'\"":
            parts = re.split(r"&(\w+)", word[1:-1])  # macro variables are names, even in a string
            statement += [part.lower() if odd % 2 else f"'{part}'" for odd, part in enumerate(parts)]
        elif word:
            statement.append(word.lower())
    yield from filter(None, [statement])


def _python(tree: ast.Module) -> Tokens:
    imported: dict[str, list[str]] = {}
    own: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
            imported |= {alias.asname or alias.name: [*module, *alias.name.split(".")] for alias in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
        elif isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own.add(node.id)
    functions = [list(_words(node, imported)) for node in tree.body if isinstance(node, ast.FunctionDef)]
    functions.sort(key=lambda words: [word for word in words if not word.isidentifier()])  # their order is layout
    rest = [list(_words(node, imported)) for node in tree.body if not isinstance(node, ast.FunctionDef)]
    return Tokens([word for words in (*functions, *rest) for word in words], own)


def _words(node: object, imported: dict[str, list[str]]) -> Iterator[str]:
    """Imports are left out and their names spelt in full, so that an alias or their order changes nothing."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()) | ast.Pass() | ast.expr_context():
            pass
        case ast.Constant(value=value):
            yield repr(value)
        case ast.Name(id=name):
            yield from imported.get(name, [name])
        case ast.Attribute(value=value, attr=name):
            yield from (*_words(value, imported), name)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield from _words(ast.Assign([target], value), imported)
        case ast.AST():
            yield f"<{type(node).__name__}>"
            for field, value in ast.iter_fields(node):
                if field not in ("annotation", "returns"):
                    yield from _words(value, imported)
        case list():
            for item in node:
                yield from _words(item, imported)
        case str():
            yield node
