"""Find the recordings under a folder."""

import os
import re
import stat
from collections.abc import Iterator

from survidx.errors import SurvidxError, UnreadableFileError
from survidx.media import formats
from survidx.system import is_litter
from survidx.trouble import unreadable

_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".m4s", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".asf", ".wmv", ".flv", ".ts", ".mts", ".m2ts"),
    *(".mpg", ".mpeg", ".vob", ".dav", ".dav_", ".264", ".h264", ".265", ".h265", ".hevc", ".mjpeg", ".mjpg", ".bvr"),
)
_INIT = re.compile(r"init(?:[-_].*)?\.(?:mp4|m4s)", re.IGNORECASE)
_URL = re.compile(r"([a-z][a-z0-9+.-]+):/(?:/|(?<=rtsp:/)|(?<=http:/)|(?<=https:/))", re.IGNORECASE)

Found = tuple[str, os.stat_result] | UnreadableFileError


def walk(root: str) -> Iterator[Found]:
    """Every ordinary file at or under `root`, in order of name, and an error for whatever cannot be looked at.

    Links are followed, each folder once. Hidden files and the folders that NAS and desktop systems keep for
    themselves are left out, unless `root` is one.
    """
    try:
        status = os.stat(root)
    except OSError as error:
        yield unreadable(root, error)
        return
    if not stat.S_ISDIR(status.st_mode):
        yield root, status
        return
    seen = set()
    ahead: list[Found] = [(root, status)]
    linked: list[Found] = []  # folders behind links wait, so that a folder is known by its real name if it can be
    while ahead or linked:
        found = ahead.pop() if ahead else linked.pop(0)
        if isinstance(found, UnreadableFileError) or stat.S_ISREG(found[1].st_mode):
            yield found
        elif stat.S_ISDIR(found[1].st_mode) and (identity := _identity(*found)) not in seen:
            seen.add(identity)
            ahead.extend(reversed(list(_entries(found[0], linked))))


def is_gone(path: str) -> bool:
    """Whether nothing has this name. A dead link is not gone, nor is a file that a failing disk will not show."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_left_out(name: str) -> bool:
    return name.startswith(".") or is_litter(name)


def _identity(path: str, status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _entries(folder: str, linked: list[Found]) -> Iterator[Found]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield unreadable(folder, error)
        return
    for entry in entries:
        if is_left_out(entry.name):
            continue
        try:
            found = entry.path, os.stat(entry.path)  # on Windows `entry.stat()` lags behind a file that is growing
            if entry.is_symlink() and entry.is_dir():
                linked.append(found)
            else:
                yield found
        except OSError as error:
            # A recorder deletes old files at any moment; but a dead link to a video or a folder is missing footage.
            is_dead_folder = isinstance(error, FileNotFoundError) and "." not in entry.name
            is_dead_link = entry.is_symlink() and (_has_video_suffix(entry.name) or is_dead_folder)
            if is_dead_link or not (entry.is_symlink() or isinstance(error, FileNotFoundError)):
                yield unreadable(entry.path, error)


def looks_like_video(path: str) -> bool:
    """Whether a file has a video's suffix or a video's opening bytes, and so must be indexed or reported."""
    is_init = _INIT.fullmatch(os.path.basename(path))
    if _has_video_suffix(path) and not is_init:
        return True
    try:
        head = formats.read_head(path)
        if is_init:
            with open(path, "rb") as file:
                whole = file.read(1 << 16)
            return not (b"mvex" in whole and b"moof" not in whole)  # a header for pieces, and no footage
    except (UnreadableFileError, OSError):
        return bool(is_init)
    return formats.sniff(head) is not None


def _has_video_suffix(name: str) -> bool:
    return name.lower().endswith(_VIDEO_SUFFIXES)


def refuse_url(text: str) -> None:
    """Raise `SurvidxError` if `text` is a URL. Only its scheme is repeated, as any other part may hold a password."""
    if not (url := _URL.match(text)):
        return
    if url[1].lower() == "file":
        raise SurvidxError("file://… is a URL; give the path alone, without file://")
    raise SurvidxError(
        f"{url[1]}://… is a URL, and only files are read; record it to files and ingest their folder, for example: "
        "ffmpeg -i URL -an -c copy -f segment -segment_time 600 -reset_timestamps 1 -strftime 1 "
        "gate/%Y-%m-%d-%H-%M-%S.mkv"
    )
