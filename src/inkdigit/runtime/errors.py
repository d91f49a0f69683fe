"""The errors that inkdigit expects. Each message is one line with the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class InkdigitError(Exception):
    """A failure that the user can mend."""


class UsageError(InkdigitError):
    """A call whose arguments cannot work, whatever the inputs hold."""


class LimitError(InkdigitError):
    """An input past one of the stated limits."""


@contextmanager
def needs_extra(extra: str, job: str) -> Iterator[None]:
    """Wrap the imports that only one of the package's extras provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InkdigitError(
            f"{job} needs the `{extra}` extra ({error.name} is missing). "
            f"Run pip install '.[{extra}]' in a clone of inkdigit."
        ) from error
