import gzip
import itertools
import json
import random
import shutil
import struct
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image
from support import cli, encoded, refusal, rows_of

import inkdigit
from inkdigit.datasets.label_table import read_label_table
from inkdigit.datasets.load import load_part
from inkdigit.pictures.ink import to_mnist_form

HEADER = [f"pixel{index}" for index in range(784)]


@pytest.fixture(scope="module")
def few(mnist):
    return mnist.test.take(slice(60))


def assert_loads(source, split):
    part = load_part(source)
    assert (part.images == split.images).all()
    assert [part.classes[label] for label in part.labels] == list(map(str, split.labels))


def table(split, label="first", index=False, header=True, cell=str):
    rows = [(HEADER, "label", "")] if header else []
    for number, (image, name) in enumerate(zip(split.images, split.labels, strict=True)):
        rows.append((list(map(cell, image.ravel().tolist())), str(name), str(number)))
    return [
        [number] * index + [name] * (label == "first") + pixels + [name] * (label == "last")
        for pixels, name, number in rows
    ]


def save(rows, path="data.csv", delimiter=",", ending="\n", encoding="utf-8"):
    Path(path).write_bytes("".join(delimiter.join(row) + ending for row in rows).encode(encoding))
    return path


def idx(array):
    return (
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape)
        + array.astype(np.uint8).tobytes()
    )


@pytest.mark.parametrize(
    ("label", "index", "header"), list(itertools.product(("first", "last", None), (0, 1), (0, 1)))
)
def test_csv_columns_in_any_usual_order(few, label, index, header):
    path = save(table(few, label, index, header))
    if label:
        assert_loads(path, few)
    else:
        part = load_part(path)
        assert part.labels is None
        assert (part.images == few.images).all()


@pytest.mark.parametrize("seed", range(25))
def test_csv_as_spreadsheets_save_it(few, seed):
    rng = random.Random(seed)
    delimiter = rng.choice(",;\t")
    mark = "," if delimiter == ";" else "."

    def fraction(value):
        return f"{value / 255:.5f}".replace(".", mark)

    cell = rng.choice([str, fraction, '"{}"'.format, " {}".format])
    rows = table(few, rng.choice(["first", "last"]), rng.random() < 0.3, rng.random() < 0.7, cell)
    width = len(rows[0])
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randrange(len(rows) + 1), rng.choice([[], [""] * width]))
    if rng.random() < 0.5:
        rows.insert(0, ["My digits"] + [""] * rng.choice([0, width - 1]))
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    path = save(
        rows,
        "Data.CSV",
        delimiter,
        rng.choice(["\n", "\r\n", "\r"]),
        rng.choice(["utf-8", "utf-8-sig"]),
    )
    assert_loads(path, few)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (5, "300", "'300' is not in 0..255"),
        (5, "-1", "'-1'"),
        (5, "x", "'x'"),
        (5, "", "missing"),
        (0, "", "label"),
        (5, "0,0", "786 values"),
    ],
)
def test_a_bad_csv_row_is_refused_with_its_place(few, column, value, cause):
    rows = table(few)
    rows[7][column] = value
    with pytest.raises(inkdigit.InkdigitError, match=f"data.csv, row 8.*{cause}"):
        inkdigit.load_data(save(rows))


def test_a_header_names_columns_in_any_order(few):
    order = random.Random(0).sample(range(786), 786)
    rows = [[*row, "notes"] for row in table(few)]
    assert_loads(save([[row[column] for column in order] for row in rows]), few)
    with pytest.raises(inkdigit.InkdigitError, match="783 columns of pixels"):
        load_part(save([row[:-1] for row in table(few)]))


def test_labels_that_cannot_be_told_from_pixels_are_not_guessed(few):
    zeros = few.take(few.labels == 0)
    with pytest.raises(inkdigit.InkdigitError, match="Name it `label`"):
        load_part(save(table(zeros, header=False)))


def test_kaggle_from_train_to_submission(mnist):
    Path("train.csv.gz").write_bytes(
        gzip.compress(Path(save(table(mnist.train.take(slice(1500))))).read_bytes(), 1)
    )
    test = mnist.test.take(slice(100))
    save(table(test, label=None), "test.csv")
    assert "set aside" in cli("train", "quick", "--data", "train.csv.gz", "--out", "run").stderr
    cli("predict", "test.csv", "--model", "run", "--out", "submission.csv")
    rows = rows_of(Path("submission.csv").read_text())
    assert [row["ImageId"] for row in rows] == [str(number) for number in range(1, 101)]
    assert (np.array([int(row["Label"]) for row in rows]) == test.labels).mean() > 0.9
    assert "no labels" in refusal("evaluate", "run", "--data", "test.csv")
    assert "not a file of predictions" in refusal(
        "predict", "test.csv", "--out", "test.csv", status=2
    )


