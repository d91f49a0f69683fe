"""Messages and progress bars. Both go to standard error, and bars only to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from inkdigit.runtime.escaping import printable

OnProgress = Callable[[int, int], None]  # (done, total)


def say(*messages: str) -> None:
    for message in messages:
        print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(label: str, show: bool = True) -> Iterator[OnProgress]:
    if not (show and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
