import pytest

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.job import Job, JobLimits
from mercari_core.errors import InputError
from tests.planted import planted_listings
from tests.workers import wait_for, workers

LISTINGS = planted_listings()
QUICK, ENDLESS = ComparisonPlan(("mean",)), ComparisonPlan(("forest",), split="k-fold", grid=True)


def test_a_job_reports_as_it_goes_and_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    job = Job(LISTINGS, ComparisonPlan(("mean", "lightgbm", "catboost"), rows=200))
    wait_for(job.finished.is_set)
    assert job.problem is None and job.share > 0
    assert (job.result.rows, job.result.source_rows) == (200, 400)
    assert job.losses["lightgbm"][-1][1] < job.losses["lightgbm"][0][1]
    assert job.fold_errors["lightgbm"] < job.fold_errors["mean"]
    assert not list(tmp_path.iterdir()) and not workers()


def test_hosted_jobs_take_turns_at_low_priority_and_can_be_cancelled():
    limits = JobLimits(waiting=2)
    first, second, third = (Job(LISTINGS, plan, limits) for plan in (ENDLESS, ENDLESS, QUICK))
    try:
        with pytest.raises(InputError, match="queue is full"):
            Job(LISTINGS, QUICK, limits)
        wait_for(lambda: first.step != "Starting")
        assert [job.ahead for job in (first, second, third)] == [0, 1, 2]
        assert [worker.nice() for worker in workers()] == [19]
    finally:
        second.cancel()
        first.cancel()
    wait_for(third.finished.is_set)
    assert (first.problem, second.problem, third.problem) == ("Cancelled.", "Cancelled.", None)
    assert third.result.scores["model"].tolist() == ["mean"] and not workers()


def test_hosted_jobs_are_capped_in_rows_and_time():
    with pytest.raises(InputError, match="up to 100 rows"):
        Job(LISTINGS, QUICK, JobLimits(rows=100))
    job = Job(LISTINGS, ENDLESS, JobLimits(minutes=0.002))
    wait_for(job.finished.is_set)
    assert "limit" in job.problem and not workers()


def test_a_worker_that_dies_is_reported():
    job = Job(LISTINGS, ENDLESS)
    wait_for(workers)
    workers()[0].kill()
    wait_for(job.finished.is_set)
    assert "stopped early" in job.problem
