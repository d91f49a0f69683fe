"""RapidOCR with its default models: `MODE PICTURE...`. Prints one JSON object.

`pages` detects and recognises, on a PDF's first page at 200 dpi.
`crops` runs the recogniser alone.
"""

import json
import sys
import time

from rapidocr import RapidOCR


def opened(path: str) -> object:
    if not path.endswith(".pdf"):
        return path
    import pypdfium2

    return pypdfium2.PdfDocument(path)[0].render(200 / 72).to_pil()


if __name__ == "__main__":
    mode, *pictures = sys.argv[1:]
    engine = RapidOCR(params={"Global.log_level": "critical"})
    options = {"use_det": False, "use_cls": False} if mode == "crops" else {}
    started = time.perf_counter()
    texts = [
        list(getattr(engine(opened(picture), **options), "txts", None) or ())
        for picture in pictures
    ]
    print(json.dumps({"seconds": time.perf_counter() - started, "texts": texts}))
