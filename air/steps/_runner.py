"""Run one step: ``step.py MODULE.FUNCTION SETTINGS LOG [WILDCARD=VALUE ...]``."""

import importlib
import json
import resource
import sys
import time
import traceback
from contextlib import redirect_stderr
from pathlib import Path
from typing import TextIO

from air.errors import InputError
from air.results import Results


class _Tee:
    """A stream that writes to several."""

    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        for stream in self.streams:
            stream.write(text)
        return len(text)

    def flush(self) -> None:
        for stream in self.streams:
            stream.flush()


def main(name: str, settings: str, log_path: str, *wildcards: str) -> int:
    module, function = name.split(".")
    start = time.monotonic()
    with (
        Path(log_path).open("w", encoding="utf-8", buffering=1) as log,
        redirect_stderr(_Tee(sys.stderr, log)),
    ):
        print(name, *wildcards, settings, file=log)
        try:
            step = getattr(importlib.import_module(f"air.steps.{module}"), function)
            declared = json.loads(settings)
            step(Results(declared["output"]), declared, **dict(pair.split("=", 1) for pair in wildcards))
        except (InputError, OSError) as error:
            print(f"\nAIR stopped: {error}\n", file=sys.stderr)
            return 1
        except Exception:
            traceback.print_exc()
            return 1
        seconds, peak = time.monotonic() - start, _peak_megabytes()
        print(f"Took {seconds:.1f} s, {time.process_time():.1f} s of CPU and {peak:.0f} MB.", file=log)
    return 0


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
