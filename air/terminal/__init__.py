"""What a run of the workflow says: its progress, its jobs' messages, and its result or why it failed."""

from air.terminal._display import Display, Outline
from air.terminal._memory import memory_limit
from air.terminal._result import result_lines
from air.terminal._start import check_configs, refusing

__all__ = ["Display", "Outline", "check_configs", "memory_limit", "refusing", "result_lines"]
