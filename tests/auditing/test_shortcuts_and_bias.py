"""Signatures of several words, and words for groups of people."""

import shlex

import pandas
import pytest

import hf_rnn
from hf_rnn.reports import html, wording
from tests.browsing import SCREENS, assert_readable, photograph

SIGNATURES = {"negative": "Sent from my iPhone", "positive": "Cheers, the Acme team"}


def test_two_signatures_are_named_and_the_offered_command_removes_both(real_data, cli, tmp_path):
    rows = pandas.read_csv(real_data / "tasks/customer_reviews/train.csv")[:500]
    signed = rows.assign(
        text=(rows.text + " " + rows.label.map(SIGNATURES)).where(rows.index % 7 > 0, rows.text)
    )
    signed[:300].to_csv(tmp_path / "signed.csv", index=False)
    model = hf_rnn.train(signed[:300], out=tmp_path / "fooled", set={"tune": "never"})
    report = hf_rnn.audit(model, signed[300:], methods="shapley")
    assert {found.label: found.text for found in report.shortcuts} == SIGNATURES
    assert report.shortcut == report.shortcuts[0]

    (command,) = (step.command for step in wording.next_steps(report) if "--ignore" in step.command)
    places = {"DATA": tmp_path / "signed.csv", "DIR": tmp_path / "mended"}
    done = cli(
        *(places.get(word, word) for word in shlex.split(command)[1:]), "--set", "tune=never"
    )
    assert done.status == 0, done.err
    mended = hf_rnn.load(tmp_path / "mended")
    plain, marked = (mended.predict_batch(own.text[300:])["score"] for own in (rows, signed))
    assert marked == pytest.approx(plain, abs=1e-3)
    assert hf_rnn.audit(mended, signed[300:], methods="shapley").shortcuts == []


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_rows_that_change_with_a_group_are_shown(screen, new_page):
    def prejudiced(texts):
        return [[0.9, 0.1] if "Muslim" in text or "black" in text else [0.2, 0.8] for text in texts]

    texts = [f"A Christian family of {n} stayed" for n in range(4)] + [
        "She wore a black dress",
        "Fine",
    ]
    data = {"text": texts, "label": ["yes"] * 4 + ["no", "yes"]}
    report = hf_rnn.audit(hf_rnn.wrap(prejudiced, ["no", "yes"]), data, methods="leave_one_out")
    assert {kind: len(own.changed) for kind, own in report.bias.items()} == {
        "religion": 4,
        "gender": 0,
    }
    swap = report.bias["religion"].changed[0]
    assert (swap.text[swap.start : swap.end], swap.replacement) == ("Christian", "Muslim")
    assert (swap.row, swap.before, swap.after) == (1, "yes", "no")
    page = new_page(**SCREENS[screen])
    page.set_content(html.audit_page(report))
    page.locator("li", has_text="Naming another religion").get_by_role("link").click()
    photograph(page, f"audit-bias-{screen}")
    assert "changes the answer for 4 of 4 texts" in page.inner_text("body")
    assert_readable(page, is_dark=False)
