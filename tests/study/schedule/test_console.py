import io
import logging

from copula_mmd.study.schedule.console import Console


def test_ctrl_c_shows_no_failure_of_the_jobs_that_it_ends():
    """The records are those that Snakemake makes."""
    screen = io.StringIO()
    logger, handler = logging.Logger("test"), logging.StreamHandler(screen)
    handler.name = "DefaultStreamHandler"
    logger.addHandler(handler)
    console = Console(logger)
    console.hide_the_routine()
    logger.error("A real failure", extra={"event": "job_error", "jobid": 1})
    logger.info("Terminating processes on user request, this might take some time.")
    logger.error("RuleException:\nCalledProcessError in file study.smk: died with SIGINT")
    logger.error("KeyboardInterrupt", extra={"event": "job_error", "jobid": 2})
    console.fail(["run.log"])
    logger.error("WorkflowError:\nAt least one job did not complete successfully.")
    starts = [line.split()[0] for line in screen.getvalue().splitlines()]
    assert starts == ["A", "Terminating", "Interrupted", "The"]
