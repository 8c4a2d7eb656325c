"""Kills and full disks."""

import contextlib
import resource
import signal
import subprocess
import time

import pandas as pd
import psutil

TARGET = "my results/metrics.tsv"


def kill_when(project, pattern):
    """Start the workflow, and kill it with all its jobs as soon as a file matches `pattern`."""
    run = psutil.Popen(
        project.command(TARGET), cwd=project.folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    while not any(project.output.glob(pattern)):
        assert run.poll() is None, f"the run ended before {pattern}"
        time.sleep(0.005)
    run.suspend()
    for process in [*run.children(recursive=True), run]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    run.wait()
    project.run("--unlock")


def small_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))  # the slices take more


def test_a_run_that_is_killed_and_runs_out_of_disk_resumes_to_the_same_results(make_project):
    calm, troubled = (make_project(marked={}, models=["air_centered"]) for _ in range(2))
    inputs = {path: path.read_bytes() for path in troubled.folder.rglob("*") if path.is_file()}
    calm.run(TARGET)

    kill_when(troubled, "cache/*/*.npz")
    full = subprocess.run(
        troubled.command(TARGET), cwd=troubled.folder, preexec_fn=small_disk, capture_output=True, text=True
    )
    assert full.returncode
    assert "AIR stopped: [Errno 27] File too large: 'my results/slices.npz'" in full.stderr
    assert not list(troubled.output.glob("*slices.npz"))
    kill_when(troubled, "*slices.npz")  # while it is written, or just after
    kill_when(troubled, "work/fits/*/*.npz")
    troubled.run(TARGET)

    for name in ("cohort", "predictions", "metrics"):
        pd.testing.assert_frame_equal(troubled.table(name), calm.table(name))
    assert not list(troubled.output.rglob(".partial-*"))
    assert all(path.read_bytes() == content for path, content in inputs.items())