def test_idx_folders_and_emnist(few):
    raw = Path("data/MNIST/raw")
    raw.mkdir(parents=True)
    for prefix, (kind, array) in itertools.product(
        ("train", "t10k"), [("images-idx3", few.images), ("labels-idx1", few.labels)]
    ):
        (raw / f"{prefix}-{kind}-ubyte").write_bytes(idx(array))
        (raw / f"{prefix}-{kind}-ubyte.gz").write_bytes(gzip.compress(idx(array)))
    assert_loads("data", few)
    assert len(inkdigit.load_data("data").train) == len(few)
    Path("emnist-mnist-test-images-idx3-ubyte").write_bytes(idx(few.images.swapaxes(1, 2)))
    Path("emnist-mnist-test-labels-idx1-ubyte").write_bytes(idx(few.labels))
    assert_loads("emnist-mnist-test-images-idx3-ubyte", few)


@pytest.mark.parametrize(
    "change",
    [
        lambda x, y: (x.reshape(-1, 784), y.astype(str)),
        lambda x, y: (x[..., None] / 255, np.eye(10)[y]),
        lambda x, y: (x[:, None].astype(np.float32), y[:, None].astype(float)),
        lambda x, y: (np.repeat(x[..., None], 3, -1), y.astype(object)),
        lambda x, y: (255 - x, y.tolist()),
    ],
)
def test_arrays_in_any_usual_form(few, change):
    assert_loads(change(few.images, few.labels), few)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y: (x - 0.5, y), "holds -0.5"),
        (lambda x, y: (x, y[1:]), "60 images and 59 labels"),
        (lambda x, y: (x, np.where(np.arange(60) == 4, np.nan, y)), "image 4 .* is missing"),
        (lambda x, y: (x.reshape(60, -1)[:, 1:], y), "shape"),
    ],
)
def test_bad_arrays_are_refused(few, change, cause):
    with pytest.raises(inkdigit.InkdigitError, match=cause):
        inkdigit.load_data(change(few.images, few.labels))


def test_parquet_as_hugging_face_publishes_it(few):
    images = [{"bytes": encoded(image), "path": None} for image in few.images]
    features = {"info": {"features": {"label": {"names": list("0123456789")}}}}
    data = pyarrow.table(
        {"image": images, "label": few.labels}, metadata={"huggingface": json.dumps(features)}
    )
    Path("hub/mnist").mkdir(parents=True)
    for split in ("train", "test"):
        pyarrow.parquet.write_table(data, f"hub/mnist/{split}-00000-of-00001.parquet")
    assert_loads("hub", few)
    assert not inkdigit.load_data("hub").notes


def photographed(image):
    return np.pad(230 - cv2.resize(image, (90, 90)) // 2, ((5, 40), (60, 9)), constant_values=230)


def test_class_folders_zips_and_listings_of_any_pictures(few, run):
    rows = [["File", "Text"]]
    for side, (index, image) in itertools.product(("train", "Test"), enumerate(few.images)):
        path = Path("set", side, str(few.labels[index]), f"{index}.JPG")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(photographed(image), "jpeg"))
        rows += [[str(path), path.parent.name]] * (side == "Test")
    Path("set/train/0/._junk.jpg").write_bytes(b"junk")
    archive = shutil.make_archive("set", "zip", ".", "set")
    assert len(inkdigit.load_data(archive).train) == 60
    for source in ("set", archive, save(rows, "labels.csv", ";")):
        assert inkdigit.evaluate(run, source).accuracy > 0.93
    assert rows_of(cli("predict", "set/Test/7/0.JPG").stdout) == [
        {"ImageId": "0.JPG", "Label": "7"}
    ]
    Path("set/Test/7/0.JPG").write_bytes(b"junk")
    assert "7/0.JPG" in refusal("evaluate", "general", "--data", "set")


def test_thousands_of_pictures_load_as_a_few_do(few):
    jpegs = [encoded(photographed(image), "jpeg") for image in few.images]
    forms = np.stack([to_mnist_form(cv2.imdecode(np.frombuffer(j, np.uint8), 0)) for j in jpegs])
    with zipfile.ZipFile("many.zip", "w") as archive:
        for index, content in enumerate(jpegs * 80):
            archive.writestr(f"{index}.jpg", content)
    assert (load_part("many.zip").images == np.tile(forms, (80, 1, 1))).all()
    with zipfile.ZipFile("many.zip", "a") as archive:
        archive.writestr("cut.jpg", jpegs[0][:-200])
    assert "cut.jpg: The file is truncated" in refusal("predict", "many.zip")


