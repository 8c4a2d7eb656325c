"""Reading a user's YAML file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from air.config._resolve import Config, resolve
from air.errors import InputError, raise_problems


def read_config(path: str | Path) -> Config:
    """Read a user's config file and resolve it."""
    try:
        given = yaml.safe_load(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(
            f"{path} is not valid YAML. Put quotes around values with {{ }} or * in them.\n{error}"
        ) from None
    if not isinstance(given, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines. `air init` writes an example.")
    check_yaml(path)
    return resolve(given)


def check_yaml(path: str | Path) -> None:
    """Of a key that is given twice, YAML readers keep the last in silence, even if it is a whole section."""
    with suppress(yaml.YAMLError):  # Snakemake also takes JSON, not all of which is YAML
        root = yaml.compose(Path(path).read_bytes(), yaml.SafeLoader)
        raise_problems([f"{path} sets {repeat}. Merge them into one." for repeat in _repeats(root)])


def _repeats(node: yaml.Node | None, section: str = "") -> Iterator[str]:
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else []:
        name, line = f"{section}{key.value}", key.start_mark.line + 1
        if name in lines:
            yield f"`{name}` twice, on lines {lines[name]} and {line}"
        lines[name] = line
        yield from _repeats(value, f"{name}.")
