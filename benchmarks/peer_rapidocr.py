"""RapidOCR with its default models: `MODE PICTURE...`. Prints one JSON object.

`pages` detects and recognises. `crops` runs the recogniser alone.
"""

import json
import sys
import time

from rapidocr import RapidOCR

if __name__ == "__main__":
    mode, *pictures = sys.argv[1:]
    engine = RapidOCR(params={"Global.log_level": "critical"})
    options = {"use_det": False, "use_cls": False} if mode == "crops" else {}
    started = time.perf_counter()
    texts = [list(getattr(engine(picture, **options), "txts", None) or ()) for picture in pictures]
    print(json.dumps({"seconds": time.perf_counter() - started, "texts": texts}))
