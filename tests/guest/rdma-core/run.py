"""Runs rdma-core's own tests unchanged, and compares them with what is expected.

Usage: run.py EXPECTATIONS...    (the nodes share the tests out among them)
If RDMA_CORE_TESTS is set, only the tests that match that pattern run.
"""
# SPDX-License-Identifier: GPL-2.0-or-later

import collections
import contextlib
import fnmatch
import gzip
import importlib
import multiprocessing
import os
import pathlib
import re
import signal
import sys
import tempfile
import unittest

SUITE = pathlib.Path("/usr/share/doc/rdma-core/tests")
TEST_SECONDS = 120
HEADING = re.compile(
    r"\[(skip|fail)\] (card|provider|driver|vendor|set-up|not modelled|guest bug): .")

Expectation = collections.namedtuple("Expectation", "pattern outcome cause")


def read_expectations(path):
    heading = None
    for line in map(str.strip, pathlib.Path(path).read_text().splitlines()):
        if HEADING.match(line):
            heading = HEADING.match(line)
        elif line.startswith("["):
            sys.exit(f"{path}: no outcome and cause in: {line}")
        elif line and not line.startswith("#"):
            yield Expectation(line, *heading.groups())


def flatten(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from flatten(item)
        else:
            yield item


def load_tests(folder):
    """Debian installs the suite as documentation, so most of it is gzipped."""
    package = folder / "tests"
    package.mkdir()
    for source in SUITE.glob("*.py*"):
        data = source.read_bytes()
        (package / source.name.removesuffix(".gz")).write_bytes(
            gzip.decompress(data) if source.suffix == ".gz" else data)
    sys.path[:0] = [str(folder), str(package)]
    sys.argv[1:] = ["--dev", os.environ["RDMASIM_DEVICE"]]
    importlib.import_module("args_parser").parser.parse_args()
    module = importlib.import_module("tests")
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    pattern = "tests." + os.environ.get("RDMA_CORE_TESTS", "*")
    return [test for test in flatten(suite)
            if fnmatch.fnmatchcase(test.id(), pattern)]


def run_here(test, pipe):
    os.setpgid(0, 0)
    signal.alarm(TEST_SECONDS)
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    if not result.wasSuccessful():
        pipe.send(("fail", (result.errors + result.failures)[0][1]))
    elif result.skipped:
        pipe.send(("skip", result.skipped[0][1]))
    else:
        pipe.send(("pass", ""))


def run_forked(test):
    """Returns the outcome and its details. A crash costs only this one test."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=run_here, args=(test, writer))
    child.start()
    child.join()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    if child.exitcode != 0:
        return "fail", f"the process ended with status {child.exitcode}"
    return reader.recv()


def main():
    expectations = [entry for path in sys.argv[1:]
                    for entry in read_expectations(path)]
    node, nodes = (int(os.environ[f"RDMASIM_{name}"])
                   for name in ("NODE", "NODES"))
    counts = collections.Counter()
    is_selection = "RDMA_CORE_TESTS" in os.environ
    with tempfile.TemporaryDirectory() as folder:
        tests = load_tests(pathlib.Path(folder))
        if not tests:
            sys.exit("no test matches RDMA_CORE_TESTS")
        for test in tests[node::nodes]:
            name = test.id().removeprefix("tests.")
            outcome, details = run_forked(test)
            causes = [entry.cause for entry in expectations
                      if entry.outcome == outcome
                      and fnmatch.fnmatchcase(name, entry.pattern)]
            if outcome == "pass":
                counts["pass"] += 1
            elif causes:
                counts[f"{outcome} ({causes[0]})"] += 1
                if is_selection:
                    print(f"expected {outcome}: {name}: {details}", flush=True)
            else:
                counts["unexpected"] += 1
                print(f"unexpected {outcome}: {name}: {details}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in sorted(counts.items())))
    # A node's share of a selection may well hold nothing that passes.
    return 1 if counts["unexpected"] or not (counts["pass"] or is_selection) else 0


sys.exit(main())
