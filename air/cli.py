"""The ``air`` command."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from air import __version__
from air.errors import InputError


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["run"]:  # its arguments are Snakemake's, so they are not parsed here
        _run(argv[1:])
    arguments = vars(_parser().parse_args(argv))
    try:
        arguments.pop("command")(**arguments)
    except (InputError, OSError) as error:
        print(f"\nAIR stopped: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="air", description="Individualized regression on brain MRI.")
    parser.add_argument("--version", action="version", version=f"AIR {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="write a commented config to start from")
    init.add_argument("path", nargs="?", type=Path, default=Path("air.yaml"), help="default: air.yaml")
    init.set_defaults(command=_init)

    check = commands.add_parser("check", help="say what a config finds, matches and leaves out")
    check.add_argument("config", type=Path)
    check.set_defaults(command=_check)

    commands.add_parser(
        "run", help="run the workflow; takes Snakemake's arguments, such as --cores 8 --configfile air.yaml"
    )

    predict = commands.add_parser("predict", help="score new scans with a saved model")
    predict.add_argument("model", type=Path, help="a file from <output>/models/")
    predict.add_argument("scans", nargs="+", type=Path, metavar="scan")
    predict.add_argument("--output", type=Path, required=True, metavar="DIR")
    predict.add_argument(
        "--table", "--scores", type=Path, help="scores to validate against, and any covariates or sites"
    )
    predict.add_argument(
        "--id-column", help="the table's column with the scans' names, if it cannot be found"
    )
    predict.add_argument("--outcome", help="the table's column with the scores, if not named as in training")
    predict.add_argument("--keep-failed", action="store_true", help="score scans that fail QC too")
    predict.set_defaults(command=_predict)
    return parser


def _init(path: Path) -> None:
    from air.config import DEFAULTS
    from air.files import write_text

    if path.exists():
        raise InputError(f"{path} exists already. Name another file: air init my.yaml")
    _, settings = DEFAULTS.read_text(encoding="utf-8").split("\n\n", 1)
    write_text(
        path,
        "# Every setting, at its default. For your own cohort, set layout, images and table under cohort.\n"
        f"# Paths are relative to the folder in which you run AIR.\n\n{settings}",
    )
    print(f"Wrote {path}. Edit it, then:\n  air check {path}\n  air run --cores 8 --configfile {path}")


def _check(config: Path) -> None:
    from air.check import check
    from air.config import read_config

    check(read_config(config))


def _run(arguments: list[str]) -> None:
    from air.config import HOME

    # A bundled profile can be named as it is in a checkout, from any folder.
    for k, name in enumerate(arguments[1:], start=1):
        if arguments[k - 1] == "--profile" and not Path(name).exists() and (HOME / name).is_dir():
            arguments[k] = str(HOME / name)
    os.execv(
        sys.executable,
        [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile"), *arguments],
    )


def _predict(**arguments: Any) -> None:
    from air.prediction import Request, predict

    predict(Request(**arguments))
