"""Data sets as other tools and other people lay them out."""

import gzip
import re
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image
from support import cli, encoded, rows_of

import inkdigit

LABELS = "37373737"


@pytest.fixture(scope="module")
def images(mnist):
    return np.stack(
        [mnist.test.images[mnist.test.labels == int(label)][n] for n, label in enumerate(LABELS)]
    )


def zipped(files):
    with zipfile.ZipFile("set.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "set.zip"


def pictures(images, name):
    """`name` makes each picture's from its number and its label."""
    return {
        name(n, label): encoded(image)
        for n, (label, image) in enumerate(zip(LABELS, images, strict=True))
    }


def listing(header, row):
    return "\n".join([header, *(row(n, label) for n, label in enumerate(LABELS))])


def pixel_rows(images, firsts):
    return "\n".join(
        ",".join([*first, *map(str, image.ravel())])
        for first, image in zip(firsts, images, strict=True)
    )


def plain(n, label):
    return f"{n}.png"


LAYOUTS = {
    "named splits": (lambda n, c: f"{'training_set' if n < 6 else 'testSet'}/{c}/{n}.png", {}),
    "writers outside": (lambda n, c: f"{'alice' if n < 4 else 'bob'}/{c}/{n}.png", {}),
    "numbered writers outside": (lambda n, c: f"{11 + n // 4}/{c}/{n}.png", {}),
    "writers inside": (lambda n, c: f"{c}/{'alice' if n < 4 else 'bob'}/{n}.png", {}),
    "many spellings": (
        plain,
        {
            "labels.csv": listing(
                "file,text",
                lambda n, c: f"{n}.png,{[c, c + '.0', '0' + c, chr(0xFF10 + int(c))][n // 2]}",
            )
        },
    ),
    "EasyOCR": (plain, {"labels.csv": listing("filename,words", lambda n, c: f"{n}.png,{c}")}),
    "Label Studio": (
        plain,
        {
            "project-1.csv": listing(
                "id,image,choice", lambda n, c: f"{n},/data/upload/1/0a1b2c3d-{n}.png,{c}"
            )
        },
    ),
    "Roboflow": (
        lambda n, c: f"train/{n}.png",
        {
            "train/_classes.csv": listing(
                "filename, 3, 7", lambda n, c: f"{n}.png, {1 - n % 2}, {n % 2}"
            )
        },
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_picture_gets_its_own_class(images, name):
    naming, tables = LAYOUTS[name]
    data = inkdigit.load_data(zipped(pictures(images, naming) | tables))
    assert data.classes == ("3", "7")
    found = {
        Path(file).stem: data.classes[label]
        for s in (data.train, data.test)
        for file, label in zip(s.ids, s.labels, strict=True)
    }
    assert found == {str(n): label for n, label in enumerate(LABELS)}


@pytest.mark.parametrize(
    ("naming", "tables", "cause"),
    [
        (lambda n, c: f"train/images/{n}.png", {"train/labels/0.txt": "0 .5 .5 1 1"}, "YOLO"),
        (lambda n, c: f"{n // 4}/{c}/{n}.png", {}, "cannot tell which folder"),
        (plain, {"labels.csv": "file,text\n0.png,3\n1.png,#N/A"}, "row 3: the label is missing"),
        (plain, {"labels.csv": "file,text\n0.png,NaN"}, "row 2: the label is missing"),
    ],
)
def test_what_has_no_clear_classes_is_refused(images, naming, tables, cause):
    with pytest.raises(inkdigit.InkdigitError, match=cause):
        inkdigit.load_data(zipped(pictures(images, naming) | tables))


def test_test_pictures_under_one_listing_stay_out_of_training(images):
    files = pictures(images, lambda n, c: f"{'train' if n < 4 else 'test'}/{n}.png")
    table = listing("file,text", lambda n, c: f"{[*files][n]},{c}")
    shutil.unpack_archive(zipped(files | {"labels.csv": table}), "set")
    for source in ("set.zip", "set", "set/labels.csv"):
        assert inkdigit.load_data(source).test.ids.tolist() == [*files][4:]


@pytest.mark.parametrize("test", ["eval-00000.parquet", "partial-test/0000.parquet"])
def test_parquet_splits_go_by_whole_words(images, test):
    for name, rows in (("train-latest.parquet", slice(6)), (test, slice(6, 8))):
        Path("hub", name).parent.mkdir(parents=True, exist_ok=True)
        columns = {"image": list(map(encoded, images[rows])), "label": list(LABELS[rows])}
        pyarrow.parquet.write_table(pyarrow.table(columns), Path("hub", name))
    data = inkdigit.load_data("hub")
    assert (len(data.train), len(data.test), data.notes) == (6, 2, ())


def test_kaggles_own_zip_and_folder(images):
    header = ",".join(f"pixel{index}" for index in range(784))
    files = {
        "train.csv": f"label,{header}\n{pixel_rows(images, LABELS)}",
        "test.csv": f"{header}\n{pixel_rows(images[:3], [()] * 3)}",
        "sample_submission.csv": "ImageId,Label\n1,0",
    }
    shutil.unpack_archive(zipped(files), "kaggle")
    for source in ("set.zip", "kaggle"):
        assert len(inkdigit.load_data(source).train) == 6
        assert inkdigit.predict(source).labels == list("373")


def test_a_zip_of_idx_files(images):
    files = {
        "mnist/train-images-idx3-ubyte.gz": gzip.compress(
            struct.pack(">4I", 0x803, 8, 28, 28) + images.tobytes()
        ),
        "mnist/train-labels-idx1-ubyte": struct.pack(">2I", 0x801, 8) + bytes(map(int, LABELS)),
    }
    assert inkdigit.evaluate("general", zipped(files)).accuracy == 1


def test_emnist_as_csv_is_set_upright(images):
    Path("emnist-digits-test.csv").write_text(pixel_rows(images.swapaxes(1, 2), LABELS))
    assert inkdigit.evaluate("general", "emnist-digits-test.csv").accuracy == 1


@pytest.mark.parametrize(("column", "given", "written"), [("id", "312", "312"), ("", "012", "123")])
def test_predictions_keep_a_tables_own_ids(images, column, given, written):
    header = ",".join([column, *(f"pixel{index}" for index in range(784))])
    Path("test.csv").write_text(f"{header}\n{pixel_rows(images[:3], given)}")
    assert [row["ImageId"] for row in rows_of(cli("predict", "test.csv").stdout)] == list(written)


def test_a_reports_ids_are_the_users_own_rows(mnist):
    few = mnist.train.take(slice(500))
    run = inkdigit.train("mlp", data=(few.images, few.labels), epochs=1)
    captions = re.findall(r"(\d) → \d\n[^<]*?id (\d+)", run.report.read_text())
    assert len(captions) > 20
    assert all(few.labels[int(id)] == int(label) for label, id in captions)
    shown = inkdigit.explore((few.images, few.labels), ids=range(20)).samples()
    assert (shown.images == few.images[:20]).all()


def test_one_square_picture_is_not_a_stack_of_flat_ones(images):
    large = np.asarray(Image.fromarray(images[0]).resize((64, 64)))
    assert inkdigit.predict(large).labels == ["3"]
    tiny = np.stack([np.asarray(Image.fromarray(image).resize((8, 8))).ravel() for image in images])
    assert len(inkdigit.predict(np.tile(tiny, (8, 1))).labels) == 64
