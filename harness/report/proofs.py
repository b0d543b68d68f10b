# SPDX-License-Identifier: GPL-2.0
"""Which tests must fail when a fix is taken out: those of faults.tsv, unless proofs.tsv says more."""

import sys
from collections import Counter
from fnmatch import fnmatchcase
from typing import NamedTuple, Sequence

from faults import read_faults
from results import FAIL, HARNESS, program_of, read_results, read_table
from skips import read_skips

RACE_RUNS, RACE_FAILURES = 10, 9


class Proof(NamedTuple):
    how: str
    machine: str = "-"
    # For each fault, the globs of its tests.
    faults: Sequence[Sequence[str]] = ()
    text: str = ""

    @property
    def runs(self) -> int:
        return RACE_RUNS if self.how == "race" else 1


def find_proof(posting: str, subject: str, machines: Sequence[str]) -> Proof:
    special = {name: (how, text) for name, how, text in read_table(HARNESS / "proofs.tsv", 3)}
    how, text = special.get(subject) or special.get(posting) or ("tests", "")
    if how in ("none", "clients", "regression"):
        return Proof(how, text=text)
    if how in ("kasan", "backport"):
        return Proof(how, machines[0], [text.split()])
    if how not in ("tests", "race"):
        sys.exit(f"error: proofs.tsv: '{how}' is not race, regression, kasan, backport, clients or none")

    for machine in machines:
        skips = read_skips("7.3", machine, "tcg")
        faults = [[glob for glob in fault.tests.split() if not any(fnmatchcase(glob, skip) for skip in skips)]
                  for fault in read_faults() if fault.patch == subject and fault.can_be_on(machine)]
        if faults and all(faults):
            return Proof(how, machine, faults)
    sys.exit(f"error: neither faults.tsv nor proofs.tsv has a test for '{subject}' on {' or '.join(machines)}")


def proof_plan(posting: str, subject: str, *machines: str) -> None:
    """POSTING SUBJECT MACHINE...: how a fix is proven, the machine, the runs, and the test globs or a text"""
    plan = find_proof(posting, subject, machines)
    print(plan.how, plan.machine, plan.runs, plan.text or " ".join(map(" ".join, plan.faults)), sep="\t")


def proof(path: str, posting: str, subject: str, machine: str) -> list[str]:
    """RESULTS POSTING SUBJECT MACHINE: fails unless a test of each of the patch's faults has failed"""
    plan = find_proof(posting, subject, [machine])
    failed = [result for result in read_results(path) if result.status == FAIL]
    errors = []
    for globs in plan.faults:
        counts = Counter(r.test for r in failed if any(fnmatchcase(r.test, glob) for glob in globs))
        for test, count in counts.most_common():
            print(f"{test} fails in {count} of {plan.runs}: {next(r.detail for r in failed if r.test == test)}")
        if max(counts.values(), default=0) < min(plan.runs, RACE_FAILURES):
            errors.append(f"without the fix, {' or '.join(globs)} does not fail" + " often enough" * bool(counts))
    return errors


def programs_of(*subjects: str) -> None:
    """SUBJECT...: the programs that test the faults which those patches fix"""
    print(*{program_of(glob) for fault in read_faults() if fault.patch in subjects for glob in fault.tests.split()})


def selection(program: str, globs: str) -> None:
    """PROGRAM GLOBS: its options that run those tests and few others, each ended by NUL"""
    options = []
    for glob in globs.split():
        name, *parts = glob.split(".")
        if name != program:
            continue
        # A test is <fixture>[.<variant>].<test>, and the program takes one whole word of that.
        choices = ("-t", parts[-1]), ("-v", parts[1] if len(parts) == 3 else "*"), ("-f", parts[0])
        words = [choice for choice in choices if "*" not in choice[1]]
        if not words:
            return
        options += words[0]
    print(*options, sep="\0", end="\0" * bool(options))
