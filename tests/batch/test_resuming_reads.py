"""An output file: what may replace it, and what `--resume` adds to it."""

import contextlib
import os
import random
import shutil
import signal
import stat
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image
from support import COMMAND, cli, encoded, picture_of, refusal, rows_of, running, wait_until

import inkdigit


def scan(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(encoded(picture_of(text)))


def table(path="a.csv"):
    return [(row["file"], row["text"]) for row in rows_of(Path(path).read_text("utf-8-sig"))]


@pytest.fixture
def months():
    for month, texts in (("jan", ("20", "35")), ("feb", ("48", "57", "63"))):
        for index, text in enumerate(texts):
            scan(f"{month}/{index}.png", text)
    first, *others = [Image.fromarray(picture_of(text)) for text in ("-12", "34", "56")]
    first.save("feb/pages.tif", save_all=True, append_images=others)


class Interrupted(inkdigit.Reader):
    """Stops as Ctrl-C would, once it has read so many pages."""

    left = 0

    def _read_picture(self, *arguments):
        self.left -= 1
        if self.left < 0:
            raise KeyboardInterrupt
        return super()._read_picture(*arguments)


@pytest.fixture(scope="module")
def interrupt():
    reader = Interrupted()

    def run(pages, *arguments, **options):
        reader.left = pages
        with contextlib.suppress(KeyboardInterrupt):
            reader.read_to(*arguments, **options)

    return run


EDITS = {
    "no final newline": lambda text: text.rstrip(),
    "sorted": lambda text: "\n".join(
        [text.splitlines()[0], *sorted(text.splitlines()[1:], reverse=True)]
    ),
    "corrected": lambda text: text.replace(",35,", ",36,").replace(",ok,", ",checked,"),
    "Windows": lambda text: (
        "\ufeff" + text.lstrip("\ufeff").replace("\r", "").replace("\n", "\r\n")
    ),
    "pages with points": lambda text: text.replace(",1,", ",1.0,"),
    "an empty row and a total": lambda text: text.rstrip() + "\n,,,,,\nTotal,,55\n",
}


@pytest.mark.parametrize("seed", range(25))
def test_after_any_edit_and_any_interruption_resuming_only_adds(months, reader, interrupt, seed):
    rng, out, journal = random.Random(seed), Path("a.csv"), Path("a.csv.partial")
    reader.read_to("jan", out)
    for _ in range(3):
        out.write_bytes(rng.choice([*EDITS.values()])(out.read_bytes().decode()).encode())
        kept = out.read_bytes()
        folders = [
            rng.choice([Path(name), Path(name).resolve()]) for name in rng.sample(["jan", "feb"], 2)
        ]
        interrupt(rng.randrange(6), folders, out, resume=True)
        assert out.read_bytes().startswith(kept)
        if journal.exists():  # A kill can cut it anywhere after its first line.
            content = journal.read_bytes()
            journal.write_bytes(content[: rng.randint(content.index(b"\n") + 1, len(content))])
    reader.read_to(["jan", "feb"], out, resume=True)
    assert out.read_bytes().startswith(kept)
    rows = [row for row in rows_of(out.read_text("utf-8-sig")) if row["page"]]
    counts = Counter((Path(row["file"]).resolve(), row["page"][0]) for row in rows)
    assert list(counts.values()) == [1] * 8
    assert not journal.exists()


@pytest.mark.parametrize("out", ["a.csv", "a.jsonl"])
def test_a_second_month_that_was_interrupted_joins_the_first(months, reader, interrupt, out):
    reader.read_to("jan", out)
    interrupt(2, "feb", out)
    reader.read_to("feb", out, resume=True)
    reader.read_to(["jan", "feb"], f"whole-{out}")
    assert Path(out).read_text() == Path(f"whole-{out}").read_text()


def test_rows_are_added_in_the_form_that_a_spreadsheet_saved(months, reader):
    Path("a.csv").write_text(
        "Marks\nStatus;File;Page;Text;Confidence;Message;Who\nok;jan/0.png;1;21;1;;me\n"
    )
    reader.read_to("jan", "a.csv", resume=True)
    *_, first, second = Path("a.csv").read_text().splitlines()
    assert (first, second.split(";")[1:4]) == ("ok;jan/0.png;1;21;1;;me", ["jan/1.png", "1", "35"])


def test_a_file_is_known_by_what_it_is(months, reader, monkeypatch):
    reader.read_to(["jan", Path("jan").resolve()], "a.csv")
    Path("jan").rename("january")
    shutil.copy("january/0.png", "january/copy.png")
    monkeypatch.chdir("feb")
    assert reader.read_to("../january", "../a.csv", resume=True) == (1, 0, 2)
    assert table("../a.csv") == [
        ("jan/0.png", "20"),
        ("jan/1.png", "35"),
        ("../january/copy.png", "20"),
    ]


def test_rescanned_and_failed_files_are_read_again(months, reader):
    Path("jan/2.png").write_text("no picture")
    reader.read_to("jan", "a.csv")
    assert reader.read_to("jan", "a.csv", resume=True).failed == 1
    assert len(table()) == 3
    scan("jan/0.png", "27")
    scan("jan/2.png", "84")
    for _ in range(2):
        reader.read_to("jan", "a.csv", resume=True)
    assert [text for _, text in table()] == ["20", "35", "", "27", "84"]
    assert "has changed" in rows_of(Path("a.csv").read_text())[3]["message"]


def test_rows_with_no_ledger_are_known_by_name_or_refused(months, reader, monkeypatch):
    inkdigit.write_readings(reader.read_all("jan"), "a.csv")
    monkeypatch.chdir("jan")
    with pytest.raises(inkdigit.InkdigitError, match="may or may not be"):
        reader.read_to(".", "../a.csv", resume=True)
    monkeypatch.chdir("..")
    assert reader.read_to(Path("jan").resolve(), "a.csv", resume=True).skipped == 2


def test_resuming_keeps_earlier_copies(months):
    for month in ("jan", "feb"):
        cli("read", month, "--out", "a.csv", "--annotate", "copies", "--resume")
    assert len(list(Path("copies").iterdir())) == 8


def test_a_killed_command_blocks_no_other_and_resumes_with_its_own_model(months):
    for index in range(400):
        os.link("jan/0.png", f"jan/more-{index}.png")
    arguments, journal = ["read", "jan", "--out", "a.txt"], Path("a.txt.partial")
    with running([*COMMAND, *arguments]) as process:
        wait_until(lambda: journal.exists() and journal.stat().st_size > 5000)
        process.send_signal(signal.SIGSTOP)
        assert "Another command" in refusal(*arguments)
    assert not Path("a.txt").exists()
    assert "another model" in refusal(*arguments, "--resume", "--model", "general")
    cli(*arguments, "--resume")
    assert len(Path("a.txt").read_text().splitlines()) == 402


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("a.xlsx", bytes, "is finished"),
        ("a.txt", bytes, "is finished"),
        ("a.csv", lambda content: content + b'"open', "never closed"),
        ("a.csv", lambda content: content + b"caf\xe9", "not UTF-8"),
        ("a.jsonl", lambda content: content[:-9], "line 2"),
    ],
)
def test_what_cannot_be_added_to_is_left_alone(months, reader, name, edit, cause):
    reader.read_to("jan", name)
    Path(name).write_bytes(before := edit(Path(name).read_bytes()))
    with pytest.raises(inkdigit.InkdigitError, match=cause):
        reader.read_to("feb", name, resume=True)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "read jan --out jan/labels.csv",
        "read jan --out jan/labels.csv --resume",
        "teach jan --out jan/labels.csv",
        "predict jan/0.png --out jan/labels.csv",
        "evaluate general --report jan/labels.csv",
        "ensemble general general --out run/model.onnx",
        "ensemble general general --out single.onnx",
        "evaluate general --report run/report.html",
    ],
)
def test_a_command_replaces_only_its_own_kind_of_result(months, weak_run, command):
    for index in range(5):
        scan(f"jan/{index}.png", "20")
    Path("jan/labels.csv").write_text(
        "file,text\n" + "".join(f"{index}.png,20\n" for index in range(5))
    )
    shutil.copytree(weak_run.folder, "run")
    weak_run.model.save("single.onnx")
    target = Path(command.removesuffix(" --resume").split()[-1])
    before = target.read_bytes()
    assert str(target) in cli(*command.split(), status=2).stderr
    assert target.read_bytes() == before


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt", "a.xlsx"])
def test_a_replaced_file_keeps_its_permissions(months, reader, name):
    reader.read_to("jan", name)
    Path(name).chmod(0o600)
    reader.read_to("feb", name)
    assert {
        stat.S_IMODE(path.stat().st_mode) for path in (Path(name), Path(f".{name}.inputs"))
    } == {0o600}


def test_writing_to_standard_output_by_name_keeps_a_log(months):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run(
            [*COMMAND, "read", "jan/0.png", "--out", "/dev/stdout"], stdout=log, check=True
        )
    assert Path("log").read_text() == "earlier\njan/0.png: 20\n"


def test_names_in_any_script_reach_excel_and_teach_unchanged(reader):
    names = ["9.41\u202fAM.png", "伝票\u30001.png"]
    for name in names:
        scan(name, "20")
    reader.read_to(names, "a.csv")
    assert Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [file for file, _ in table()] == names
    piped = cli(
        "read", names[1], "--format", "jsonl", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert names[1] in piped.stdout


def test_resuming_needs_a_file():
    assert "needs --out" in refusal("read", "a.png", "--resume", status=2)
