"""Raw heads, as whole volumes, with a rival as the featured model."""

import numpy as np
import pytest

import air


@pytest.fixture(scope="module")
def project(make_project):
    project = make_project(synthetic={"people": 8}, sample="volume", models=["ols"])
    project.run()
    return project


def test_the_heads_are_registered_and_the_rival_reaches_the_report(project):
    run = air.load_run(project.output)
    assert (len(run.qc), run.qc["passed"].all(), run.qc["score"].min() > 0.6) == (8, True, True)
    C = run.map("ols", "C").get_fdata()
    assert (C.shape, np.count_nonzero(C) > 40_000) == ((48, 60, 48), True)
    assert run.verdict.individualizing_helped is False
    page = (project.output / "report.html").read_text()
    assert "ordinary least squares" in page
    assert "registered to the ICBM152 template" in page
