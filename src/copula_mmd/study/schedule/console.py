"""What a person sees of a run: its progress and its failures, and a few lines at the end.

It works on the records of Snakemake's logger, whose `event` names what each is about. The log
file under .snakemake/log/ still gets them all.
"""

import logging
import os
import shutil
import time
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TextIO

from copula_mmd.study.files.paths import EXPLORER, FIGURES_FOLDER, FINDINGS, RESULTS, TABLES_FOLDER

_ROUTINE_EVENTS = (
    *("workflow_started", "run_info", "resources_info", "shellcmd", "progress"),
    *("job_info", "job_started", "job_finished", "group_info"),
)
_ROUTINE_MESSAGES = (
    *("Assuming unrestricted", "Building DAG", "Using shell", "Conda environments: ignored"),
    *("Select jobs", "Removing temporary", "Complete log", "Elapsed time", "host: "),
)
"""These have no event. Any other message is shown, such as a cluster's number for a job."""

_INTERRUPTION = "Terminating processes on user request"
_ECHOES = ("RuleException:\nCalledProcessError", "WorkflowError:\nAt least one job did not")
"""These only repeat that a job has failed, which its own record says with its log."""

_SECONDS_APART = 60
"""In a file, progress takes a line for each tenth of the jobs, and one after so long a silence."""


class Console(logging.Filter):
    def __init__(self, logger: logging.Logger) -> None:
        super().__init__()
        self._logger, self._began = logger, time.monotonic()
        self._handler: logging.StreamHandler[TextIO] | None = None
        self._made: Collection[str] = ()
        self._running: dict[int, str] = {}
        self._talking: set[int] = set()
        self._done = self._total = self._told = self._drawn = 0
        self._told_at = self._began
        self._is_interrupted = False

    def hide_the_routine(self) -> None:
        """A logger plug-in that has taken over the screen keeps it."""
        for handler in self._logger.handlers:
            if (
                isinstance(handler, logging.StreamHandler)
                and handler.name == "DefaultStreamHandler"
            ):
                self._handler = handler
                handler.addFilter(self)

    def start(self, rules: Iterable[str], to_make: Collection[str]) -> None:
        """`rules` has the rule of each job."""
        counts = Counter(_step(rule) for rule in rules)
        self._total, self._made = counts.total(), to_make
        told = ", ".join(f"{count:,} {step}" for step, count in counts.most_common())
        self._logger.info(f"Running {_counted(self._total, 'job')}: {told}.")

    def succeed(self) -> None:
        built = _built(self._made)
        took = _duration(time.monotonic() - self._began)
        lines = [f"Built {built} in {took}." if built else f"Done in {took}.", *_to_open()]
        self._logger.info("\n".join(lines))

    def fail(self, logs: Iterable[str]) -> None:
        took = _duration(time.monotonic() - self._began)
        how = "Interrupted" if self._is_interrupted else "Stopped"
        self._logger.error(
            f"{how} after {took}. Finished jobs are kept, and the same command goes on from "
            f"there.\nThe whole log: {', '.join(os.path.relpath(path) for path in logs)}"
        )

    def filter(self, record: logging.LogRecord) -> bool:
        assert self._handler is not None
        assert self._handler.lock is not None
        event, message = getattr(record, "event", None), str(record.msg)
        with self._handler.lock:
            if event in _ROUTINE_EVENTS:
                self._follow(event, vars(record), self._handler.stream)
                return False
            if record.levelno <= logging.INFO and message.startswith(_ROUTINE_MESSAGES):
                return False
            self._is_interrupted |= message.startswith(_INTERRUPTION)
            # The jobs that Ctrl-C ends have not failed, and their tracebacks tell nothing.
            if message.startswith(_ECHOES) or (self._is_interrupted and event == "job_error"):
                return False
            if message.startswith("Nothing to be done"):
                record.msg = "\n".join([message, *_to_open()])
            if event == "job_error":
                self._running.pop(vars(record)["jobid"], None)
            self._draw("", self._handler.stream)
        return True

    def _follow(self, event: object, job: dict[str, Any], stream: TextIO) -> None:
        if event == "job_info":
            rule = job["rule_name"]
            self._running[job["jobid"]] = job["wildcards"].get("scenario", rule)
            if rule == "verify" or not job["log"]:  # It may write where the progress stands.
                self._talking.add(job["jobid"])
        elif event == "job_finished":
            self._running.pop(job["job_id"], None)
            self._talking.discard(job["job_id"])
        elif event == "progress":
            self._done, self._total = job["done"], job["total"]
        if not self._total:
            return

        now, tenths = time.monotonic(), 10 * self._done // self._total
        line = f"{self._done:,} of {self._total:,} jobs ({100 * self._done // self._total}%)"
        line += f" after {_duration(now - self._began)}"
        if stream.isatty():
            if self._running:
                line += f", now {', '.join(dict.fromkeys(self._running.values()))}"
            self._draw("" if self._talking else line, stream)
        elif event == "progress" and (tenths > self._told or now > self._told_at + _SECONDS_APART):
            self._told, self._told_at = tenths, now
            print(line, file=stream, flush=True)

    def _draw(self, line: str, stream: TextIO) -> None:
        """One line, which must not wrap, is written over and over."""
        if line or self._drawn:
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{self._drawn}}\r" if self._drawn else f"{line}\r", end="", file=stream)
            stream.flush()
            self._drawn = len(line)


def _step(rule: str) -> str:
    """Each scenario has a rule of its own for its figures, and one for its tables."""
    return rule.partition("_")[0] if rule.startswith(("plot_", "table_")) else rule


def _built(paths: Collection[str]) -> str:
    """
    >>> _built(["results/a/estimates.parquet", "results/figures/a.b.pdf", FINDINGS.html])
    'the results of 1 scenario, 1 figure and the findings'
    """

    def count(folder: str, end: str) -> int:
        return sum(path.startswith(folder) and path.endswith(end) for path in paths)

    parts = []
    if scenarios := count(RESULTS, "/estimates.parquet"):
        parts.append(f"the results of {_counted(scenarios, 'scenario')}")
    if figures := count(FIGURES_FOLDER, ".pdf"):
        parts.append(_counted(figures, "figure"))
    if tables := count(TABLES_FOLDER, ".tex"):
        parts.append(_counted(tables, "table"))
    if FINDINGS.html in paths:
        parts.append("the findings")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _to_open() -> list[str]:
    places = {
        EXPLORER: "to explore every result",
        FINDINGS.html: "for each claim and its verdict",
    }
    lines = [f"Open {path} {why}." for path, why in places.items() if Path(path).exists()]
    folders = {FIGURES_FOLDER: "*.pdf", TABLES_FOLDER: "*.tex"}
    if filled := [f"{x}/" for x, pattern in folders.items() if any(Path(x).glob(pattern))]:
        lines.append(f"For a paper, see {' and '.join(filled)}.")
    return lines


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"


def _duration(seconds: float) -> str:
    """
    >>> _duration(7.4), _duration(130), _duration(7500)
    ('7 s', '2 min 10 s', '2 h 5 min')
    """
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
