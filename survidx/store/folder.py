"""Where things lie in an index folder, and who may write there."""

import errno
import json
import os
import platform
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from survidx.errors import IndexBusyError, SurvidxError
from survidx.records import PathLike, Source
from survidx.store.files import UNFINISHED_SUFFIX, delete, write_atomically
from survidx.store.hdf5 import damaged
from survidx.system import data_folder, is_litter, patiently
from survidx.trouble import unwritable

if TYPE_CHECKING:
    from filelock import BaseFileLock

ROUND = "watch, in a round"  # a job's name
_NAMING_S = 0.2  # in which the lock's new holder says who it is
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP)
_OWN_NAMES = {"index.h5", "sources.json", "feedback.jsonl", "survidx.toml", "writer.lock"}


def _sources_crc32(listed: object, neural: bool) -> str:
    return f"{zlib.crc32(json.dumps([listed, neural] if neural else listed).encode()):08x}"


@dataclass(frozen=True)
class IndexFolder:
    path: Path

    @classmethod
    def at(cls, path: PathLike | None) -> "IndexFolder":
        """The folder at `path`, or the default one. It need not exist, but it must not be something else."""
        if path is None:
            path = os.environ.get("SURVIDX_INDEX") or data_folder() / "survidx"
        found = Path(os.path.abspath(os.path.expanduser(path)))
        if found.exists():
            if not found.is_dir():
                raise SurvidxError(f"{found}: is a file, and an index is a folder; give --index a folder")
            if not os.access(found, os.R_OK | os.X_OK):
                raise SurvidxError(f"{found}: permission denied; run survidx as the index's owner")
            names = {name for name in os.listdir(found) if not name.startswith(".") and not is_litter(name)}
            if names and not names & _OWN_NAMES and names != {"segments"}:
                raise SurvidxError(
                    f"{found}: holds other files and is not an index; give --index a new or empty folder"
                )
        return cls(found)

    @property
    def index_file(self) -> Path:
        return self.path / "index.h5"

    @property
    def recent_file(self) -> Path:
        return self.path / "recent.h5"

    @property
    def next_file(self) -> Path:
        """Where `watch` has the next index.h5 written, while it goes on with its rounds."""
        return self.path / "next.h5"

    @property
    def settings_file(self) -> Path:
        return self.path / "survidx.toml"

    @property
    def sources_file(self) -> Path:
        return self.path / "sources.json"

    @property
    def feedback_file(self) -> Path:
        return self.path / "feedback.jsonl"

    @property
    def runs_file(self) -> Path:
        return self.path / "runs.jsonl"

    @property
    def corrections_file(self) -> Path:
        return self.path / "corrections.jsonl"

    @property
    def areas_file(self) -> Path:
        return self.path / "areas.jsonl"

    @property
    def lookouts_file(self) -> Path:
        return self.path / "lookouts" / "lookouts.jsonl"

    @property
    def alerts_file(self) -> Path:
        return self.lookouts_file.with_name("alerts.jsonl")

    @property
    def arrivals_file(self) -> Path:
        return self.lookouts_file.with_name("arrivals.jsonl")

    @property
    def targets_file(self) -> Path:
        return self.lookouts_file.with_name("targets.jsonl")

    @property
    def alerting_files(self) -> tuple[Path, ...]:
        return self.lookouts_file, self.alerts_file, self.arrivals_file, self.targets_file

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def segments(self) -> Path:
        return self.path / "segments"

    def segment_file(self, sha256: str) -> Path:
        return self.segments / f"{sha256}.h5"

    def segment_names(self) -> list[str]:
        """The names of the segments on disk, oldest first."""
        dated = []
        for path in self.segments.glob("[!.]*.h5"):
            with suppress(FileNotFoundError):  # a writer may be sweeping
                dated.append((path.stat().st_mtime_ns, path.stem))
        return [name for _, name in sorted(dated)]

    def require(self) -> "IndexFolder":
        """Return this folder, or raise if it holds no index yet."""
        if not (self.sources_file.exists() or self.index_file.exists() or self.segments.exists()):
            raise SurvidxError(f"{self.path}: there is no index here yet; make one with `survidx ingest FOLDER`")
        return self

    def has_published(self) -> bool:
        """Whether any run has published an index here, even if index.h5 has since been lost."""
        return self.index_file.exists() or (self.runs_file.exists() and b'"published"' in self.runs_file.read_bytes())

    def read_sources(self) -> list[Source]:
        return self._read_sources_file()[0]

    def is_neural(self) -> bool:
        """Whether `--neural` is on, which it is for all sources or for none."""
        return self._read_sources_file()[1]

    def _read_sources_file(self) -> tuple[list[Source], bool]:
        if not self.sources_file.exists():
            if self.has_published():
                raise damaged(self.sources_file, "is missing")
            return [], False
        try:
            content = json.loads(patiently(self.sources_file.read_bytes))
            if content["crc32"] == _sources_crc32(content["sources"], neural := content.get("neural", False)):
                return [Source(**source) for source in content["sources"]], neural
        except (ValueError, KeyError, TypeError):
            pass
        raise damaged(self.sources_file)

    def write_sources(self, sources: list[Source], neural: bool | None = None) -> None:
        """Replace the sources. With `neural` None, that choice stays as it is."""
        neural = self.is_neural() if neural is None else neural
        listed = [asdict(source) for source in sorted(sources, key=lambda source: source.path)]
        content = {"sources": listed, **({"neural": True} if neural else {}), "crc32": _sources_crc32(listed, neural)}
        write_atomically(self.sources_file, json.dumps(content, indent=1).encode())

    @contextmanager
    def writing(self, job: str, wait: bool, on_wait: Callable[[str], None] = lambda _: None) -> Iterator[None]:
        """Hold the writer's lock, creating the folder if need be. The lock dies with the process.

        If another run holds it, raise `IndexBusyError`; or with `wait`, tell `on_wait` who does, and wait.
        A round of `watch` is short, and always waited for.
        """
        from filelock import Timeout

        with self._locking():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(PermissionError):  # FAT disks and some shares have no modes
                self.path.chmod(0o700)
        lock, holder_file = self._lock("writer.lock"), self.path / "writer.txt"
        try:
            with self._locking():
                lock.acquire(timeout=_NAMING_S)
        except Timeout:
            holder = "another run"
            with suppress(OSError):
                holder = os.fsdecode(holder_file.read_bytes()) or holder
            if not wait and not holder.startswith(f"survidx {ROUND} "):
                busy = IndexBusyError(f"{self.path}: in use by {holder}; try later, or add --wait")
                busy.holder = holder
                raise busy from None
            on_wait(holder)
            lock.acquire(poll_interval=0.2)
        try:
            since = datetime.now().isoformat(" ", "seconds")
            with suppress(OSError):  # a full disk must not keep `forget` from making room
                holder_file.touch(0o600)
                holder = f"survidx {job} (process {os.getpid()} on {platform.node()}, since {since})"
                holder_file.write_bytes(os.fsencode(holder))
            yield
        finally:
            with suppress(OSError):  # the disk may have become read-only, and the first error says more
                delete(holder_file)
            lock.release()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Hold the lock that keeps a second watcher away, and nobody else."""
        try:
            with self._locking():
                held = self._lock("watch.lock").acquire(timeout=0)
        except TimeoutError:
            raise IndexBusyError(
                f"{self.path}: is being watched already; `survidx status` shows how that goes"
            ) from None
        with held:
            yield

    @contextmanager
    def appending(self) -> Iterator[None]:
        """Hold the lock for feedback and areas. It is apart from the writer's, so users can teach during a run."""
        with self._locking():
            held = self._lock("feedback.lock").acquire()
        with held:
            yield

    @contextmanager
    def alerting(self) -> Iterator[None]:
        """Hold the lock for lookouts and alerts. Take it before `appending`, where both are needed."""
        with self._locking():
            held = self._lock("lookouts.lock").acquire()
        with held:
            for path in self.lookouts_file.parent.glob(f"*{UNFINISHED_SUFFIX}"):  # a killed writer's, with pictures
                delete(path)
            yield

    @contextmanager
    def delivering(self) -> Iterator[bool]:
        """Hold the lock for sending alerts, unless another sender has it. Yields whether it is held."""
        lock = self._lock("delivery.lock")
        with suppress(TimeoutError), self._locking():
            lock.acquire(timeout=0)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        # A marker file in place of a lock would outlive a killed run, and stop all later ones.
        return FileLock(self.path / name, mode=0o600, fallback_to_soft=False)

    @contextmanager
    def _locking(self) -> Iterator[None]:
        """Turn a refusal to make the folder or a lock in it into one line."""
        try:
            yield
        except TimeoutError:
            raise
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise unwritable(self.path, error) from None
            raise SurvidxError(
                f"{self.path}: its file system has no file locks (flock), which keep two runs from writing at once; "
                "mount the share with locking, or keep the index on a local disk"
            ) from None
