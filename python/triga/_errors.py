"""One exception for each status of the C API."""


class Error(Exception):
    """The base of every error that Triga raises."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "triga"


Error.__module__ = "triga"


class InvalidArgumentError(Error, ValueError):
    """An input, option or request is wrong."""


class InvalidModelError(Error):
    """The model or package is malformed."""


class UnsupportedError(Error):
    """Valid, but not something that this build or the allowed devices can do."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class LimitError(Error):
    """Something is too large, or memory ran out."""


class DeviceError(Error):
    """A device failed, and no other that is allowed could take over."""


class CancelledError(Error):
    """The run was cancelled, or its time ran out."""


_BY_STATUS: dict[int, type[Error]] = {
    1: InvalidArgumentError,
    2: InvalidModelError,
    3: UnsupportedError,
    4: FileError,
    5: LimitError,
    6: DeviceError,
    7: CancelledError,
}


def from_status(status: int, message: str, cause: BaseException | None) -> Error:
    error = _BY_STATUS.get(status, Error)(message)
    if cause is not None:
        error.__cause__ = cause
    return error
