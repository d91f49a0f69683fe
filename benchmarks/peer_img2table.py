"""img2table with RapidOCR, looking for tables without rules too: `PICTURE...`. Prints JSON."""

import json
import sys
import time

from img2table.document import PDF, Image
from img2table.ocr import RapidOCR

if __name__ == "__main__":
    ocr = RapidOCR(params={"Global.log_level": "critical", "Rec.lang_type": "ch"})
    started, tables = time.perf_counter(), []
    for path in sys.argv[1:]:
        if path.endswith(".pdf"):
            found = PDF(path, pages=[0]).extract_tables(ocr, borderless_tables=True).get(0, [])
        else:
            found = Image(path).extract_tables(ocr, borderless_tables=True)
        tables.append([[[c.value or "" for c in row] for row in t.content.values()] for t in found])
    print(json.dumps({"seconds": time.perf_counter() - started, "tables": tables}))
