# SPDX-License-Identifier: GPL-2.0
"""The list of docs/faults.md."""

import textwrap
from fnmatch import fnmatchcase
from pathlib import Path

from faults import Fault, read_faults
from results import FAIL, PASS, Result, read_results

HEADINGS = {"old": "Old reports", "live": "Live faults", "change": "Behaviour changes"}


def item(text: str, level: int) -> str:
    return textwrap.fill(text, 80, initial_indent="  " * level + "- ", subsequent_indent="  " * (level + 1),
                         break_long_words=False, break_on_hyphens=False) + "\n"


def entry(fault: Fault, verdicts: dict[str, str]) -> str:
    facts = [f"Stock {base}: {verdict}" for base, verdict in verdicts.items()]
    facts += [f"Fix: {fault.patch}", "Tests: " + ", ".join(f"`{glob}`" for glob in fault.tests.split())]
    return item(f"**{fault.id}.** {fault.symptom}", 0) + "".join(item(fact, 1) for fact in facts)


def stock_verdict(fault: Fault, runs: dict[str, list[Result]]) -> str:
    runs = {machine: results for machine, results in runs.items() if fault.can_be_on(machine)}
    failures = {machine: fault.among(results, FAIL) for machine, results in runs.items()}
    machines = [machine for machine, failed in failures.items() if failed]
    if machines:
        detail = next(result.detail for glob in fault.tests.split() for result in failures[machines[0]]
                      if fnmatchcase(result.test, glob))
        return f"**yes** ({', '.join(machines)})" + (f": {detail}" if detail else "")
    return "no" if any(fault.among(results, PASS) for results in runs.values()) else "not tested"


def faults(folder: str, *bases: str) -> list[str]:
    """FOLDER BASE...: writes faults.md from FOLDER/<base>-<machine>/<flavour>/"""
    stock = {base: {path.parts[-3].split("-", 1)[1]: read_results(path)
                    for path in sorted(Path(folder).glob(f"{base}-*/stock/results.tsv"), reverse=True)}
             for base in bases}
    if not all(stock.values()):
        return [f"{folder} lacks results for a base: run the stage 'compare' first"]
    ran = {r.test for path in Path(folder).glob("*/patched/results.tsv") for r in read_results(path)
           if r.status in (PASS, FAIL)}
    sections = {kind: f"## {heading}\n\n" for kind, heading in HEADINGS.items()}
    errors = []
    for fault in read_faults():
        verdicts = {base: stock_verdict(fault, stock[base]) for base in bases}
        sections[fault.kind] += entry(fault, verdicts)
        errors += [f"{fault.id}: no test that matches {glob} ran" for glob in fault.tests.split()
                   if not any(fnmatchcase(test, glob) for test in ran)]
        if fault.kind == "live" and not any(verdict.startswith("**yes") for verdict in verdicts.values()):
            errors.append(f"{fault.id}: no test of it fails on a stock kernel")
    Path(folder, "faults.md").write_text("\n".join(sections.values()))
    return errors
