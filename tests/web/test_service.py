import contextlib
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from PIL import Image
from support import FIXTURES, SAMPLE, blank, cli, encoded, huge_png, picture_of, refusal, serving

import inkdigit
from inkdigit.model.graph import with_metadata
from inkdigit.web.guard import MAX_BYTES, MAX_IN_FLIGHT
from inkdigit.web.work import MAX_PAGES


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server, timeout=120) as client:
        yield client


def upload(client, content, name="picture.png", **options):
    return client.post("/api/read", files={"file": (name, content)}, **options)


def document(picture, count):
    page = Image.fromarray(picture)
    return encoded(page, "pdf", save_all=True, append_images=[page] * (count - 1))


def started_upload(client, length):
    """A connection that has promised a body and not sent it."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 30)
    connection.sendall(
        b"POST /api/read HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\n\r\n" % length
    )
    return connection


def test_results_equal_the_command_lines(client):
    for name, content in (("a.jpg", SAMPLE.read_bytes()), ("b.pdf", document(picture_of("58"), 2))):
        Path(name).write_bytes(content)
        printed = cli("read", name, "--format", "jsonl").stdout.splitlines()
        assert upload(client, content, name).json() == list(map(json.loads, printed))


def test_the_api_describes_itself(client):
    description = client.get("/openapi.json").json()
    assert "post" in description["paths"]["/api/read"]
    assert "confidence" in description["components"]["schemas"]["Reading"]["properties"]


@pytest.mark.parametrize(
    "headers", [{"Host": "evil.example"}, {"Origin": "https://evil.example"}, {"Origin": "null"}]
)
def test_foreign_requests_are_refused(client, headers):
    assert upload(client, SAMPLE.read_bytes(), headers=headers).status_code == 403


def test_bad_uploads_are_explained(client):
    for content, status, cause in [
        (b"", 400, "empty"),
        (b"http://127.0.0.1/picture.png", 400, "not a PNG"),
        (SAMPLE.read_bytes()[:3000], 400, "truncated"),
        ((FIXTURES / "locked.pdf").read_bytes(), 400, "password"),
        (huge_png(), 413, "pixels"),
        (document(blank(8, 8), MAX_PAGES + 1), 413, "pages"),
    ]:
        response = upload(client, content)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert client.post("/api/read").status_code == 422
    assert client.post("/api/export", content=b"[1]").status_code == 400


def test_too_many_bytes_are_refused_before_they_are_sent(client):
    with started_upload(client, MAX_BYTES + 1) as connection:
        assert b" 413 " in connection.recv(100)


def test_overload_gets_503_until_the_stalled_uploads_time_out(client):
    def answered_with(status):
        return any(time.sleep(0.1) or upload(client, b"").status_code == status for _ in range(300))

    with contextlib.ExitStack() as stack:
        stalled = [
            stack.enter_context(started_upload(client, 1000)) for _ in range(MAX_IN_FLIGHT + 1)
        ]
        assert answered_with(503)
        assert client.get("/api/health").status_code == 200
        assert answered_with(400)
        assert b" 408 " in stalled[0].recv(100)


def test_slow_documents_do_not_hold_up_a_drawing(client):
    slow = document(picture_of(" / ".join(["1234 5678"] * 8)), 15)
    with ThreadPoolExecutor(4) as threads:
        documents = [threads.submit(upload, client, slow) for _ in range(4)]
        time.sleep(0.3)
        assert upload(client, encoded(picture_of("7"))).json()[0]["text"] == "7"
        assert not any(each.done() for each in documents)
        assert all(len(each.result().json()) == 15 for each in documents)


def test_many_clients_each_get_their_own_answer(client):
    pictures = {str(number): encoded(picture_of(str(number))) for number in range(20, 30)}
    texts = list(pictures) * 16
    with ThreadPoolExecutor(32) as threads:
        answers = threads.map(lambda text: upload(client, pictures[text], text).json()[0], texts)
    assert [(each["file"], each["text"]) for each in answers] == [(text, text) for text in texts]


def test_a_busy_port_is_one_line(client):
    assert "Cannot listen" in refusal("serve", "--port", client.base_url.port)


def test_a_classifier_of_other_classes_serves_readings_and_refuses_only_tables():
    Path("letters.onnx").write_bytes(
        with_metadata(inkdigit.load_model(), classes=tuple("abcdefghij"))
    )
    with serving(0, "--model", "letters.onnx") as (address, _):
        files = {"file": encoded(picture_of("20"))}
        assert httpx.post(f"{address}/api/read", files=files).json()[0]["text"] == "ca"
        assert (
            "cannot read cells" in httpx.post(f"{address}/api/table", files=files).json()["detail"]
        )


def test_ctrl_c_does_not_wait_for_a_stalled_upload_to_time_out():
    with (
        serving() as (address, process),
        httpx.Client(base_url=address) as client,
        started_upload(client, 1000) as stalled,
    ):
        assert client.get("/api/health").status_code == 200
        process.send_signal(signal.SIGINT)
        assert b" 503 " in stalled.recv(100)
        assert process.wait(30) == 0
        assert "Traceback" not in process.stderr.read()
