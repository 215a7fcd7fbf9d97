"""What a person sees of a real run."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

MANY_JOBS = """
rule all:
    input: expand("{scenario}.txt", scenario=[f"s{i}" for i in range(29)])

rule make:
    output: "{scenario}.txt"
    log: "{scenario}.log"
    shell: "[ {wildcards.scenario} != '%s' ] && touch {output}"
"""


def test_a_run_shows_its_progress_and_ends_with_what_to_open(first_run):
    opening, *progress, end, explorer, findings, folders = first_run.output.splitlines()[1:]
    assert opening.startswith("Running 8 jobs: ")
    assert [line.split(" jobs ")[0] for line in progress] == [f"{i} of 8" for i in range(1, 9)]
    assert end.startswith("Finished 8 jobs in ")
    for line in (explorer, findings):
        assert (first_run.root / line.split()[1]).is_file()
    assert "results/explorer.html" in explorer
    assert "results/figures/" in folders
    assert "rule fit:" in first_run.log


def test_a_file_gets_a_line_for_each_tenth(fresh):
    fresh.write("Snakefile", MANY_JOBS % "none")
    fresh.run()
    progress = fresh.output.splitlines()[2:-1]
    assert [int(line.split()[0]) for line in progress] == list(range(3, 31, 3))
    fresh.run("--unlock")
    assert "Unlocked" in fresh.output


def test_a_terminal_gets_one_line_that_makes_way_for_a_failure(fresh):
    fresh.write("Snakefile", MANY_JOBS % "s7")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--keep-going"]
    process = subprocess.Popen(command, cwd=fresh.root, stderr=terminal)
    os.close(terminal)
    written = b""
    with suppress(OSError):  # Linux reports the end as an error.
        while chunk := os.read(screen, 4096):
            written += chunk
    os.close(screen)
    assert process.wait() == 1
    assert b"now s7" in written

    lines = []
    for line in written.decode().split("\r\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    assert "Error in rule make:" in lines
    assert not [line for line in lines if " of 30 jobs" in line]
    assert lines[-3].startswith("Stopped after")
