"""Start the service."""

import contextlib
import ipaddress
import socket

import python_multipart  # noqa: F401 - so that its absence is reported with the extra's name.
import uvicorn

from inkdigit.batch.reader import Reader
from inkdigit.model.file import ModelSource
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.progress import say
from inkdigit.web.app import create_app
from inkdigit.web.guard import LOCAL_NAMES


def serve(host: str, port: int, model: ModelSource | None) -> None:
    reader = Reader(model)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InkdigitError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Use another --port."
        ) from error
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    local = ipaddress.ip_address(address).is_loopback
    app = create_app(reader, (*LOCAL_NAMES, address, host.lower()) if local else None)
    shown = f"[{address}]" if family == socket.AF_INET6 else address
    say(f"Open http://{shown}:{port} and press Ctrl-C here to stop.")
    if not local:
        say("Anyone who can reach this address can use it: there is no login.")
    with contextlib.suppress(KeyboardInterrupt):
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(settings).run([listener])
