"""Tesseract on `PICTURE...`, in one process and for digits only. Prints one JSON object."""

import json
import os
import subprocess
import sys
import time

if __name__ == "__main__":
    command = ["tesseract", "-", "-", "--psm", "6", "-c", "tessedit_char_whitelist=0123456789"]
    names = "\n".join(sys.argv[1:]).encode()
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Its own threads slow it down.
    started = time.perf_counter()
    subprocess.run(command, input=names, env=one_thread, capture_output=True, check=True)
    print(json.dumps({"seconds": time.perf_counter() - started}))
