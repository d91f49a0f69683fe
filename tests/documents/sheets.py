"""Drawn tables and forms, with MNIST's test digits for handwriting."""

import json
from pathlib import Path

import cv2
import numpy as np
from support import blank, encoded, write

WIDTH, HEIGHT, LEFT, TOP = 170, 76, 80, 110  # Of a cell, and the table's corner.


def typeset(page, text, left, base, size=0.9):
    cv2.putText(page, text, (left, base), cv2.FONT_HERSHEY_DUPLEX, size, 0, 2, cv2.LINE_AA)


def box_of(row, column):
    left, top = LEFT + column * WIDTH, TOP + row * HEIGHT
    return left, top, left + WIDTH, top + HEIGHT


def table_of(rows, ruling="printed", style=0):
    """Words are typeset, and numbers written."""
    page = blank(2 * TOP + HEIGHT * len(rows), 2 * LEFT + WIDTH * len(rows[0]))
    random, (_, _, right, bottom) = (
        np.random.default_rng(0),
        box_of(len(rows) - 1, len(rows[0]) - 1),
    )
    across = [((LEFT, y), (right, y)) for y in range(TOP, bottom + 1, HEIGHT)]
    down = [((x, TOP), (x, bottom)) for x in range(LEFT, right + 1, WIDTH)]
    if ruling == "squared":
        page[::38], page[:, ::38] = 190, 190
    if ruling == "lined":
        page[TOP % HEIGHT :: HEIGHT] = 150
    for start, end in across + down if ruling in ("printed", "by hand") else ():
        path = np.linspace(start, end, 5) + random.normal(0, 3 * (ruling == "by hand"), (5, 2))
        cv2.polylines(page, [path.round().astype(np.int32)], False, 40, 2, cv2.LINE_AA)
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            left, top, _, _ = box_of(row, column)
            if text[:1].isalpha():
                typeset(page, text, left + 18, top + 50)
            else:
                write(
                    page,
                    text,
                    left + 22 + random.integers(14),
                    top + 20,
                    34,
                    style=style + row + column,
                )
    return page


def photographed(page, bend=10):
    """In perspective on a desk, bent, and partly in shadow."""
    height, width = page.shape
    y, x = np.indices(page.shape, np.float32)
    page = cv2.remap(
        page, x, y + bend * np.sin(x * np.float32(3.5 / width)), cv2.INTER_LINEAR, borderValue=255
    )
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    seen = np.float32([(0.14, 0.07), (0.93, 0.13), (0.95, 0.9), (0.05, 0.94)]) * 1.25
    view = cv2.getPerspectiveTransform(
        *(np.float32(each * (width, height)) for each in (corners, seen))
    )
    photo = cv2.warpPerspective(page, view, (width * 5 // 4, height * 5 // 4), borderValue=70)
    return (photo * np.linspace(0.95, 0.6, photo.shape[1])).astype(np.uint8)


FIELDS = {
    "code": {"box": [200, 130, 460, 200], "type": "digits", "length": 4},
    "weight": {"box": [620, 130, 900, 200], "type": "decimal", "decimals": 1},
    "mark": {"box": [60, 300, 660, 460], "rows": 2, "columns": 3, "type": "integer", "max": 60},
    "total": {"box": [700, 380, 900, 460]},
    "late": {"box": [190, 500, 250, 560], "type": "tick"},
    "signed": {"box": [490, 500, 550, 560], "type": "tick"},
}
MARKS = [f"mark_{row}_{column}" for row in (1, 2) for column in (1, 2, 3)]
CHECK = " + ".join(MARKS) + " == total"


def form_of(values, style=0):
    page = blank(720, 960)
    for text, left, base in (
        ("Harvest record, form 27", 60, 70), ("Sample", 60, 180), ("Weight", 500, 180),
        ("Counts for each of the six trays", 60, 270), ("Total", 700, 360), ("Late", 100, 540),
        ("Signed", 370, 540), ("Return this sheet to the office by Friday.", 60, 630),
        ("kg", 850, 180), ("Keep a copy with the samples, in a dry place.", 60, 675),
    ):  # fmt: skip
        typeset(page, text, left, base)
    for x in (*range(200, 460, 9), *range(620, 840, 9)):
        cv2.circle(page, (x, 192), 1, 0, -1)
    boxes = {name: field["box"] for name, field in FIELDS.items()}
    for index, name in enumerate(MARKS):
        left, top = 60 + 200 * (index % 3), 300 + 80 * (index // 3)
        boxes[name] = [left, top, left + 200, top + 80]
    for name in (*MARKS, "total"):
        cv2.rectangle(page, boxes[name][:2], boxes[name][2:], 0, 2)
    for name in ("late", "signed"):
        left, top = boxes[name][:2]
        cv2.rectangle(page, (left + 12, top + 12), (left + 48, top + 48), 0, 2)
        if values.get(name):
            tick = np.int32([(18, 28), (28, 42), (52 + style, 6)]) + np.int32([left, top])
            cv2.polylines(page, [tick], False, 0, 3, cv2.LINE_AA)
    for name in values.keys() - {"late", "signed"}:
        write(
            page,
            values[name],
            boxes[name][0] + 30 + 3 * style,
            boxes[name][1] + 18,
            38,
            style=style,
        )
    return page


def template_of(picture, fields=FIELDS, checks=(CHECK,)):
    Path("form.png").write_bytes(encoded(picture))
    lines = ['picture = "form.png"', f"checks = {json.dumps(checks)}"]
    for name, settings in fields.items():
        lines += [
            f"[fields.{json.dumps(name)}]",
            *(f"{k} = {json.dumps(v)}" for k, v in settings.items()),
        ]
    Path("form.toml").write_text("\n".join(lines))
    return "form.toml"
