"""Hand bytes to Arrow."""

from typing import Any

import pyarrow


def arrow_file(content: bytes | memoryview) -> Any:
    """A copy that Arrow owns. If its threads hold a Python object at exit, the process aborts."""
    buffer = pyarrow.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return pyarrow.BufferReader(buffer)
