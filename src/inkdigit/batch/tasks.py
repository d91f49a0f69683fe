"""Divide the inputs into pieces of work for threads, or for other machines."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from inkdigit.batch.sources import Source, is_document, name_of, pages_of
from inkdigit.pictures.decoding import Decoded, page_areas
from inkdigit.runtime.errors import InkdigitError

# Files within these limits travel as they are. Others are decoded first, and travel as pages.
SENT_BYTES, SENT_PAGES = 32 << 20, 4
BATCH_BYTES, BATCH_FILES = 128 << 10, 16  # Small files share a trip, which costs a few ms.


class Task(NamedTuple):
    file: str
    content: Source | tuple[int, Decoded]  # To be decoded, or one decoded page with its number.

    def pages(self) -> Iterable[tuple[int, Decoded]]:
        if isinstance(self.content, tuple):
            return [self.content]
        return enumerate(pages_of(self.content), 1)


def local_batches(sources: Iterable[Source]) -> Iterator[list[Task]]:
    """A picture is decoded by its thread. A document is decoded here, to share its pages out."""
    for source in sources:
        task = Task(name_of(source), source)
        yield from _by_page(task) if is_document(task.file) else [[task]]


def remote_batches(sources: Iterable[Source]) -> Iterator[list[Task]]:
    """Tasks that hold their own content, since workers cannot open this machine's files."""
    batch: list[Task] = []
    size = 0
    for source in sources:
        name, content = name_of(source), _sendable(source)
        if content is not None:
            batch.append(Task(name, content))
            size += len(content)
        if batch and (content is None or size >= BATCH_BYTES or len(batch) == BATCH_FILES):
            yield batch
            batch, size = [], 0
        if content is None:
            yield from _by_page(Task(name, source))
    if batch:
        yield batch


def _by_page(task: Task) -> Iterator[list[Task]]:
    return ([Task(task.file, page)] for page in task.pages())


def _sendable(source: Source) -> bytes | None:
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            content = path.read_bytes() if 0 < path.stat().st_size <= SENT_BYTES else None
        else:
            content = source if isinstance(source, bytes) else None
        if content and is_document(name_of(source)):
            return content if len(page_areas(content, SENT_PAGES + 1)) <= SENT_PAGES else None
    except (OSError, InkdigitError):  # Decoding it here gives the error row.
        return None
    return content
