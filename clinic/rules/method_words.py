"""A method's text as the grammar sees it: sentences of words, some of which name variables."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import NamedTuple

from clinic import cdisc
from clinic.rules.catalog import Catalog, Reference, home
from clinic.rules.functions import FUNCTIONS
from clinic.rules.grammar import CLAUSE_BREAK, FIELD_BREAK, Match, Matcher, Matches, Terminal
from clinic.rules.links import link_keys
from clinic.rules.notation import MAX_LENGTH, Lexeme, quoted, tokens, unquoted

MAX_WORDS = 250  # of a sentence that is read
# Typing habits, in the order in which they are undone.
TYPING = {
    r"[‘’´`]": "'",
    r"[“”„]": '"',
    r"(?<=[a-z])'s\b": "",  # the subject's
    r"^((?:[^']*'[^']*')*[^']*[a-z]s)'(?= [a-z][^']*$)": r"\1",  # the subjects'
    r"(?<=[a-z])n't\b": " not",
    r"\?([A-Z])\?": r"'\1'",  # curly quotes that a wrong encoding has lost
    r"(?i)\b(?:sdtm|adam)\.(?=\w)": "",
    r"-{2,}": ";",
    r"(?i)\b(then|else) +do *;([^;]*;) *end *;": r"\1 \2",  # a block of one statement
    r"\s+": " ",
}
# Prose ends at these words, since what follows them may change what came before.
ENDS_PROSE = {"if", "then", "else", "otherwise", "unless", "except", "but", ",", ":"}
ENDS_CLAUSE = {"", ",", "if", "when", "for", "else", "otherwise"}
AFTER_PROSE = {")", "included"}
LIMITING_WORDS = {*ENDS_PROSE, "for", "when", "where", "on", "at", "only", "with", "not", "example"}
OPERATOR_WORDS = {
    "AND",
    "OR",
    "NOT",
    "IF",
    "THEN",
    "ELSE",
    "OTHERWISE",
    "WHERE",
    "WHEN",
    "IN",
    "IS",
}
NO_VALUES = {*OPERATOR_WORDS, "MISSING", "NULL", "BLANK", "EQ", "NE", "LT", "LE", "GT", "GE", "FOR"}
HOLD_NAMES = cdisc.Names("--TESTCD|PARAMCD|QNAM|IDVAR|SRCVAR|SRCDOM")
ARITHMETIC = {"*", "/", "**", "<", ">", "<=", ">=", "^="}
SIGNS_BESIDE_A_NAME = {"=", "<", ">", "<=", ">=", "^=", "+", "*", "/", "eq", "ne"}


class Clause(NamedTuple):
    kind: str
    fields: list[str]


class Wording:
    """What is said of `variable` in `dataset`. A bare name may also belong to the `source`."""

    def __init__(
        self, text: str, dataset: str, variable: str, catalog: Catalog, source: str | None = None
    ) -> None:
        self.dataset, self.variable, self.catalog = dataset, variable, catalog
        self._source = source or ""
        for habit, plain in TYPING.items():
            text = re.sub(habit, plain, text[:MAX_LENGTH])
        self.text = text
        self.tokens = [token for token in tokens(text) if token.text not in ("'", '"')]

    @cached_property
    def sentences(self) -> "list[Sentence]":
        sentences, words, depth = [], list[Lexeme](), 0
        for token in self.tokens:
            depth += {"(": 1, ")": -1}.get(token.text, 0)
            is_stop = token.kind == "sign" and token.text in ".;" and depth <= 0
            if is_stop and not (words and words[-1].upper in ("I.E", "E.G")):
                sentences.append(words)
                words, depth = [], 0
            else:
                words.append(token)
        return [Sentence(words, self) for words in (*sentences, words) if words]

    def mentions(self, topic: str) -> bool:
        """Whether the text speaks of one of the grammar's topics."""
        return bool(self._everything.matcher.anywhere(topic))

    def find(self, topic: str) -> list[Clause]:
        """What the text says on one of the grammar's topics."""
        return [
            clause for text in self._everything.matcher.anywhere(topic) for clause in clauses(text)
        ]

    @cached_property
    def _everything(self) -> "Sentence":
        return Sentence(self.tokens, self)

    @cached_property
    def inputs(self) -> list[Reference]:
        """The other variables that the text names."""
        named = [self.reference(token.text) for token in self.tokens if token.text.isupper()]
        own = Reference(self.dataset, self.variable)
        return [variable for variable in dict.fromkeys(named) if variable and variable != own]

    @cached_property
    def quoted_texts(self) -> set[str]:
        return {unquoted(token.text) for token in self.tokens if token.kind == "text"}

    @cached_property
    def letters(self) -> list[str]:
        """The capital letters that stand alone in the text, with or without quotes."""
        words = [token.text.strip("'\"") for token in self.tokens]
        return [word for word in words if len(word) == 1 and word.isupper()]

    @cached_property
    def unknown_names(self) -> list[str]:
        """Words that are used as variables, and are in no known dataset."""
        names = []
        for place, word in enumerate(self.tokens):
            neighbours = {other.text for other in self.tokens[max(place - 1, 0) : place + 2]}
            is_qualified = "." in word.text and word.text.partition(".")[0] in cdisc.DATASETS
            is_calculated = word.text.isidentifier() and bool(neighbours & ARITHMETIC)
            is_name = word.text.isupper() and (is_qualified or is_calculated)
            if is_name and word.text not in NO_VALUES and not self.reference(word.text):
                names.append(word.text)
        return list(dict.fromkeys(names))

    @cached_property
    def _datasets(self) -> list[str]:
        """Those that the text names, or names a variable of."""
        names = [token.text for token in self.tokens if token.kind == "word"]
        prefixes = [name.partition(".")[0] for name in (*names, self._source)]
        homes = [home(name, self.dataset, self.catalog) for name in names if name.isupper()]
        return [
            name for name in dict.fromkeys([*prefixes, *homes]) if name and name in self.catalog
        ]

    def reference(self, name: str) -> Reference | None:
        dataset, _, variable = name.upper().rpartition(".")
        if dataset:
            is_known = variable in self.catalog.get(dataset, ())
            return Reference(dataset, variable) if is_known else None
        if not variable.isidentifier():
            return None
        owners = [home(variable, self.dataset, self.catalog)]
        owners += [other for other in self._datasets if variable in self.catalog[other]]
        return next((Reference(owner, variable) for owner in owners if owner), None)


