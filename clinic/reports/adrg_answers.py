"""The answers to queries, as a section of the ADRG. They give an intention, and not a fact."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from clinic.qc.findings import Query
from clinic.qc.query_causes import ABOUT_ROWS, LINT, topic_of
from clinic.records.result import Result
from clinic.reports.document import Block, Heading, Paragraph

PREFACE = (
    "The author of the specification gave these answers to questions about it. They say what the "
    "author intends. QC has not checked that the submitted data follow them."
)
# Any other question, unless it is lint's, may name a subject or quote a programmer's log.
QUOTED_TOPICS = ("custom", "missing", "spelling", "type")
GENERAL_QUESTIONS = {
    "assumption": "A programmer had to make an assumption here. What is intended?",
    "records": "Which records should the dataset have?",
    "slip": "The data seemed not to follow the specification here. Is the specification right?",
}


def clarifications(
    result: Result, datasets: Collection[str], titles: Mapping[str, str]
) -> Iterator[Block]:
    """Each answer stands under the first of its places. ADSL's come first, as in the template.

    `datasets` are those that the guide is about, or none if they are not known.
    """
    queries = {query.id: query for query in result.queries}
    by_place = defaultdict(list)
    for entry in result.answers:
        if queries[entry.topic].earlier_answer:  # the query is open again
            continue
        if datasets and entry.datasets.isdisjoint(datasets):
            continue
        places = [place for place in entry.places if place.partition(".")[0] in datasets]
        first, *others = sorted(places or entry.places, key=adsl_first)
        by_place[first].append((entry, others))
    if not by_place:
        return

    yield Heading(1, "Clarifications of the Specification")
    yield Paragraph(PREFACE)
    for place in sorted(by_place, key=adsl_first):
        yield Heading(2, titles.get(place, place))
        for entry, others in by_place[place]:
            if question := _question(queries[entry.topic]):
                yield Paragraph(question, "Question")
            yield Paragraph(entry.reason or "", "Answer of the specification's author")
            if others:
                yield Paragraph(f"{', '.join(others)}.", "Also applies to")
            source = f"Answered by {entry.by} on {entry.at:%Y-%m-%d}. QC record {entry.short}"
            yield Paragraph(source, quiet=True)


def adsl_first(place: str) -> tuple[bool, str]:
    return place.partition(".")[0] != "ADSL", place


def _question(query: Query) -> str | None:
    """Without its example rows. The ledger has no question, so only one still raised is known."""
    may_be_quoted = query.raised_by == [LINT] or topic_of(query.id) in QUOTED_TOPICS
    if not (query.raised_by and may_be_quoted):
        return GENERAL_QUESTIONS.get(topic_of(query.id))
    return " ".join(line.partition(ABOUT_ROWS)[0] for line in query.text.splitlines())
