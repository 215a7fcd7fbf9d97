"""A logger plug-in that shows a run's progress, its warnings and errors, and what to open.

profiles/default turns it on, and Snakemake finds it by this package's name. It goes by the events
of the log records, never by their words. The file under .snakemake/log/ still gets every record.
"""

import logging
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, NoReturn

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from copula_mmd.study.files.paths import EXPLORER, FIGURES_FOLDER, FINDINGS, TABLES_FOLDER

_SECONDS_APART = 60
"""In a file, progress takes a line for each tenth of the jobs, and one after so long a silence."""


class LogHandler(LogHandlerBase):
    writes_to_file = has_formatter = needs_rulegraph = False
    has_filter = True

    @property
    def writes_to_stream(self) -> bool:
        """False leaves the screen to Snakemake, for the options that ask for its own output."""
        asked = self.common_settings
        flags = (asked.dryrun, asked.verbose, asked.printshellcmds, asked.debug_dag, asked.quiet)
        return not any(flags)

    def __post_init__(self) -> None:
        self._stream = sys.stdout if self.common_settings.stdout else sys.stderr
        self._began = self._told_at = time.monotonic()
        self._held: list[str] = []
        """Information from before a run. It is shown if none starts, as with --unlock."""
        self._running: dict[int, dict[str, Any]] = {}
        self._current: set[str] = set()
        """The files that finished jobs read or wrote."""
        self._done = self._total = self._told = self._drawn = 0
        self._is_run = self._has_failed = self._is_interrupted = False
        self._is_shown = self.writes_to_stream
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._interrupt)

    def _interrupt(self, *_: object) -> NoReturn:
        """Snakemake cancels its jobs on SystemExit too, and Python shows no traceback for it."""
        self._is_interrupted = True
        sys.exit(130)

    def emit(self, record: logging.LogRecord) -> None:
        if not self._is_shown or self._is_interrupted:  # The jobs that Ctrl-C ends have not failed.
            return
        if record.levelno >= logging.WARNING:
            self._has_failed |= record.levelno >= logging.ERROR
            self._running.pop(getattr(record, "jobid", -1), None)
            self._say(self.format(record))
        elif event := getattr(record, "event", None):
            self._follow(event, vars(record))
        elif not self._is_run:
            self._held.append(self.format(record))

    def _follow(self, event: LogEvent, fields: dict[str, Any]) -> None:
        match event:
            case LogEvent.WORKFLOW_STARTED:
                self._is_run = True
            case LogEvent.RUN_INFO if "stats" in fields:
                steps: Counter[str] = Counter()
                for rule, count in fields["stats"].items():
                    steps[_step(rule)] += count
                self._total = steps.pop("total")
                told = ", ".join(f"{count:,} {step}" for step, count in steps.most_common())
                self._say(f"Running {_jobs(self._total)}: {told}.")
            case LogEvent.JOB_INFO:
                self._running[fields["jobid"]] = fields
            case LogEvent.JOB_FINISHED if job := self._running.pop(fields["job_id"], None):
                self._current.update(job["input"], job["output"])
            case LogEvent.PROGRESS:
                self._done, self._total = fields["done"], fields["total"]
        if self._total:
            self._show_progress(has_advanced=event == LogEvent.PROGRESS)

    def _show_progress(self, *, has_advanced: bool) -> None:
        now, tenths = time.monotonic(), 10 * self._done // self._total
        line = f"{self._done:,} of {self._total:,} jobs ({100 * self._done // self._total}%)"
        line += f" after {_duration(now - self._began)}"
        if self._stream.isatty():
            jobs = self._running.values()
            names = dict.fromkeys(x["wildcards"].get("scenario", x["rule_name"]) for x in jobs)
            line += f", now {', '.join(names)}" if names else ""
            # Such a job may write where the progress stands.
            is_talking = any(x["rule_name"] == "verify" or not x["log"] for x in jobs)
            self._draw("" if is_talking else line)
        elif has_advanced and (tenths > self._told or now > self._told_at + _SECONDS_APART):
            self._told, self._told_at = tenths, now
            self._say(line)

    def close(self) -> None:
        if self._is_shown:
            self._is_shown = False  # Python closes every handler again as it exits.
            for line in self._ending():
                self._say(line)
        super().close()

    def _ending(self) -> list[str]:
        took = _duration(time.monotonic() - self._began)
        if self._is_interrupted or self._done < self._total:
            how = "Interrupted" if self._is_interrupted else "Stopped"
            return [
                f"{how} after {took}. Finished jobs are kept, and the same command goes on.",
                *(["The whole log: .snakemake/log/"] if self._total else []),
            ]
        if self._total:
            return [f"Finished {_jobs(self._total)} in {took}.", *_to_open(self._current)]
        if self._has_failed:
            return []
        return ["Nothing to be done: every target is up to date."] if self._is_run else self._held

    def _say(self, text: str) -> None:
        self._draw("")
        print(text, file=self._stream, flush=True)

    def _draw(self, line: str) -> None:
        """One line, which must not wrap, is written over and over."""
        if line or self._drawn:
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line.ljust(self._drawn)}\r", end="", file=self._stream, flush=True)
            self._drawn = len(line)


def _step(rule: str) -> str:
    """Each scenario has a rule of its own for its figures, and one for its tables."""
    return rule.partition("_")[0] if rule.startswith(("plot_", "table_")) else rule


def _to_open(current: set[str]) -> list[str]:
    current = {path for path in current if Path(path).exists()}  # --touch makes no file.
    places = {EXPLORER: "to explore every result", FINDINGS.html: "for each claim and its result"}
    lines = [f"Open {path} {why}." for path, why in places.items() if path in current]
    folders = {str(Path(path).parent) for path in current if path.endswith((".pdf", ".tex"))}
    if filled := [f"{x}/" for x in (FIGURES_FOLDER, TABLES_FOLDER) if x in folders]:
        lines.append(f"For a paper, see {' and '.join(filled)}.")
    return lines


def _jobs(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


def _duration(seconds: float) -> str:
    """
    >>> _duration(7.4), _duration(130), _duration(7500)
    ('7 s', '2 min 10 s', '2 h 5 min')
    """
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