def clauses(meaning: str) -> list[Clause]:
    parts = [part.split(FIELD_BREAK) for part in meaning.split(CLAUSE_BREAK) if part.strip()]
    return [Clause(kind.strip(), [field.strip() for field in fields]) for kind, *fields in parts]


class Sentence:
    """Tests the words for the symbols that the grammar leaves to code."""

    def __init__(self, words: list[Lexeme], wording: Wording) -> None:
        self.words, self._wording = words, wording
        one_word: dict[str, Callable[[int], str | None]] = {
            "variable": self._variable,
            "record_variable": self._record_variable,
            "record_date": self._record_date,
            "iso_text": self._iso_text,
            "numeric_twin": self._numeric_twin,
            "baseline_flag": self._baseline_flag,
            "naming_variable": self._naming_variable,
            "name_as_text": self._name_as_text,
            "self": self._self,
            "dataset": self._dataset,
            "namesake": self._namesake,
            "unknown_name": self._unknown_name,
            "text": self._text,
            "number": self._number,
            "dot": self._dot,
            "function": self._function,
        }
        terminals: dict[str, Terminal] = {
            **{name: partial(self._one_word, test) for name, test in one_word.items()},
            "sole": self._sole,
            "bare": self._bare,
            "label": self._label,
            "title": self._title,
            "prose": partial(self._prose, ENDS_PROSE),
            "prose_without_or": partial(self._prose, {*ENDS_PROSE, "or"}),
            "anything": self._anything,
            "aside": self._aside,
            "end_of_clause": partial(self._before, ENDS_CLAUSE.__contains__),
            "not_if": partial(self._before, lambda word: word not in ("if", "when", ",", ":")),
        }
        self.matcher = Matcher([_plain(word) for word in words], terminals)

    def read(self, symbol: str) -> list[Clause] | None:
        """None if the sentence is not formal."""
        if len(self.words) == 1 and symbol == "sentence" and (copied := self._variable(0)):
            return [Clause("value", [copied])]  # most variables are copies, so this saves time
        try:
            meaning = self.matcher.whole(symbol) if len(self.words) <= MAX_WORDS else None
        except RecursionError:
            return None
        return None if meaning is None else clauses(meaning)

    def longest(self, symbol: str, starts: Iterable[int]) -> list[tuple[range, str]]:
        """The symbol's occurrences in a sentence that need not be formal; see `Matcher.longest`."""
        try:
            return (
                list(self.matcher.longest(symbol, starts)) if len(self.words) <= MAX_WORDS else []
            )
        except RecursionError:
            return []

    def _one_word(self, test: Callable[[int], str | None], place: int) -> Matches:
        meaning = test(place) if place < len(self.words) else None
        return {} if meaning is None else {place + 1: Match(0, (meaning,) if meaning else ())}

    def _reference(self, place: int) -> Reference | None:
        """A word in lower case, such as "age", is a variable only where it is used as one."""
        word = self.words[place]
        neighbours = {other.text.lower() for other in self.words[max(place - 1, 0) : place + 2]}
        is_argument = {"(", ","} & neighbours and {")", ","} & neighbours
        is_name = word.text.isupper() or "." in word.text or len(self.words) == 1
        if word.kind == "word" and (is_name or is_argument or neighbours & SIGNS_BESIDE_A_NAME):
            return self._wording.reference(word.text)
        return None

    def _variable(self, place: int) -> str | None:
        """A name that the row has is left bare, since a lookup may want the record's own."""
        variable = self._reference(place)
        if variable is None:
            return None
        is_bare = "." not in self.words[place].text and variable.dataset == self._wording.dataset
        return f"`{variable.variable}`" if is_bare else str(variable)

    def _record_variable(self, place: int) -> str | None:
        """A variable of a dataset where the row has no one record of its own."""
        variable, wording = self._reference(place), self._wording
        if variable is None or variable.dataset == wording.dataset:
            return None
        is_linked = link_keys(wording.dataset, variable.dataset, wording.catalog)
        return None if is_linked else str(variable)

    def _record_date(self, place: int) -> str | None:
        name = self._record_variable(place)
        return name if name and name.endswith(("DTC", "DT", "DTM")) else None

    def _iso_text(self, place: int) -> str | None:
        return self._variable(place) if self.words[place].upper.endswith("DTC") else None

    def _numeric_twin(self, place: int) -> str | None:
        """AESTDTC_NUM is a program's name for the date of AESTDTC."""
        name = self.words[place].upper
        if not name.endswith("DTC_NUM") or self._wording.reference(name):
            return None
        text = self._wording.reference(name.removesuffix("_NUM"))
        return str(text) if text else None

    def _baseline_flag(self, place: int) -> str | None:
        is_flag = self.words[place].upper.endswith(("BLFL", "LOBXFL"))
        return self._variable(place) if is_flag else None

    def _naming_variable(self, place: int) -> str | None:
        return self._variable(place) if self._holds_names(place) else None

    def _name_as_text(self, place: int) -> str | None:
        """In VSTESTCD = WEIGHT the last word is text, even where a variable has that name."""
        word = self.words[place]
        is_plain = word.text.isupper() and word.text.isidentifier() and word.text not in NO_VALUES
        return quoted(word.text) if is_plain and not self._holds_names(place) else None

    def _holds_names(self, place: int) -> bool:
        return self.words[place].upper.rpartition(".")[2] in HOLD_NAMES

    def _self(self, place: int) -> str | None:
        """The method of a code is often written under the name of its text."""
        name, wording = self.words[place].upper, self._wording
        name = name.removeprefix(f"{wording.dataset}.")
        return "" if wording.variable in (name, f"{name}N") else None

    def _dataset(self, place: int) -> str | None:
        name = self.words[place].text
        return name if name.isupper() and name in self._wording.catalog else None

    def _namesake(self, place: int) -> str | None:
        """A dataset that stands for its variable of the same name, as in "Copied from VS"."""
        name, wording = self.words[place].text, self._wording
        is_source = name != wording.dataset and wording.reference(f"{name}.{wording.variable}")
        return f"{name}.{wording.variable}" if is_source and name.isupper() else None

    def _unknown_name(self, place: int) -> str | None:
        return "" if self.words[place].text in self._wording.unknown_names else None

    def _text(self, place: int) -> str | None:
        return self.words[place].text if self.words[place].kind == "text" else None

    def _number(self, place: int) -> str | None:
        return self.words[place].text if self.words[place].kind == "number" else None

    def _dot(self, place: int) -> str | None:
        return "" if self.words[place].upper in (".", ".Z") else None

    def _function(self, place: int) -> str | None:
        name = self.words[place].upper
        return name if name in FUNCTIONS and name != "IF" else None

    def _sole(self, place: int) -> Matches:
        """Takes no word. It stands for the variable that is meant where the text names only one."""
        inputs = self._wording.inputs
        return {place: Match(1, (str(inputs[0]),))} if len(inputs) == 1 else {}

    def _before(self, fits: Callable[[str], bool], place: int) -> Matches:
        """Takes no word, and matches if the next one fits. At the end the next one is ""."""
        following = self.words[place].text.lower() if place < len(self.words) else ""
        return {place: Match(0, ())} if fits(following) else {}

    def _bare(self, place: int) -> Matches:
        """Text without its quotes: words in capitals that name nothing, as DISPOSITION EVENT."""
        matches, text = {}, ""
        for end, word in enumerate(self.words[place:], place + 1):
            if word.text == "-" and text:
                text += "-"
                continue
            if not self._is_bare(word):
                break
            text += word.text if text[-1:] in ("", "-") else f" {word.text}"
            matches[end] = Match(1, (quoted(text),))
        return matches

    def _is_bare(self, word: Lexeme) -> bool:
        if word.kind != "word" or not word.text.isupper() or word.text in NO_VALUES:
            return False
        # A name that is misspelt, or that belongs to the program, is no value.
        looks_like_a_name = "." in word.text or "_" in word.text or word.text in cdisc.DATES
        return not (looks_like_a_name or self._wording.reference(word.text))

    def _label(self, place: int) -> Matches:
        """A few words that only describe something, such as the variable in brackets after them."""
        matches = {}
        for end, word in enumerate(self.words[place : place + 5], place + 1):
            if not word.text.isalpha() or word.upper in OPERATOR_WORDS:
                break
            matches[end] = Match(1, ())
        return matches

    def _title(self, place: int) -> Matches:
        """A few words that say what the value is, such as "Duration in days", and not for whom."""
        matches = {}
        for end, word in enumerate(self.words[place : place + 5], place + 1):
            if not word.text.isalpha() or word.text.lower() in LIMITING_WORDS:
                break
            matches[end] = Match(2 * (end - place), ())
        return matches

    def _prose(self, stops: set[str], place: int) -> Matches:
        matches, depth = {}, 0
        for end, word in enumerate(self.words[place:], place + 1):
            depth += {"(": 1, ")": -1}.get(word.text, 0)
            if depth < 0 or (depth == 0 and word.text.lower() in stops):
                break
            following = self.words[end].text.lower() if end < len(self.words) else ")"
            if depth == 0 and following in (*stops, *AFTER_PROSE):
                matches[end] = Match(2 * (end - place), ())
        return matches

    def _anything(self, place: int) -> Matches:
        """The rest of the sentence."""
        count = len(self.words) - place
        return {len(self.words): Match(3 * count, ())} if count else {}

    def _aside(self, place: int) -> Matches:
        """Words up to the end of the sentence or bracket, if they set no condition."""
        return self._prose(ENDS_PROSE - {",", ":"}, place)


def _plain(word: Lexeme) -> str:
    """The word as a pattern spells it. A number in quotes, such as '01', counts as the number."""
    if word.kind == "text" and unquoted(word.text).isdigit():
        return unquoted(word.text)
    return word.text.lower()
