"""From many files to a folder with one output for each, in a run that can be resumed."""

import datetime
import glob
import json
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .. import __version__
from ..core.checksums import fingerprint
from ..core.errors import InputError, listing
from ..core.network import Network
from ..core.threads import core_count, most_threads
from ..files.folders import data_files, is_table
from ..files.tables import NoRowsError
from ..files.writing import DRAFT, WRITERS, write_bytes, write_table, written_format
from ..predictors.locating import locate
from ..progress import tracked
from .files import Job, matches, write_results
from .tally import Tally

logger = logging.getLogger(__name__)

# A hidden folder in the output, with a note for each shard on how it was made.
_NOTES = ".hf_rnn"
_LEAST_BYTES_EACH = 500_000  # For less, a process of its own is not worth starting.


@dataclass(frozen=True)
class Shard:
    """`origin` is all that the output depends on: the input, the model and the options."""

    source: Path
    target: Path
    note: Path
    origin: dict[str, Any]

    def finished(self) -> dict[str, Any] | None:
        """Its tally, if the output is there and has this origin."""
        try:
            noted = json.loads(self.note.read_bytes())
            is_same = (
                noted["origin"] == self.origin and noted["bytes"] == self.target.stat().st_size
            )
        except (OSError, ValueError, KeyError):
            return None
        return noted["tally"] if is_same else None

    def write(self, job: Job) -> dict[str, Any] | str:
        """Its tally, or what is wrong with it."""
        try:
            for file in (self.target, self.note):
                file.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(self.note, b"{}")
            try:
                tally = vars(write_results(job, [self.source], self.target, lambda _: None))
            except NoRowsError:
                write_table(self.target, [])
                tally = vars(Tally())
        except InputError as error:
            message = error.message
            return message if str(self.source) in message else f"{self.source}: {message}"
        noted = {"origin": self.origin, "bytes": self.target.stat().st_size, "tally": tally}
        write_bytes(self.note, json.dumps(noted | {"date": str(datetime.date.today())}).encode())
        return tally


def write_shards(
    job: Job, inputs: Sequence[Path], out: Path, resume: bool
) -> tuple[Tally, list[str]]:
    """What was found in the sound shards, and a message for each of the others."""
    job.added([""], flat=True)  # An option that is wrong is no shard's fault.
    shards, tally, faults = _shards(job, inputs, out), Tally(), []
    (out / _NOTES).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / _NOTES / "lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is writing to {out}. Wait for it, or stop it.") from error
    with lock:
        for draft in out.rglob(f".{'[0-9a-f]' * 32}{DRAFT}"):  # A run that was killed left it.
            draft.unlink(missing_ok=True)
        waiting = []
        for shard in shards:
            if resume and (found := shard.finished()):
                tally.add(found)
            else:
                waiting.append(shard)
        if done := len(shards) - len(waiting):
            logger.info(
                "Skipping %d of %d files, which this model has finished.", done, len(shards)
            )
        outcomes = _outcomes(job, waiting)
        for _ in tracked(waiting, [1] * len(waiting), f"{len(waiting):,} files"):
            if isinstance(outcome := next(outcomes), str):
                faults.append(outcome)
            else:
                tally.add(outcome)
        outcomes.close()
    return tally, sorted(faults)


def _shards(job: Job, inputs: Sequence[Path], out: Path) -> list[Shard]:
    """Outputs lie as their inputs do, from the deepest folder that holds all that was named."""
    roots, sources, inside = [], dict[Path, Path](), out.resolve()
    for given in inputs:
        files = (
            [file for file in data_files(given) if is_table(file)]
            if given.is_dir()
            else matches(given)
        )
        if not files or not files[0].is_file():
            raise InputError(f"{given} is no file, and no folder of tables. Check the path.")
        fixed = given if given.is_dir() else given.parent
        if not given.exists():
            fixed = Path(
                *takewhile(lambda part: not glob.has_magic(part), given.expanduser().parts)
            )
        if fixed.resolve().is_relative_to(inside):
            raise InputError(f"{out} holds the input {given}. Name another folder with --out.")
        roots.append(os.path.abspath(fixed))
        own = (file for file in files if not file.resolve().is_relative_to(inside))
        sources |= {Path(os.path.abspath(file)): file for file in own}
    root, shards = os.path.commonpath(roots), dict[Path, Shard]()
    made_by = {"model": fingerprint(locate(job.model)), "version": __version__}
    made_by |= json.loads(json.dumps({"explains": job.explains} | asdict(job.asked) | job.options))
    for path, source in sources.items():
        name, status = _output_name(path.relative_to(root)), path.stat()
        origin = made_by | {"bytes": status.st_size, "modified": status.st_mtime_ns}
        shard = Shard(source, out / name, out / _NOTES / f"{name}.note", origin)
        if name in shards:
            both = listing([str(shards[name].source), str(source)])
            raise InputError(
                f"Two inputs would have the output {shard.target}: {both}. Rename one."
            )
        if shard.target.exists() and not shard.note.exists():
            raise InputError(
                f"{shard.target} is there already, and no earlier run wrote it. Move it."
            )
        shards[name] = shard
    return list(shards.values())


def _output_name(name: Path) -> Path:
    """A format that cannot be written, such as plain text, becomes JSON Lines."""
    is_written = written_format(name) in (*WRITERS, ".json")
    return name if is_written else name.with_name(f"{name.name}.jsonl")


def _outcomes(job: Job, shards: Sequence[Shard]) -> Generator[dict[str, Any] | str, None, None]:
    """As they are finished. Our own models get a process for each core, and torch its threads."""
    size = sum(shard.origin["bytes"] for shard in shards)
    workers = min(core_count(), len(shards), size // _LEAST_BYTES_EACH)
    if workers < 2 or not isinstance(job.classifier.predictor, Network):
        yield from (shard.write(job) for shard in shards)
        return
    context, start = multiprocessing.get_context("spawn"), (job, core_count() // workers)
    pool = ProcessPoolExecutor(workers, context, _start_worker, start)
    try:
        futures = [pool.submit(_write_in_worker, shard) for shard in shards]
        yield from (future.result() for future in as_completed(futures))
    except BrokenProcessPool as error:
        raise InputError("A worker was ended, perhaps for lack of memory. Add --resume.") from error
    except KeyboardInterrupt:
        for child in multiprocessing.active_children():
            child.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


_worker: dict[str, Job] = {}


def _start_worker(job: Job, threads: int) -> None:
    def follow_parent() -> None:
        """A worker would otherwise wait for ever for a parent that was killed."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    most_threads.set(min(threads, most_threads.get()))
    _worker["job"] = job


def _write_in_worker(shard: Shard) -> dict[str, Any] | str:
    return shard.write(_worker["job"])
