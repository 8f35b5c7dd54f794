"""Expected failures. Each message is one line: the file, the cause and the remedy."""


class SurvidxError(Exception):
    """A job could not be done, and nothing was lost."""

    exit_status = 1


class UsageError(SurvidxError):
    """The request itself is wrong, whatever the index holds."""

    exit_status = 2


class UnreadableFileError(SurvidxError):
    """A video or an image cannot be read at all."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class DamagedIndexError(SurvidxError):
    """A file of the index folder is missing or fails its checksum."""


class IndexBusyError(SurvidxError):
    """Another process is writing the index."""
