"""The one error that means "your input, not our bug"."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the fix."""


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Names joined for a message, cut short where there are many or one is long."""
    shown = [str(name) for name in islice(names, limit + 1)]
    shown = [name if len(name) <= 40 else name[:39] + "…" for name in shown]
    return ", ".join(shown if len(shown) <= limit else [*shown[:limit], "…"])


def first_line(error: BaseException) -> str:
    """A library's reason, short enough to quote."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
