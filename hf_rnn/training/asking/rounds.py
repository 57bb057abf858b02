"""Spending a budget of calls: on a random sample, and in rounds on the texts that teach most."""

import logging
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

from ...core.errors import InputError
from ...progress import tracked
from ...tasks.examples import Example, text_key
from ..data.ignoring import without_ignored
from ..data.reading import TrainingData, with_later_labels
from ..learner import Learner
from ..loop.devices import processes
from ..options import Options
from ..output import OutputFolder
from ..pile import Pile
from .answers import CHECK, PICKED, RANDOM, AnswerTable
from .teachers import Asking, Teacher

logger = logging.getLogger(__name__)

_RANDOM_SHARE, _CHECKED_SHARE, _MOST_CHECKED = 0.25, 0.1, 200
_ROUNDS, _SMALLEST_ROUND = 10, 16
_REPLIES_TO_JUDGE = 20  # If most of so many name no label, the run stops.
# A larger sample is never learnt from, which spares the run its cross-validation.
_MOST_CROSS_VALIDATED = 400


@dataclass(frozen=True)
class Answered:
    """
    Attributes:
        data: The run's data, with the teacher's labels among it.
        checks: For each of the user's own rows that the teacher labelled, whether it was right.
    """

    data: TrainingData
    teacher: str
    calls: int
    unclear: int
    checks: list[bool]


def ask(asking: Asking, data: TrainingData, options: Options, folder: OutputFolder) -> Answered:
    """Under a launcher, the other processes wait and then find the answers in the table."""
    teacher = asking.opened(data, options)
    own = {text_key(example.text): example for example in data.examples}
    labelled = own.keys() | {text_key(example.text) for example in data.validation}
    pile = {key: text for text in data.unlabelled if (key := text_key(text)) not in labelled}
    if processes().is_main_process:
        table = AnswerTable(folder.answers, teacher, data)
        _Rounds(teacher, table, data, asking.calls).run(options, own, pile)
    processes().wait_for_everyone()
    table = AnswerTable(folder.answers, teacher, data)
    found = {key: table.examples[key] for key in sorted(table.examples) if key not in labelled}
    if not found:
        raise InputError(
            f"The teacher labelled none of the texts. Its replies are in {table.path}."
        )
    sample = {key: found[key] for key in table.keys_of(RANDOM) if key in found and key in pile}
    apart = sample if data.validation or len(sample) > _MOST_CROSS_VALIDATED else {}
    taught = replace(
        data,
        names=[*data.names, table.path.name],
        examples=[*(each for key, each in found.items() if key not in apart), *data.examples],
        validation=[*data.validation, *(apart[key] for key in sorted(apart))],
        unlabelled=[text for key, text in pile.items() if key not in table.rows],
        random_sample=frozenset(example.text for example in sample.values()),
    )
    checks = [
        set(table.examples[key].labels) == set(own[key].labels)
        for key in table.keys_of(CHECK)
        if key in own and key in table.examples
    ]
    asked = {key for key, row in table.rows.items() if row["teacher"]}  # A person may add rows.
    return Answered(taught, teacher.name, len(asked), len(asked - table.examples.keys()), checks)


class _Rounds:
    """Every row of the table counts against the budget, so a repeated run asks nothing."""

    def __init__(
        self, teacher: Teacher, table: AnswerTable, data: TrainingData, calls: int
    ) -> None:
        self._teacher, self._table, self._data, self._calls = teacher, table, data, calls
        self._asked, self._unclear = 0, list[str]()

    @property
    def _left(self) -> int:
        return max(self._calls - len(self._table.rows), 0)

    def run(self, options: Options, own: dict[str, Example], pile: dict[str, str]) -> None:
        rows, generator = self._table.rows, random.Random(options.seed)
        if rows:
            logger.info("%s has %d answers already.", self._table.path, len(rows))
        if not (self._left and pile.keys() - rows.keys()):
            return
        learner = Learner.for_picking(self._data, options)  # Any fault shows before a call is made.
        name, address = self._teacher.name, self._teacher.address
        if address:  # A warning, so that a program which has set up no logging shows it too.
            logger.warning(
                "Sending up to %d texts to %s, for %s to label.", self._left, address, name
            )
        else:
            logger.info("Asking %s about up to %d texts.", name, self._left)

        size = round(_RANDOM_SHARE * min(self._calls, len(pile)))
        earlier = set(self._table.keys_of(RANDOM)) & pile.keys()
        drawn = [key for key in generator.sample(list(pile), len(pile)) if key not in earlier]
        drawn = drawn[: max(size - len(earlier), 0)]
        for key in rows.keys() & drawn:  # Leaving out the earlier picks would make the sample easy.
            rows[key]["chosen"] = RANDOM
            self._table.rewrite()
        self._ask([pile[key] for key in drawn], RANDOM)
        size = min(round(_CHECKED_SHARE * self._calls), _MOST_CHECKED, len(own))
        drawn = [key for key in generator.sample(list(own), size) if key not in rows]
        self._ask([own[key].text for key in drawn[: size - len(self._table.keys_of(CHECK))]], CHECK)

        if self._left >= len(pile.keys() - rows.keys()):
            self._ask(list(pile.values()), PICKED)
            return
        candidates = Pile(learner, list(pile.values()), options.seed)
        size = max(-(-self._left // _ROUNDS), _SMALLEST_ROUND)
        while self._left:
            # The picks know nothing of the random sample, or it would be no fair test of them.
            answers = map(self._table.examples.get, sorted(self._table.keys_of(PICKED)))
            learner.refit(with_later_labels([*filter(None, answers)], self._data.examples))
            taken = {pile[key] for key in rows.keys() & pile.keys()}
            if not (texts := candidates.picks(min(size, self._left), taken)):
                return
            self._ask(texts, PICKED)

    def _ask(self, texts: Sequence[str], chosen: str) -> None:
        texts = [text for text in texts if text_key(text) not in self._table.rows][: self._left]
        size = self._teacher.texts_a_request
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]

        def request(batch: Sequence[str]) -> None:
            reader = self._data.reader
            sent = (
                [without_ignored(reader, text) for text in batch]
                if reader.ignored_digests
                else batch
            )
            for text, reply in zip(batch, self._teacher.ask(sent), strict=True):
                self._table.add(text, reply, chosen)
                if reply.label is None:
                    self._unclear.append(reply.said)

        # The first request goes alone, so that a wrong key or name is met only once.
        alone = len(batches) if self._teacher.requests_at_once == 1 else int(not self._asked)
        pool = ThreadPoolExecutor(self._teacher.requests_at_once)
        try:
            done = chain.from_iterable(
                apply(request, part)
                for apply, part in ((map, batches[:alone]), (pool.map, batches[alone:]))
            )
            job = f"Asking the teacher, with {self._left:,} calls left"
            for batch in tracked(batches, list(map(len, batches)), job):
                next(done)
                self._asked += len(batch)
                self._check_replies()
        finally:
            pool.shutdown(cancel_futures=True)  # Requests under way are paid for, so they finish.

    def _check_replies(self) -> None:
        if self._asked >= _REPLIES_TO_JUDGE and len(self._unclear) > self._asked / 2:
            raise InputError(
                f"Most of the teacher's replies name no label, so the run has stopped. One was: "
                f"{self._unclear[0][:200]!r}. Try a more capable model, or describe the labels. "
                f"All replies are in {self._table.path}."
            )
