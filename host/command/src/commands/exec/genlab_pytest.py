"""A plug-in that fails the test during which a kernel faulted. `genlab exec` has pytest load it."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest


class Log:
    """The file that the simulator adds a line to for each event."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = 0
        # Workers share the file. Any other process in it is one that a test has started.
        self.is_worker = "PYTEST_XDIST_WORKER" in os.environ

    def new_faults(self) -> list[str]:
        if not self.path.exists():
            return []
        with self.path.open("rb") as file:
            file.seek(self.position)
            lines = [line for line in file if line.endswith(b"\n")]
        self.position += sum(map(len, lines))
        faults = [json.loads(line)["Fault"] for line in lines if line.startswith(b'{"Fault"')]
        texts = (fault["text"] for fault in faults if not self.is_worker or fault["process"] == os.getpid())
        return list(dict.fromkeys(texts))


LOG = Log(Path(os.environ.get("GENLAB_LOG") or os.devnull))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    faults = "\n\n".join(LOG.new_faults())
    if faults and report.failed:
        report.sections.append(("genlab", faults))
    elif faults:
        report.outcome, report.longrepr = "failed", faults
        vars(report).pop("wasxfail", None)
