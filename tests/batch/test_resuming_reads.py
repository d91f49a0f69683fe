import random
from pathlib import Path

import pytest
from PIL import Image
from support import COMMAND, cli, encoded, picture_of, refusal, rows_of, running, wait_until

import inkdigit
from inkdigit.batch.journal import journal_for

FILES = ["=1.png", "pages.tif", "bad.png", "=1.png", "last.tif"]


@pytest.fixture
def files():
    first, *others = [Image.fromarray(picture_of(text)) for text in ("-12", "34", "56")]
    first.save("=1.png")
    Path("bad.png").write_text("no picture")
    for name in ("pages.tif", "last.tif"):
        first.save(name, save_all=True, append_images=others)
    return FILES


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_output_that_was_cut_anywhere_is_completed(files, reader, format):
    out = Path(f"out.{format}")
    inkdigit.write_readings(reader.read_all(files), out)
    whole = out.read_bytes()
    for end in [0, len(whole), *random.Random(0).sample(range(len(whole)), 12)]:
        out.write_bytes(whole[:end])
        with journal_for(out, format, "models", files, resume=True) as journal:
            for reading in reader.read_all(files, done=journal):
                journal.add(reading)
            inkdigit.write_readings(journal, out)
        assert out.read_bytes() == whole


def test_resuming_keeps_corrections_and_earlier_copies(files):
    Path("more").mkdir()
    Path("more/last.png").write_bytes(encoded(picture_of("789")))
    options = ("--out", "out.csv", "--annotate", "copies", "--resume")
    cli("read", "bad.png", "last.tif", *options, status=1)
    Path("out.csv").write_text(Path("out.csv").read_text().replace(",56,", ",57,"))
    assert "bad.png" in cli("read", "last.tif", "more", *options, status=1).stderr
    texts = [row["text"] for row in rows_of(Path("out.csv").read_text())]
    assert texts == ["", "-12", "34", "57", "789"]
    assert len(list(Path("copies").iterdir())) == 4
    assert not Path("out.csv.partial").exists()


def test_a_killed_run_leaves_the_old_output_and_resumes_with_its_own_model(files):
    arguments = ["read", *["=1.png"] * 400, "--out", "out.txt"]
    Path("out.txt").write_text("old")
    journal = Path("out.txt.partial")
    with running([*COMMAND, *arguments]):
        wait_until(lambda: journal.exists() and journal.stat().st_size > 5000)
    assert Path("out.txt").read_text() == "old"
    assert "another model" in refusal(*arguments, "--resume", "--model", "general")
    cli(*arguments, "--resume")
    assert Path("out.txt").read_text() == "=1.png: -12\n" * 400


def test_a_foreign_table_is_not_continued(files):
    Path("out.csv").write_text("name;age\nx;3\n")
    assert "header" in refusal("read", "=1.png", "--out", "out.csv", "--resume")
    assert Path("out.csv").read_text() == "name;age\nx;3\n"
    assert "needs --out" in refusal("read", "=1.png", "--resume", status=2)
