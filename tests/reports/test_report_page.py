import lxml.html
import polars as pl
import pytest

from clinic.reports.page import report_page
from clinic.reports.value_plots import pieces, spreads
from clinic.review.approvals import approve
from clinic.review.proposals import accept, assign
from clinic.review.standing import last_standing


def html(study):
    return lxml.html.fromstring(report_page(last_standing(study.case).run))


def test_a_finding_says_on_what_ground_it_stays_or_who_must_fix_it(study):
    study.deliver("qc", AGE={0: 51}, RACE={1: "ASIAN"})
    study.run()
    accept(study.case, "ADSL.AGE", by="programmer", reason="An old extract.", ground="qc-wrong")
    approve(study.case, "ADSL.AGE", by="qc-lead")
    assign(study.case, "ADSL.RACE", by="qc-lead", to="production", reason="Use DM.")
    race, age = (card.text_content() for card in html(study).find_class("finding"))
    assert "the QC side is wrong" in age and "no independent confirmation" in age
    assert "To be fixed by" in race and "Use DM." in race


def test_the_page_states_exclusions_and_authorship_beside_the_verdict(study):
    study.configure(compare={"ADSL": {"keys": ["USUBJID"], "drop": ["RACE"]}})
    study.settle("ADSL.AGE")
    result = study.run()
    tree = html(study)
    top = tree.get_element_by_id("verdict").text_content()
    assert all(
        text in top
        for text in ("Pass", "RACE", "Attested", "production: delivered; case.yaml names no")
    )
    assert "own system account" in tree.get_element_by_id("findings").text_content()
    provenance = tree.get_element_by_id("provenance").text_content()
    assert result.ledger_heads[0] in provenance and result.datasets[0].base.sha256 in provenance


def test_each_finding_has_the_figures_of_its_own_cells():
    cells = pl.DataFrame(
        [
            ("A", "70.3", "70.2"),
            ("A", "7.3", "7.2"),
            ("B", "1", "3"),
            ("B", "1", "5"),
            ("C", "1", None),
        ],
        ["finding", "base", "compare"],
        orient="row",
    )
    assert spreads(cells) == {"A": "-0.1", "B": "mean 3, 2 to 4, SD 1"}


def test_only_differences_that_vary_are_plotted(study):
    assert html(study).xpath("//svg") == []
    study.deliver("qc", AGE={n: 7 * n * n for n in range(12)})
    study.run()
    assert len(html(study).xpath("//svg")) == 1


@pytest.mark.parametrize(
    ("value", "other", "shown"),
    [
        (" A", "A", "␣A"),
        ("A  B", "A B", "A␣␣B"),
        ("A B", "A\u00a0B", "A B"),
        ("A\u00a0B\r\n", None, "AU+00A0B\\r\\n"),
        ("x" * 999 + "a", "x" * 999 + "b", "…" + "x" * 60 + "a"),
    ],
)
def test_unequal_values_never_look_alike(value, other, shown):
    assert "".join(text for _, text in pieces(value, other)) == shown
