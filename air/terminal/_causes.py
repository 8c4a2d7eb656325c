"""What a job said, and why it failed, from its log and from what its executor reports."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The step's settings, its cost and its progress.
_BOOKKEEPING = re.compile(r'\{"step": .*|Took [\d.]+ s, .*|.*: \d+ of \d+, about \d+ s left|\s*')
_WARNING = re.compile(r"\w*Warning: ")
_STOPPED = "AIR stopped: "
_LAST_LINES = 12

_SLURM_STATUS = re.compile(r"SLURM-job '(?P<job>[^']+)' failed.*?SLURM status is: '(?P<status>\w+)")
_SLURM_REFUSAL = re.compile(
    r"(?:The error message was '|submission failed with exception: )(.*?)(?:'\.\n +sbatch call|For further error|$)",
    re.DOTALL,
)
_SLURM_ENDINGS = {
    "TIMEOUT": "it ran out of time. Ask for more minutes: --set-resources {rule}:runtime=...",
    "OUT_OF_MEMORY": "it ran out of memory. Ask for more megabytes: --set-resources {rule}:mem_mb=...",
    "CANCELLED": "it was cancelled.",
    "NODE_FAIL": "its node failed. Run the same command again.",
}
_KILLED = (
    "The job ended without a message, as it does when it is killed for lack of memory. "
    "Run fewer jobs at once, or give it more memory."
)


@dataclass(frozen=True)
class Failure:
    cause: str
    logs: list[str]  # those that exist


def messages(log: str) -> list[str]:
    """The lines of a log that are meant for the user."""
    with suppress(OSError):
        lines = Path(log).read_text(encoding="utf-8", errors="replace").splitlines()
        return [line for line in lines if not _BOOKKEEPING.fullmatch(line)]
    return []


def is_warning(line: str) -> bool:
    return bool(_WARNING.match(line))


def explain(rule: str, logs: list[str], reported: str) -> Failure:
    """`logs` are the job's own and then the cluster's, and `reported` is the executor's message."""
    if refusal := _SLURM_REFUSAL.search(reported):
        return Failure(
            f"Slurm refused the job: {refusal[1].strip()}\n"
            "To name an account or a partition, add: --default-resources slurm_account=... slurm_partition=...",
            [],
        )
    own, *others = [messages(log) for log in logs] or [[]]
    return Failure(
        _cause(rule, own, [line for lines in others for line in lines], reported),
        [log for log in logs if Path(log).exists()],
    )


def _cause(rule: str, own: list[str], cluster: list[str], reported: str) -> str:
    for k, line in enumerate(own):
        if line.startswith(_STOPPED):
            return "\n".join(own[k:]).removeprefix(_STOPPED)
    if slurm := _SLURM_STATUS.search(reported):
        # If the kernel kills only the step, the job counts as FAILED, and the kill is in the cluster's log.
        was_killed = any(re.search("oom[-_]kill", line) for line in cluster)
        if ending := _SLURM_ENDINGS.get("OUT_OF_MEMORY" if was_killed else slurm["status"]):
            return f"Slurm ended job {slurm['job']}: {ending.format(rule=rule)}"
    if any(line.startswith("Traceback") for line in own):
        return "\n".join(["The job crashed:", *own[-_LAST_LINES:]])
    if slurm and not own:
        return "\n".join([f"Slurm job {slurm['job']} ended as {slurm['status']}.", *_errors_of(cluster)])
    return "\n".join([*own[-_LAST_LINES:], _KILLED])


def _errors_of(cluster: list[str]) -> list[str]:
    """The end of the cluster's log, without the job's command."""
    return [line for line in cluster if "$AIR_STEP" not in line][-_LAST_LINES:]
