"""Does what `python -m snakemake` does, in a fork of a process that has made the imports.

conftest.py runs this file, and gives it the dictionary `command`.
"""

import logging
import os
import runpy
import signal
import sys


def run(arguments, root, environment, output):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's `&` turns Ctrl-C off.
    os.chdir(root)
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    output.close()
    sys.argv = ["snakemake", *arguments]
    try:
        runpy.run_module("snakemake", run_name="__main__")
    finally:
        logging.shutdown()  # A forked process skips Python's own exit, which does this.


if __name__ == "__main__":
    run(**globals()["command"])
