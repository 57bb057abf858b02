"""The one error that means "your input, not our bug"."""

import re
from collections.abc import Iterable
from itertools import islice

_COMMAND = re.compile(r"\b(?:hf-rnn|python -m|pip) [^`\n]*")
_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)")


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the fix.

    It is written with the command's flags. For Python callers, `str` adds their keywords.
    """

    @property
    def message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        flags = dict.fromkeys(_FLAG.findall(_COMMAND.sub("", self.message)))
        keywords = (f"{'from_' if flag == 'from' else flag.replace('-', '_')}=" for flag in flags)
        return f"{self.message} (In Python: {', '.join(keywords)}.)" if flags else self.message


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Names joined for a message, cut short where there are many or one is long."""
    shown = [str(name) for name in islice(names, limit + 1)]
    shown = [name if len(name) <= 40 else name[:39] + "…" for name in shown]
    return ", ".join(shown if len(shown) <= limit else [*shown[:limit], "…"])


def first_line(error: BaseException) -> str:
    """A library's reason, short enough to quote."""
    reason = error.message if isinstance(error, InputError) else str(error)
    return (reason.strip() or type(error).__name__).splitlines()[0][:200]
