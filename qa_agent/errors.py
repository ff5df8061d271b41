"""The failures that a user is told about in one line, each with its exit status."""

from collections.abc import Iterator


class QaError(Exception):
    """Something failed. The message gives the cause and the next step."""

    exit_status = 1


class UsageError(QaError):
    """A flag, setting or file of the user's is wrong."""

    exit_status = 2


class Refused(QaError):
    """The request was understood, and will not be carried out."""

    exit_status = 3


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and each that led to it."""
    while error is not None:
        yield error
        for member in getattr(error, "exceptions", ()):
            yield from causes(member)
        error = error.__cause__
