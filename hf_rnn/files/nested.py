"""Records inside records: a field that is named by its path, and two well-known layouts."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError, listing
from .grids import Row
from .headers import TEXT_NAMES

if TYPE_CHECKING:
    from .tables import Table

_SEARCHED_ROWS = 1000
_ASKING, _ANSWERING = ("user", "human"), ("assistant", "gpt", "model")


class Disputed(str):
    """A label cell whose annotators disagree. It says how."""


class _RowWithPaths(dict[str, Any]):
    def __missing__(self, path: str) -> Any:
        return _field(dict(self), path.split("."))


def _field(value: Any, path: list[str]) -> Any:
    for step in path:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.removeprefix("-").isdecimal():
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def nested_column(table: "Table", path: str) -> str:
    """Let the table's rows give the field at a path such as `data.text` or `turns.0.text`."""
    rows = map(_RowWithPaths, table.rows)
    first = list(islice(rows, _SEARCHED_ROWS))
    parent = _field(first[0], path.split(".")[:-1]) if first else None
    is_declared = isinstance(parent, Mapping) and path.rpartition(".")[2] in parent
    if first and not is_declared and all(row[path] is None for row in first):
        fields = f" Beside it are: {listing(parent)}." if isinstance(parent, Mapping) else ""
        raise InputError(f'The first rows of {table.name} have nothing at "{path}".{fields}')
    table.rows = chain(first, rows)
    return path


def with_known_fields(first: Row, rows: Iterator[Row]) -> Iterator[Row]:
    """Rows with a `text` and a `label` too, if they are chats or Label Studio's tasks."""
    rows = chain([first], rows)
    if isinstance(first.get("data"), Mapping) and isinstance(first.get("annotations"), list):
        return (row | _of_task(row) | row for row in rows)
    for key in ("messages", "conversations"):
        if _turns(first.get(key), _ASKING):
            return (row | _of_chat(row[key]) | row for row in rows)
    return rows


def _of_chat(turns: Any) -> Row:
    """The user's last message, and the answer to it. Earlier turns are only examples."""
    asked, answered = _turns(turns, _ASKING), _turns(turns, _ANSWERING)
    last = max(asked, default=0)
    return {"text": asked.get(last), "label": answered.get(last + 1)}


def _turns(turns: Any, roles: tuple[str, ...]) -> dict[int, Any]:
    found = {}
    for place, turn in enumerate(turns if isinstance(turns, list) else []):
        if isinstance(turn, Mapping) and turn.get("role", turn.get("from")) in roles:
            content = turn.get("content", turn.get("value"))
            if isinstance(content, list):  # Of parts, some of which may be pictures.
                content = "\n".join(filter(None, (_field(part, ["text"]) for part in content)))
            found[place] = content
    return found


def _of_task(task: Row) -> Row:
    data = task["data"] if isinstance(task["data"], Mapping) else {}
    names = [name for name in TEXT_NAMES if name in data] or (list(data) if len(data) == 1 else [])
    done = [each for each in task["annotations"] or [] if not _field(each, ["was_cancelled"])]
    done = [each for each in done if _field(each, ["ground_truth"])] or done
    answers = [
        {
            _field(result, ["from_name"]): sorted(value) if isinstance(value, list) else value
            for result in _field(each, ["result"]) or []
            for kind in ("choices", "rating", "number")
            if (value := _field(result, ["value", kind])) is not None
        }
        for each in done
    ]
    label: Any = next(iter(answers[0].values()), None) if answers else None
    if any(answer != answers[0] for answer in answers):
        label = Disputed(f"the annotations of task {task.get('id')} disagree. Keep one of them")
    elif answers and len(answers[0]) > 1:
        label = Disputed(
            f"task {task.get('id')} answers several questions ({listing(answers[0])}). Export it "
            "as CSV, and name one with --label-column"
        )
    return ({"text": data[names[0]]} if names else {}) | {"label": label}
