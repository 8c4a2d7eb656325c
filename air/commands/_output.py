"""What a command may replace in its ``--output``: only what an earlier call of it wrote."""

import os
from pathlib import Path

from air.errors import InputError


def earlier_tables(output: Path, headers: dict[str, str]) -> list[Path]:
    """Those of a command's tables that are there, each known by how its header starts.

    Every call writes the first, so without that one the others are not its own either.
    """
    found = [output / name for name in headers if os.path.lexists(output / name)]
    vouched = output / next(iter(headers)) in found
    refuse_to_lose([path for path in found if not (vouched and _starts_with(path, headers[path.name]))])
    return found


def refuse_to_lose(paths: list[Path]) -> None:
    if paths:
        raise InputError(f"{paths[0]} is yours, and would be lost. Move it, or choose another --output.")


def _starts_with(path: Path, header: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header.encode()
