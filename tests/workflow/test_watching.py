"""What a person sees of a run."""

import io
import logging

from copula_mmd.study.schedule.console import Console


def test_a_run_shows_its_progress_and_ends_with_what_to_open(first_run):
    opening, *progress, built, explorer, findings, folders = first_run.output.splitlines()[1:]
    assert opening.startswith("Running 8 jobs: ")
    assert [line.split(" jobs ")[0] for line in progress] == [f"{i} of 8" for i in range(1, 9)]
    assert built.startswith("Built the results of 1 scenario, 1 figure and the findings in ")
    for line in (explorer, findings):
        assert (first_run.root / line.split()[1]).is_file()
    assert "results/explorer.html" in explorer
    assert "results/figures/" in folders
    assert "rule fit:" in first_run.log


def watch(stream, jobs):
    """Snakemake's records for so many jobs, of which the last fails."""
    logger, handler = logging.Logger("test"), logging.StreamHandler(stream)
    handler.name = "DefaultStreamHandler"
    logger.addHandler(handler)
    Console(logger).hide_the_routine()
    for i in range(1, jobs + 1):
        job = {"jobid": i, "rule_name": "fit", "wildcards": {"scenario": "mine"}, "log": ["x"]}
        logger.info("rule fit", extra={"event": "job_info", **job})
        if i < jobs:
            logger.info("Finished", extra={"event": "job_finished", "job_id": i})
            logger.info(None, extra={"event": "progress", "done": i, "total": jobs})
    logger.info("Submitted job 7 with external jobid 12.")
    logger.error("Error in rule fit", extra={"event": "job_error", "jobid": jobs})
    return stream.getvalue()


def test_a_file_gets_a_line_for_each_tenth_and_all_that_is_not_routine():
    *progress, submitted, error = watch(io.StringIO(), 500).splitlines()
    assert [line.split()[0] for line in progress] == [str(50 * i) for i in range(1, 10)]
    assert "jobid 12" in submitted
    assert error == "Error in rule fit"


def test_a_terminal_gets_one_line_that_makes_way_for_a_failure():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    first, error, _ = watch(Terminal(), 50).split("\n")
    *_, last, blank, message = filter(None, first.split("\r"))
    assert last.startswith("49 of 50 jobs (98%)")
    assert last.rstrip().endswith("now mine")
    assert blank == " " * len(last.rstrip())
    assert message.startswith("Submitted")
    assert error == "Error in rule fit"
