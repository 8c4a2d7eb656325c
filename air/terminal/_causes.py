"""What a job said, and why it failed, from its log and from what its executor reports."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The step's settings, its cost and its progress.
_BOOKKEEPING = re.compile(r'\{"step": .*|Took [\d.]+ s, .*|.*: \d+ of \d+, about \d+ s left|\s*')
_WARNING = re.compile(r"\w*Warning: ")
_COMMAND = re.compile(r"AIR_STEP|--target-jobs")
_STOPPED = "AIR stopped: "
_LAST_LINES = 12

_SLURM_REFUSAL = re.compile(
    r"(?:The error message was '|submission failed with exception: )(.*?)(?:'\.\n +sbatch call|For further error|$)",
    re.DOTALL,
)
_SLURM_ENDINGS = {
    "'TIMEOUT'|DUE TO TIME LIMIT": "it ran out of time. Ask for more minutes: --set-resources {rule}:runtime=...",
    "'OUT_OF_MEMORY'|oom[-_]kill": "it ran out of memory. Ask for more megabytes: --set-resources {rule}:mem_mb=...",
    "'CANCELLED'": "it was cancelled.",
    "'NODE_FAIL'": "its node failed. Run the same command again.",
}
_ACCOUNT = (
    "To name a Slurm account or partition, add: --default-resources slurm_account=... slurm_partition=..."
)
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
        return Failure(f"Slurm refused the job: {refusal[1].strip()}\n{_ACCOUNT}", [])
    written = [log for log in logs if Path(log).exists()]
    own = [line for log in logs[:1] for line in messages(log)]
    cluster = [line for log in logs[1:] for line in messages(log) if not _COMMAND.search(line)]
    if cause := _stated(own) or _slurms_ending(rule, reported, cluster):
        return Failure(cause, written)
    if any(line.startswith("Traceback") for line in own):
        lines = ["The job crashed:", *own[-_LAST_LINES:]]
    elif logs and logs[0] in written:
        lines = [_KILLED, *own[-_LAST_LINES:]]
    else:
        # Snakemake drops Slurm's answer when it refuses a group of jobs.
        lines = ["The job did not start.", *(cluster[-_LAST_LINES:] or [reported or _ACCOUNT])]
    return Failure("\n".join(lines), written)


def _stated(own: list[str]) -> str | None:
    for k, line in enumerate(own):
        if line.startswith(_STOPPED):
            return "\n".join(own[k:]).removeprefix(_STOPPED)
    return None


def _slurms_ending(rule: str, reported: str, cluster: list[str]) -> str | None:
    # The cluster's log counts too: a job is merely FAILED if the kernel killed only its step.
    evidence = "\n".join([reported, *cluster])
    for sign, ending in _SLURM_ENDINGS.items():
        if re.search(sign, evidence):
            return f"Slurm ended the job: {ending.format(rule=rule)}"
    return None
