"""A plain document, written as Markdown or Word. All of its text stays text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from clinic.errors import safe
from clinic.reports.summary_tables import Cell, Grid, cell_as_text

# Only what Markdown would act on, so that `AGE <65` and `TRT_A` read as typed in the file too.
MARKDOWN_SIGNS = re.compile(
    r"""
    [\\`*\[\]|~$]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore at either end of a word
    | ^[-+=:\#>] | \#$            # the sign of a list, a heading or a quotation
    | :(?=//)                     # it would make a link
    """,
    re.VERBOSE,
)
NUMBERED_ITEM = re.compile(r"^(\d+)([.)])(?= |$)")
ENTITY_START = re.compile(r"&(?=#?\w+;)")
TAG_START = re.compile(r"<(?=[A-Za-z/!?]|\S*@)")
NAVY, RED, GREY = "1F3A5F", "A41E1E", "606060"
TEXT_WIDTH = 6.5  # inches
WIDEST_COLUMN = 70  # characters that count towards a column's share of that width


@dataclass
class Heading:
    level: int  # 0 is the title
    text: str
    new_page: bool = False


@dataclass
class Paragraph:
    text: str
    lead: str | None = None  # bold, before the text
    quiet: bool = False


@dataclass
class Caution:
    text: str


Block = Heading | Paragraph | Caution | Grid


def markdown_bytes(blocks: list[Block]) -> bytes:
    return ("\n\n".join(map(_markdown, blocks)) + "\n").encode()


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * (block.level + 1)} {_escaped(block.text, ' ')}"
    if isinstance(block, Caution):
        return f"> **Warning.** {_escaped(block.text, ' ')}"
    if isinstance(block, Grid):
        return _markdown_table(block)
    if block.quiet:
        return f"*{_escaped(block.text)}*"
    if block.lead:
        return f"**{block.lead}:** {_escaped(block.text)}"
    return _escaped(block.text)


def _markdown_table(grid: Grid) -> str:
    rows = []
    for row in (grid.columns, *grid.rows):
        rows.append([_escaped(cell, " ") for cell in row])
    rows.insert(1, ["---"] * len(grid.columns))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(cell: Cell, line_break: str = "  \n") -> str:
    lines = [line.strip() for line in _text(cell).split("\n")]
    return line_break.join(_escaped_line(line) for line in lines if line)


def _escaped_line(line: str) -> str:
    line = MARKDOWN_SIGNS.sub(r"\\\g<0>", line)
    line = NUMBERED_ITEM.sub(r"\1\\\2", line)
    line = ENTITY_START.sub("&amp;", line)
    return TAG_START.sub("&lt;", line)


def _text(cell: Cell) -> str:
    return safe(cell_as_text(cell))


def word_bytes(blocks: list[Block]) -> bytes:
    """Uses Word's built-in styles, so that pasted text takes on those of the team's template."""
    from docx.shared import RGBColor

    document = _blank_word_document()
    headings = _heading_styles(document)
    for block in blocks:
        if isinstance(block, Heading):
            heading = document.add_paragraph(_text(block.text), headings[block.level])
            heading.paragraph_format.page_break_before = block.new_page or None
        elif isinstance(block, Caution):
            warning = document.add_paragraph().add_run(f"Warning. {_text(block.text)}")
            warning.bold = True
            warning.font.color.rgb = RGBColor.from_string(RED)
        elif isinstance(block, Grid):
            _add_word_table(document, block)
        else:
            _add_word_paragraph(document, block)
    content = BytesIO()
    document.save(content)
    return content.getvalue()


def _blank_word_document() -> Any:
    from docx import Document
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Inches, Pt, RGBColor

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    page_number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
    page.footer.paragraphs[0].paragraph_format.element.append(page_number)

    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Calibri", Pt(11)
    normal.paragraph_format.space_after = Pt(6)
    document.styles["Title"].font.size = Pt(20)
    for style in _heading_styles(document):
        style.font.color.rgb = RGBColor.from_string(NAVY)
    return document


def _heading_styles(document: Any) -> list[Any]:
    return [document.styles[name] for name in ("Title", "Heading 1", "Heading 2", "Heading 3")]


def _add_word_paragraph(document: Any, block: Paragraph) -> None:
    from docx.shared import Pt, RGBColor

    paragraph = document.add_paragraph()
    if block.lead:
        paragraph.add_run(f"{block.lead}: ").bold = True
    text = paragraph.add_run(_text(block.text))
    if block.quiet:
        text.font.size = Pt(8)
        text.font.color.rgb = RGBColor.from_string(GREY)


def _add_word_table(document: Any, grid: Grid) -> None:
    from docx.shared import Inches, Pt

    rows = [list(map(_text, row)) for row in (grid.columns, *grid.rows)]
    # A title may wrap between its words, which leaves more room for a long word.
    lengths = [max(map(len, [*title.split(), *cells])) for title, *cells in zip(*rows, strict=True)]
    shares = [min(length, WIDEST_COLUMN) + 3 for length in lengths]
    table = document.add_table(0, len(shares), "Table Grid")
    table.autofit = False
    for column, share in zip(table.columns, shares, strict=True):
        column.width = Inches(TEXT_WIDTH * share / sum(shares))
    for place, row in enumerate(rows):
        is_header = place == 0
        for cell, text in zip(table.add_row().cells, row, strict=True):
            paragraph = cell.paragraphs[0]
            layout = paragraph.paragraph_format
            layout.space_before = layout.space_after = Pt(2)
            layout.keep_with_next = is_header
            run = paragraph.add_run(text)
            run.bold, run.font.size = is_header, Pt(9)
    document.add_paragraph().paragraph_format.space_after = 0


WRITERS: dict[str, Callable[[list[Block]], bytes]] = {".md": markdown_bytes, ".docx": word_bytes}