def test_a_data_sets_jpegs_are_set_upright(few):
    exif = Image.Exif()
    exif[0x0112] = 6
    Path("7.jpg").write_bytes(encoded(np.rot90(photographed(few.images[0])), "jpeg", exif=exif))
    assert inkdigit.predict("7.jpg").labels == ["7"]


@pytest.mark.parametrize(
    "name", ["data.npz", "data.csv.gz", "data.zip", "data.parquet", "train-images-idx3-ubyte"]
)
def test_truncated_files_are_refused(few, small, name):
    whole = {
        "gz": gzip.compress(b"0,1" * 9000),
        "parquet": b"PAR1" * 99,
        "train-images-idx3-ubyte": idx(few.images),
    }
    content = whole.get(name.rpartition(".")[2], small.read_bytes())
    Path(name).write_bytes(content[: len(content) // 2])
    with pytest.raises(inkdigit.InkdigitError, match=f"{name} is truncated"):
        inkdigit.load_data(name)


def test_another_framing_gives_the_same_answers(run, mnist):
    split = mnist.test.take(slice(300))
    filling = np.stack([255 - cv2.resize(image[4:24, 4:24], (28, 28)) for image in split.images])
    tiny = np.stack(
        [
            cv2.resize(image[3:25, 3:25], (16, 16), interpolation=cv2.INTER_AREA)
            for image in split.images
        ]
    )
    for images in (filling, tiny, np.roll(split.images, 3, 2)):
        assert inkdigit.evaluate(run, (images, split.labels)).accuracy > 0.95
        assert (run.model.probabilities(images).argmax(1) == split.labels).mean() > 0.95


def test_mnist_form_is_centred_whatever_the_placing(few):
    rng = random.Random(0)
    for image in few.images:
        size = rng.randint(28, 200)
        margins = [(rng.randint(0, 150), rng.randint(0, 150)) for _ in "yx"]
        picture = np.pad(cv2.resize(image, (size, size)), margins)
        form = to_mnist_form(picture)
        assert (form == to_mnist_form(255 - picture)).all()
        assert max(cv2.boundingRect(form)[2:]) == 20
        moments = cv2.moments(form)
        assert abs(moments["m10"] / moments["m00"] - 14) <= 1


def test_a_damaged_table_is_read_as_written_or_refused_with_its_row(few):
    rng = random.Random(0)
    rows = np.c_[few.labels, few.images.reshape(60, -1)][:4].tolist()
    header, body = ",".join(["label", *HEADER]), "\n".join(",".join(map(str, r)) for r in rows)
    for _ in range(40):
        at = rng.randrange(len(body))
        damaged = body[:at] + rng.choice(["", "0", "256", ",", "\n", ";", "x"]) + body[at + 1 :]
        Path("table.csv").write_text(f"{header}\n{damaged}\n")
        cells = [line.split(",")[1:] for line in damaged.splitlines()]
        if all(
            len(row) == 784 and all(c.isdecimal() and int(c) < 256 for c in row) for row in cells
        ):
            expected = load_part(np.array(cells, int))
            assert (load_part("table.csv").images == expected.images).all()
        else:
            with pytest.raises(inkdigit.InkdigitError, match=r"row \d"):
                load_part("table.csv")


def test_the_set_aside_test_is_stratified_and_repeatable(mnist):
    data = mnist.train.images[:1000], mnist.train.labels[:1000]
    first, second = inkdigit.load_data(data), inkdigit.load_data(data)
    assert first.test.fingerprint() == second.test.fingerprint()
    assert np.abs(np.bincount(first.test.labels) - np.bincount(data[1]) / 5).max() <= 0.5
    assert not np.isin(first.test.hashes, first.train.hashes).any()


@pytest.mark.parametrize(
    "content",
    [
        b'file,text\na.png,"1,5"\nb c.png,007\n',
        b"\xef\xbb\xbfMy forms;;\r\n;;\r\nText;FILE;notes\r\n1,5;a.png;x\r\n\r\n007; b c.png ;\r\n",
        b"filename\tlabel\r./a.png\t1,5\rb c.png\t007",
    ],
)
def test_label_tables_as_people_save_them(content):
    rows = read_label_table(content, "labels.csv")
    assert [(row.file, row.text) for row in rows] == [("a.png", "1,5"), ("b c.png", "007")]


def test_an_unquoted_comma_in_a_text_is_refused():
    with pytest.raises(inkdigit.InkdigitError, match=r"row 2.*quotes"):
        read_label_table(b"file,text\na.png,1,5\n", "labels.csv")
