"""From what a teacher replied to the labels that it meant. Nothing is guessed."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

from ...core.errors import InputError, listing
from ...core.normalization import clean_label
from ...tasks.examples import Label, Probabilities, SoftLabel, loose_label
from ...tasks.label_cells import is_probability
from ...tasks.named_labels import NamedLabels

_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
_FENCE = re.compile(r"\A```\w*\s*(.*?)\s*```\Z", re.DOTALL)
_INTRODUCTION = re.compile(r"\A\W*(labels?|answer|category|class)\W*:\W*", re.IGNORECASE)
_DIGITS, _CERTAIN = 3, 0.99


class Reply(NamedTuple):
    """`label` is None if what the teacher `said` names no label."""

    label: Label | SoftLabel | None
    said: str = ""


class ReplyReader:
    def __init__(self, task: NamedLabels, labels: Sequence[str]) -> None:
        self._task, self._labels, self.is_several = task, labels, task.labels.several_may_apply
        alike = defaultdict(list)
        for label in labels:
            alike[_key(label)].append(label)
        self._by_key = {key: own[0] for key, own in alike.items() if len(own) == 1}

    def of_message(self, message: str, tokens: Sequence[Any] = ()) -> Reply:
        """A chat model's message must begin with a line that holds nothing but its answer.

        Args:
            tokens: The message's tokens, each with its `logprob` and its rivals' `top_logprobs`.
        """
        answer: Any = _FENCE.sub(r"\1", _THOUGHTS.sub("", message).strip())
        with suppress(ValueError, RecursionError):
            answer = parsed if isinstance(parsed := json.loads(answer), (list, dict)) else answer
        if isinstance(answer, dict):
            answer = answer.get("label", answer.get("labels"))
        if isinstance(answer, str):
            line, _, rest = answer.partition("\n")
            answer = line if self._named(line) else _INTRODUCTION.sub("", line)
            if self._named(following := rest.strip().partition("\n")[0]):
                answer = [answer, following, *rest.strip().splitlines()[1:]]  # One label a line.
        label = self._listed(answer)
        if isinstance(label, str) and (found := self._spelt_out(label, tokens)):
            return Reply(self._soft(found))
        return Reply(label, message if label is None else "")

    def of_value(self, value: Any) -> Reply:
        """What a function returned for one text."""
        value = value.tolist() if hasattr(value, "tolist") else value
        items = list(value) if isinstance(value, (list, tuple)) else []
        is_row = len(items) == len(self._labels) and all(isinstance(each, Real) for each in items)
        if is_row or any(isinstance(each, float) for each in items):
            if not is_row:
                raise InputError(
                    f"The teacher gave {len(items)} probabilities for a text, and there are "
                    f"{len(self._labels)} labels: {listing(self._labels)}."
                )
            value = dict(zip(self._labels, items, strict=True))
        if not isinstance(value, Mapping):
            label = self._listed(value)
            return Reply(label, str(value) if label is None else "")
        if not (all(map(self._named, value)) and all(map(is_probability, value.values()))):
            raise InputError(
                f"The teacher gave {listing([value])} for a text. Have it give each label a "
                f"probability from 0 to 1. The labels are: {listing(self._labels)}."
            )
        return Reply(self._soft({self._named(name): float(each) for name, each in value.items()}))

    def _named(self, name: object) -> str:
        """The label that it is a spelling of, or else ""."""
        spelt = clean_label(name)
        return spelt if spelt in self._labels else self._by_key.get(_key(spelt), "")

    def _listed(self, answer: Any) -> Label | None:
        if answer is None:
            return None
        if not isinstance(answer, (list, tuple, set)):
            if label := self._named(answer):
                answer = [label]
            else:
                answer = [] if _key(str(answer)) in ("none", "[]") else str(answer).split(",")
        found = tuple(dict.fromkeys(map(self._named, answer)))
        if not all(found) or not (self.is_several or len(found) == 1):
            return None
        return found if self.is_several else found[0]

    def _soft(self, given: Probabilities) -> Label | SoftLabel | None:
        """Rounded as the table holds it. An answer that is all but certain is a plain label."""
        found = self._task.soft_label(
            {
                label: round(value, _DIGITS)
                for label, value in given.items()
                if round(value, _DIGITS)
            },
            "The teacher",
        )
        if found and all(max(value, 1 - value) >= _CERTAIN for value in given.values()):
            return found.label
        return found

    def _spelt_out(self, chosen: str, tokens: Iterable[Any]) -> Probabilities | None:
        """Each label's probability, if the message is the name of `chosen` from its first token.

        At each token, a rival's probability goes to the labels whose names it would have begun.
        """
        found, written, reach = defaultdict[str, float](float), "", 1.0
        for token in tokens:
            for rival in token.top_logprobs or ():
                begun = _key(written + rival.token)
                if rival.token != token.token and begun:
                    fitting = [own for key, own in self._by_key.items() if key.startswith(begun)]
                    for label in fitting:
                        found[label] += reach * math.exp(rival.logprob) / len(fitting)
            written, reach = written + token.token, reach * math.exp(token.logprob)
            if _key(written) == _key(chosen) and reach:
                found[chosen] += reach
                return {label: value / sum(found.values()) for label, value in found.items()}
            if not _key(chosen).startswith(_key(written)):
                break
        return None


def _key(name: str) -> str:
    return loose_label(re.sub(r"[\s_-]+", " ", name).strip(" *`'\"“”.")).strip()
