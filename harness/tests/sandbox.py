# SPDX-License-Identifier: GPL-2.0
"""A copy of the harness in a repository of its own, with an empty cache and home."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Sandbox(unittest.TestCase):
    def setUp(self) -> None:
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.repo = self.top / "a clone"
        self.cache = self.top / "cache"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.top), "PERF_TRUTH_CACHE": str(self.cache)}
        shutil.copytree(ROOT / "harness", self.repo / "harness")
        shutil.copy(ROOT / "Makefile", self.repo)

    def attempt(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.repo, env=self.env, text=True, capture_output=True, check=False)

    def succeeds(self, *command: str | Path) -> str:
        done = self.attempt(*command)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def fails(self, message: str, *command: str | Path) -> None:
        done = self.attempt(*command)
        self.assertNotEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn(message, done.stdout + done.stderr)

    def write(self, path: Path, text: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
