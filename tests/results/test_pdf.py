import io

from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader
from reportlab.lib.pagesizes import A4
from results.runs import bundle_of, talk

from xgr_suite.results.comparison import compare
from xgr_suite.results.pdf import pdf_report
from xgr_suite.results.pdf_fonts import PLAIN, runs


def pages_of(run, comparison=None):
    return PdfReader(io.BytesIO(pdf_report(run, comparison)), strict=True).pages


def text_of(*arguments):
    return "\n".join(page.extract_text() for page in pages_of(*arguments))


def test_a_chain_run_is_explained_compared_and_covered(bundle):
    red = bundle("red")
    text = text_of(red, compare([("old", bundle("green")), ("new", red)]))
    for words in ("xgr-suite: failed", "REGRESSED", "`[salary] >= 1000` is false", "Coverage"):
        assert words in text


def test_users_text_stays_text_in_any_script():
    titles = [
        "Где Ελληνικά Việt Łódź",
        "退款 どこ 환불",
        "<img src='x'/> &amp; ) Tj \\",
        "😀\x1b\u202e",
    ]
    text = text_of(bundle_of([talk(title, "passed") for title in titles]))
    for shown in (*titles[0].split(), *titles[1].split(), titles[2], r"\U0001f600\x1b\u202e"):
        assert shown in text


def test_right_to_left_words_are_turned_round_and_joined_but_numbers_are_not():
    assert "".join(run.text for run in runs("ok אב (12) גד!", PLAIN)) == "ok דג (12) בא!"
    [word] = runs("ببب", PLAIN)
    assert len(set(word.text)) == 3  # final, medial and initial forms


def test_a_long_run_is_cut_after_its_problems_and_nothing_leaves_the_page():
    rows = [talk(f"row {n}", "passed") for n in range(2000)] + [talk("W" * 900, "failed")]
    pages = pages_of(bundle_of(rows))
    places = []
    first = pages[0].extract_text(visitor_text=lambda t, _, at, *__: places.append((t, *at[4:])))
    assert "WWW" in first and "Status" in pages[1].extract_text()
    assert all(0 <= y < A4[1] and x + 7 * text.count("W") < A4[0] for text, x, y in places)
    assert "and 1 more" in pages[-2].extract_text() + pages[-1].extract_text()


@settings(max_examples=15)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("عَاלְकि्กี่ (1\u200c"), max_size=200))
def test_any_text_can_be_drawn(title):
    assert "Failed:" in text_of(bundle_of([talk(title, "failed")]))
