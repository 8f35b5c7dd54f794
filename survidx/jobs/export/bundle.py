"""An export on the disk: built aside, sealed with checksums, and put in place whole or not at all."""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from survidx.errors import SurvidxError, UsageError
from survidx.records import PathLike
from survidx.render.report import SOURCE_SUMS, SUMS
from survidx.render.text import to_json
from survidx.system import is_litter, name_fault, patiently, sync_file
from survidx.trouble import remedy_for

MANIFEST = "manifest.json"
FORMAT = "survidx export 1"
_OTHER_FILES = {".7z", ".avi", ".csv", ".gz", ".html", ".json", ".mkv", ".mov", ".mp4", ".pdf", ".rar", ".tar", ".tgz"}


def destination(out: PathLike, overwrite: bool, watched: Iterable[str]) -> Path:
    """Where the export may go. `watched` are the folders that are searched for recordings."""
    if not os.fspath(out) or Path(out).suffix.lower() in _OTHER_FILES:
        raise UsageError(f"--out {out}: an export is several files; name a folder, or an archive that ends in .zip")
    if fault := name_fault(Path(out).name):
        raise UsageError(f"--out {out}: {fault}; choose another")
    path = Path(os.path.realpath(os.path.expanduser(out)))
    if not path.parent.is_dir():
        raise SurvidxError(f"{out}: there is no folder {path.parent}; make it first, or choose another place")
    if os.path.ismount(path) or Path.cwd().is_relative_to(path):
        raise SurvidxError(f"{out}: this folder is in use; name a new one inside it, such as {Path(out, 'evidence')}")
    for source in () if _is_archive(path) else watched:
        if path.is_relative_to(os.path.realpath(source)):
            raise SurvidxError(
                f"{out}: this is inside {source}, so the excerpts would be indexed as recordings; "
                "choose another place, or end the name in .zip"
            )
    _require_free(path, overwrite)
    return path


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _require_free(path: Path, overwrite: bool) -> None:
    if not os.path.lexists(path) or (path.is_dir() and not _is_archive(path) and not any(path.iterdir())):
        return
    added = _added_since_export(path)
    if added is None:
        raise SurvidxError(f"{path}: this exists and is not an export, so it is never replaced; choose another name")
    if added:
        raise SurvidxError(
            f"{path}: {added[0]} was added or changed since this was exported; move it, or choose another name"
        )
    if not overwrite:
        raise SurvidxError(f"{path}: an earlier export is there; choose another name, or add --overwrite")


def _added_since_export(path: Path) -> list[str] | None:
    """The files that replacing an export would lose, or None if it is no export."""
    try:
        if _is_archive(path):
            with zipfile.ZipFile(path) as archive:
                manifest = json.loads(archive.read(MANIFEST))
                names = (entry.filename for entry in archive.infolist() if not entry.is_dir())
                sums = {name: hashlib.file_digest(archive.open(name), "sha256").hexdigest() for name in names}  # type: ignore[call-overload]
        else:
            manifest = json.loads((path / MANIFEST).read_bytes())
            sums = sums_in(path) if manifest["format"] == FORMAT else {}
        listed = {file["path"]: file["sha256"] for file in manifest["files"]}
        changed = (name for name, sha256 in sums.items() if listed.get(name) != sha256)
        added = [name for name in changed if name not in (MANIFEST, SUMS) and not is_litter(Path(name).name)]
        return added if manifest["format"] == FORMAT else None
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile):
        return None


@contextmanager
def building(path: Path, overwrite: bool) -> Iterator[Path]:
    """A folder to fill, which then becomes `path`. Only its owner can read it at any time."""
    try:
        aside = Path(tempfile.mkdtemp(".unfinished", ".survidx-export-", path.parent))
        try:
            made = folder = aside / "new"
            folder.mkdir()
            yield folder
            if _is_archive(path):
                made = _archive(folder, aside / "new.zip")
            for entry in (made, *made.rglob("*")):
                _settle(entry)
            _require_free(path, overwrite)  # again, as exporting takes a while
            _swap(made, path, aside / "old")
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    except OSError as error:
        raise SurvidxError(f"{path}: cannot be written ({error.strerror}); {remedy_for(error)}") from None


def _settle(entry: Path) -> None:
    if entry.is_file():
        with entry.open("rb+") as file:
            sync_file(file.fileno())
    try:
        entry.chmod(0o700 if entry.is_dir() else 0o600)
    except OSError:  # a USB stick's file system may know no owners
        return


def _swap(new: Path, path: Path, old: Path) -> None:
    try:
        if path.is_dir():
            patiently(path.rename, old)
        patiently(new.replace, path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)


def _archive(folder: Path, path: Path) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name in _names_in(folder):
            entry = zipfile.ZipInfo.from_file(folder / name, name, strict_timestamps=False)
            entry.external_attr = 0o100600 << 16
            with (folder / name).open("rb") as file, archive.open(entry, "w") as member:
                shutil.copyfileobj(file, member)
    return path


def seal(folder: Path, about: Mapping[str, Any], sources: Mapping[str, str]) -> None:
    """Add the manifest and the lists for `sha256sum -c`. `sources` are the videos' checksums by path."""
    if sources:
        (folder / SOURCE_SUMS).write_bytes(_sum_lines(sources))
    sums = sums_in(folder)
    manifest = {
        "format": FORMAT,
        **about,
        "sources": [{"path": path, "sha256": sha256} for path, sha256 in sources.items()],
        "files": [{"path": name, "sha256": sha256} for name, sha256 in sums.items()],
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, default=to_json) + "\n", "ascii")
    (folder / SUMS).write_bytes(_sum_lines({**sums, MANIFEST: sha256_of(folder / MANIFEST)}))


def _sum_lines(sums: Mapping[str, str]) -> bytes:
    """As `sha256sum` writes them: a line whose name needs escapes begins with a backslash."""
    lines = []
    for path, sha256 in sums.items():
        escaped = path.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
        lines.append(b"\\" * (escaped != path) + os.fsencode(f"{sha256}  {escaped}\n"))
    return b"".join(lines)


def sha256_of(path: PathLike) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sums_in(folder: Path) -> dict[str, str]:
    return {name: sha256_of(folder / name) for name in _names_in(folder)}


def _names_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if not path.is_dir() and not is_litter(path.name))
    return sorted(path.relative_to(folder).as_posix() for path in files)
