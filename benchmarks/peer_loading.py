"""The usual ways to load data: `table CSV` or `archive ZIP`. Prints one JSON object."""

import io
import json
import sys
import time
import zipfile

import numpy as np
from PIL import Image


def pillow_loop(archive: str) -> np.ndarray:
    with zipfile.ZipFile(archive) as files:
        pictures = (Image.open(io.BytesIO(files.read(name))) for name in files.namelist())
        return np.stack([np.asarray(picture.convert("L").resize((28, 28))) for picture in pictures])


if __name__ == "__main__":
    kind, path = sys.argv[1:]
    load = pillow_loop
    if kind == "table":
        from pandas import read_csv as load
    started = time.perf_counter()
    load(path)
    print(json.dumps({"seconds": time.perf_counter() - started}))
