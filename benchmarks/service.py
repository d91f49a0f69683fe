"""The HTTP service on loopback: latency, throughput beside the command line, and a soak."""

import contextlib
import http.client
import io
import json
import re
import subprocess
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer
from common import INKDIGIT, measure, median_seconds, show
from PIL import Image, ImageDraw

BOUNDARY = "inkdigit-benchmark"


class Client(threading.local):
    """A connection for each thread. The standard library leaves the most time to the server."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def post(
        self, name: str, content: bytes, path: str = "/api/read", **others: bytes
    ) -> tuple[int, object]:
        head = '--{}\r\nContent-Disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
        parts = (
            head.format(BOUNDARY, field, name).encode() + part + b"\r\n"
            for field, part in {"file": content, **others}.items()
        )
        body = b"".join([*parts, f"--{BOUNDARY}--\r\n".encode()])
        headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
        self.connection.request("POST", path, body, headers)
        response = self.connection.getresponse()
        return response.status, json.loads(response.read())


@contextlib.contextmanager
def server() -> Iterator[tuple[int, int]]:
    """A fresh server's port and process id."""
    with subprocess.Popen(
        [*INKDIGIT, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield int(re.search(r":(\d+)", process.stderr.readline())[1]), process.pid
        finally:
            process.terminate()


def peak_megabytes(process: int) -> float:
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])
        * 1024
        / 1e6
    )


def drawing() -> bytes:
    """A 7, as the page's pad sends it."""
    pad, buffer = Image.new("RGBA", (640, 240), "white"), io.BytesIO()
    ImageDraw.Draw(pad).line([(250, 50), (340, 50), (285, 190)], "#1c2330", 9)
    pad.save(buffer, "png")
    return buffer.getvalue()


def soak(client: Client, process: int, good: list[bytes], count: int) -> None:
    expected = [client.post("", content)[1][0]["text"] for content in good]
    bad = [b"", b"not a picture", good[0][:300], b"%PDF-1.7 and nothing more"]

    def outcome(index: int) -> str:
        if index % 10 == 9:
            return f"bad: {client.post('bad', bad[index // 10 % len(bad)])[0]}"
        status, answer = client.post(str(index), good[index % len(good)])
        paired = status == 200 and (answer[0]["file"], answer[0]["text"]) == (
            str(index),
            expected[index % len(good)],
        )
        return f"good: {status}" + ("" if paired else ", wrong answer")

    with ThreadPoolExecutor(32) as threads:
        for start in range(0, count, count // 5):
            outcomes = Counter(threads.map(outcome, range(start, start + count // 5)))
            show(
                f"soak to {start + count // 5}",
                dict(outcomes),
                f"peak {peak_megabytes(process):.0f} MB",
            )


def main(data: Path, requests: int = 10_000) -> None:
    """DATA has the folders `pages` and `amounts`."""
    with server() as (port, process):
        client, seven = Client(port), drawing()
        seconds = median_seconds(lambda: client.post("pad.png", seven, "/api/explain"), 200)
        show("a drawn digit", f"{1000 * seconds:.1f} ms")
        contents = {}
        for name, rounds in (("pages", 3), ("amounts", 4)):
            files = [
                path for path in sorted((data / name).iterdir()) if path.suffix != ".csv"
            ] * rounds
            contents[name] = [path.read_bytes() for path in files]
            with ThreadPoolExecutor(8) as threads:
                ours = median_seconds(
                    lambda c=contents[name]: list(threads.map(client.post, ["x"] * len(c), c)), 1
                )
            command = (
                measure(*INKDIGIT, "read", *files).seconds
                - measure(*INKDIGIT, "read", files[0]).seconds
            )
            show(
                f"{name}, 8 clients",
                f"{len(files) / ours:.0f} a second",
                f"{command / ours:.0%} of the command line's, less its start-up",
            )
        soak(
            Client(port),
            process,
            [*contents["amounts"][:90], *contents["pages"][:3], *[seven] * 8],
            requests,
        )


if __name__ == "__main__":
    typer.run(main)
