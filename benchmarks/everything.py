"""Time every feature through each interface, on a usual input and on one ten times as large.

The command line is timed whole, against the peer's whole script. Python and HTTP are timed from
the call to the result, against the peer's own work after its imports and set-up.
"""

import functools
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import inputs
import typer
from common import INKDIGIT, Measured, measure, peer, show
from service import Client, peak_megabytes, server

CALLER = """
import pathlib, sys, time
from inkdigit import *
source, out = map(pathlib.Path, sys.argv[1:])
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""
PEERS = {
    "RapidOCR": ("peer_rapidocr.py", "pages"),
    "RapidOCR's recogniser": ("peer_rapidocr.py", "crops"),
    "img2table": ("peer_img2table.py",),
    "Tesseract": ("peer_tesseract.py",),
    "Keras": ("peer_keras.py", "predict"),
    "one-epoch recipe": ("peer_one_epoch.py", "0"),
    "pandas": ("peer_loading.py", "table"),
    "Pillow": ("peer_loading.py", "archive"),
}


class Feature(NamedTuple):
    make: Callable[[Path, int], None]
    suffix: str
    size: int
    command: str  # IN is the input, ALL is each file in it, and OUT is free.
    python: str
    peers: tuple[str, ...] = ()
    route: str = ""  # Over HTTP.


READ = "read IN --out OUT", "write_readings(Reader().read_all(source), out)"
LOAD = "explore IN", "load_data(source)"
FEATURES = {
    "read-pages": Feature(inputs.pages, "", 4, *READ, ("RapidOCR", "Tesseract"), "read"),
    "read-crops": Feature(
        inputs.crops, "", 100, *READ, ("RapidOCR's recogniser", "Tesseract"), "read"
    ),
    "read-pdf": Feature(inputs.pdf, ".pdf", 5, *READ, route="read"),
    "table": Feature(
        inputs.tables,
        "",
        2,
        "table IN --out OUT",
        "TableReader().read_to(source, out)",
        ("img2table",),
        "table",
    ),
    "form": Feature(
        inputs.forms,
        "",
        4,
        "form TEMPLATE IN --out OUT",
        "FormReader(source / 'template.toml').read_to(source, out)",
        ("RapidOCR",),
        "form",
    ),
    "train": Feature(
        inputs.npz,
        ".npz",
        60_000,
        "train quick --data IN --out OUT",
        "train('quick', data=source, out=out)",
        ("one-epoch recipe",),
    ),
    "predict": Feature(
        inputs.npz,
        ".npz",
        60_000,
        "predict IN --out OUT",
        "predict(source).to_csv(out)",
        ("Keras",),
    ),
    "evaluate": Feature(
        inputs.npz,
        ".npz",
        60_000,
        "evaluate general --data IN --report OUT",
        "evaluate('general', source).save_report(out)",
        ("Keras",),
    ),
    "explore": Feature(
        inputs.npz, ".npz", 60_000, "explore IN --report OUT", "explore(source).save_report(out)"
    ),
    "load-csv": Feature(inputs.table, ".csv", 42_000, *LOAD, ("pandas",)),
    "load-zip": Feature(inputs.archive, ".zip", 6000, *LOAD, ("Pillow",)),
    "ensemble": Feature(
        inputs.models, "", 3, "ensemble ALL --out OUT", "ensemble([*source.iterdir()], out)"
    ),
    "teach": Feature(
        inputs.crops, "", 100, "teach IN --out OUT --steps 30", "teach(source, out, steps=30)"
    ),
}


def files_in(source: Path) -> list[Path]:
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    return [
        path for path in files if path.name not in ("labels.csv", "template.toml", inputs.BLANK)
    ]


def over_http(route: str, source: Path) -> Measured:
    names = {"template": "template.toml", "picture": inputs.BLANK} if route == "form" else {}
    others = {field: (source / name).read_bytes() for field, name in names.items()}
    with server() as (port, process), ThreadPoolExecutor(4) as threads:
        client, contents = Client(port), [path.read_bytes() for path in files_in(source)]
        client.post("warm-up", b"")
        post = functools.partial(client.post, "x", path=f"/api/{route}", **others)
        started = time.perf_counter()
        assert {status for status, _ in threads.map(post, contents)} == {200}
        return Measured(time.perf_counter() - started, peak_megabytes(process), "")


def interfaces(feature: Feature, source: Path, out: Path) -> dict[str, Measured]:
    words = {"IN": [source], "ALL": files_in(source), "OUT": [out / "command"]}
    words["TEMPLATE"] = [source / "template.toml"]
    command = [part for word in feature.command.split() for part in words.get(word, [word])]
    results = {"command line": measure(*INKDIGIT, *command)}
    called = measure(sys.executable, "-c", CALLER.format(feature.python), source, out / "python")
    results["Python"] = called._replace(seconds=called.json)
    shutil.rmtree(out, ignore_errors=True)
    return results | ({"HTTP": over_http(feature.route, source)} if feature.route else {})


@functools.cache
def peer_on(name: str, source: Path) -> Measured:
    return peer(*PEERS[name], *files_in(source))


def cell(ours: Measured, interface: str, peers: list[Measured]) -> str:
    times = (p.seconds if interface == "command line" else p.json["seconds"] for p in peers)
    ratios = "".join(f", {seconds / ours.seconds:.1f}x" for seconds in times)
    return f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB{ratios}"


def main(features: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """FEATURES are names from this file's table; by default, all of them."""
    for arguments in (["--help"], ["recipes"]):
        seconds = sorted(measure(*INKDIGIT, *arguments).seconds for _ in range(7))[3]
        show(*arguments, f"{seconds:.3f} s")
    with TemporaryDirectory() as scratch:
        for name in features or FEATURES:
            feature = FEATURES[name]
            for size in (feature.size, 10 * feature.size):
                source = Path(scratch, f"{feature.make.__name__}-{size}{feature.suffix}")
                if not source.exists():
                    feature.make(source, size)
                results = interfaces(feature, source, Path(scratch, "out"))
                peers = [peer_on(each, source) for each in feature.peers]
                cells = (f"{way} {cell(ours, way, peers)}" for way, ours in results.items())
                show(name, f"{size:,}", *cells, ", ".join(feature.peers))


if __name__ == "__main__":
    typer.run(main)
