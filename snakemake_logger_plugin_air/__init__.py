"""``snakemake --logger air``, which the default profile turns on. Snakemake finds a plugin by its package's name."""

import sys
import traceback
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Every workflow in this environment imports this module, and only AIR's should pay for importing AIR.
        from air.terminal import Display, check_configs

        check_configs(sys.argv[1:])
        self._display = Display(self.common_settings)

    def emit(self, record: LogRecord) -> None:
        try:
            self._display.show(record)
        except Exception:
            self.handleError(record)

    def close(self) -> None:
        try:
            self._display.close()
        except Exception:  # which Snakemake would swallow
            traceback.print_exc()
        super().close()
