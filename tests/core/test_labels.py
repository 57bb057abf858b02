import numpy as np
import pytest

from hf_rnn.core.errors import InputError
from hf_rnn.core.labels import Labels, Question

LABELS, LOGITS = Labels(["a", "b", "c"], None), np.array([[1.0, 5, 3]])


@pytest.mark.parametrize(
    ("target", "against", "pair", "margin"),
    [
        (None, "runner-up", (1, 2), 2),
        (None, "a", (1, 0), 4),
        (None, "b", (2, 1), -2),  # The predicted label is the rival, so the next one is explained.
        ("a", "runner-up", (0, 1), -4),
        ("a", "c", (0, 2), -2),
    ],
)
def test_the_target_and_the_rival_always_differ(target, against, pair, margin):
    targets, rivals, contrasts = Question(LABELS, target, against).comparison(LOGITS)
    assert (targets[0], rivals[0]) == pair
    assert (LABELS.margins(LOGITS) * contrasts).sum() == pytest.approx(margin)


def test_a_label_named_runner_up_is_that_label():
    labels = Labels(["runner-up", "winner", "other"], None)
    assert Question(labels, against="runner-up").comparison(LOGITS).rivals.tolist() == [0]


@pytest.mark.parametrize(
    ("labels", "target", "against", "message"),
    [
        (LABELS, None, "d", 'no label "d"'),
        (LABELS, "a", "a", "against itself"),
        (Labels(["score"], "regression"), None, "runner-up", "one output"),
    ],
)
def test_an_impossible_question_is_refused(labels, target, against, message):
    with pytest.raises(InputError, match=message):
        Question(labels, target, against)
