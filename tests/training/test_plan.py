"""Which plan a run gets, and what is refused. These need no model."""

import pytest

from hf_rnn.core.errors import InputError
from hf_rnn.tasks import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from hf_rnn.training.options import Options
from hf_rnn.training.plan import Facts, Scoring, Strategy, make_plan
from hf_rnn.training.recipes import DataSize
from hf_rnn.training.starts.settings import recipe_for

KEEPING = {"inherits": True, "kept_labels": ["old"], "can_keep": True}
NO_STEPS = {"epochs": 0, "min_steps": 0}


def plan(settings=None, teacher=None, recipe=None, **facts):
    facts = {"task": SINGLE_LABEL, "labels": 2, "texts": 200} | facts
    facts = Facts(**{"new_texts": facts["texts"]} | facts)
    options = Options(recipe=recipe, settings=settings or {}, teacher=teacher)
    return make_plan(options, recipe_for(options, facts.task, None, "english", DataSize()), facts)


@pytest.mark.parametrize(
    ("given", "strategy", "scoring"),
    [
        ({"texts": 0, "named_labels": ["a", "b"]}, Strategy.HEAD, Scoring.NONE),
        ({"texts": 4, "lone_texts": 4}, Strategy.HEAD, Scoring.NONE),
        ({"texts": 24}, Strategy.HEAD, Scoring.FOLDS),
        ({}, Strategy.COMPARE, Scoring.FOLDS),
        ({"texts": 5000}, Strategy.COMPARE, Scoring.HOLD_OUT),
        ({"validation_texts": 80}, Strategy.COMPARE, Scoring.GIVEN),
        ({"named_labels": ["b"]}, Strategy.HEAD, Scoring.FOLDS),
        ({"is_pretrained": False}, Strategy.TUNE, Scoring.HOLD_OUT),
        ({"teacher": "some/model"}, Strategy.TUNE, Scoring.HOLD_OUT),
        ({"recipe": "thesis-ch3"}, Strategy.TUNE, Scoring.HOLD_OUT),
        ({"settings": {"epochs": 4}}, Strategy.TUNE, Scoring.HOLD_OUT),
        (
            {"settings": {"head_penalty": 1.0, "batch_size": 32}, "texts": 24},
            Strategy.HEAD,
            Scoring.FOLDS,
        ),
        ({"settings": {"valid_share": 0.3}}, Strategy.COMPARE, Scoring.HOLD_OUT),
        ({"settings": NO_STEPS, "texts": 5000}, Strategy.HEAD, Scoring.FOLDS),
        ({"settings": NO_STEPS, "task": MULTI_LABEL}, Strategy.HEAD, Scoring.FOLDS),
        ({"task": REGRESSION}, Strategy.COMPARE, Scoring.FOLDS),
        ({"task": REGRESSION, "inherits": True}, Strategy.TUNE, Scoring.HOLD_OUT),
        (KEEPING, Strategy.ADD_LABELS, Scoring.FOLDS),
        ({"inherits": True, "new_texts": 0}, Strategy.ADD_LABELS, Scoring.NONE),
    ],
)
def test_the_plan_follows_the_data_and_the_options(given, strategy, scoring):
    found = plan(**given)
    assert (found.strategy, found.scoring) == (strategy, scoring)
    assert str(found).count(", since ") == 2


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (KEEPING | {"settings": {"epochs": 10}}, "to keep old.*but epochs is set"),
        ({"settings": {"tune": "never", "learning_rate": 0.1}}, "but learning_rate is set"),
        ({"settings": NO_STEPS, "teacher": "some/model"}, "but a --teacher is named"),
        ({"settings": NO_STEPS | {"negative_slope": 0.1}}, "not linear"),
        ({"settings": {"teacher_weight": 0.2}}, "teacher_weight needs a --teacher"),
        ({"settings": {"valid_share": 0.2}, "validation_texts": 9}, "nothing is held out"),
        ({"is_pretrained": False, "has_unlabelled": True}, "Leave out --unlabelled"),
        ({"texts": 0, "settings": {"epochs": 3}}, "only the labels' names"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(given, reason):
    with pytest.raises(InputError, match=reason):
        plan(**given)
