"""Refuse what a newer release has stored."""

from inkdigit.runtime.errors import InkdigitError


def require_readable(version: int, newest: int, name: object) -> None:
    if version > newest:
        raise InkdigitError(
            f"{name} is in format {version}, and this release reads up to {newest}. "
            "Upgrade inkdigit."
        )
