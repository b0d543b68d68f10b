#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""check.py BASE STOCK_OUTPUT PATCHED_OUTPUT: holds perf's figures against what the workload did.

Prints a table. Fails if anything is wrong on the patched kernel, or if a check of the tool itself
is wrong on either, or if a profile is further from the truth than on the stock kernel.
"""

import sys
from typing import Callable

from output import Command, Interval, Wrong, read_commands

Commands = dict[str, Command]
MSEC = 1_000_000


def expect(right: bool, figure: str) -> str:
    if not right:
        raise Wrong(figure)
    return figure


def expect_all_time(intervals: list[Interval], summary: Interval) -> None:
    # Where a kernel lets the time fall, the interval's share wraps around.
    total = sum(interval.running for interval in intervals) % 2**64
    expect(total == summary.running, f"intervals ran {total} ns of {summary.running}")


def group_reads(commands: Commands) -> str:
    intervals, _ = commands["interval"].intervals("writes")
    failed = sum(interval.failed for interval in intervals)
    return expect(not failed, f"{failed} of {len(intervals)} reads failed")


def expect_all_writes(command: Command, event: str, writes: int) -> str:
    intervals, summary = command.intervals(event)
    total = sum(interval.raw for interval in intervals)
    blank = sum(interval.count is None for interval in intervals)
    figure = f"{total} of {writes} writes, {blank} of {len(intervals)} blank"
    expect(total == writes == summary.count, figure)
    expect_all_time(intervals, summary)
    for interval in intervals:
        right = interval.raw if interval.running and not interval.failed else None
        expect(interval.count == right, f"{interval.count} printed for {right}")
    return figure


def group_intervals(commands: Commands) -> str:
    """Whichever reads fail, the other intervals hold every write and all of the time."""
    command = commands["interval"]
    figure = expect_all_writes(command, "writes", command.fact("writes"))
    expect_all_writes(command, "idle", 0)
    return figure


def injected_intervals(commands: Commands) -> str:
    """The clock of a CPU always counts, and perf reads it once in each interval."""
    command = commands["injected"]
    failed = set(command.facts("failed_read_").values())
    intervals, summary = command.intervals("cpu-clock")
    blank = {nr for nr, interval in enumerate(intervals, 1) if interval.count is None}
    figure = f"{len(failed)} failed, {len(blank)} of {len(intervals)} blank"
    expect(blank == failed, figure)
    expect_all_time(intervals, summary)
    return figure


def injected_metric(commands: Commands) -> str:
    """After a failed read, the count spans two intervals and duration_time one."""
    command = commands["injected"]
    failed = set(command.facts("failed_read_").values())
    intervals, summary = command.intervals("cpu-clock")
    for nr, interval in enumerate(intervals, 1):
        spoiled = nr in failed or nr - 1 in failed
        expect(bool(interval.metric) != spoiled, f"{interval.metric or 'none'} in interval {nr}")
    expect(bool(summary.metric), "none in the summary")
    return f"in {sum(bool(interval.metric) for interval in intervals)} of {len(intervals)}"


def cgroup_count(commands: Commands) -> str:
    command = commands["cgroup"]
    count, _ = command.cgroup_total("writes")
    writes = command.fact("inside_writes")
    return expect(count == writes, f"{count:.0f} of {writes} writes")


def cgroup_time(commands: Commands) -> str:
    """At least the workload's CPU time inside, at most all that it and perf took there.

    The scheduler and perf each read their clock at a context switch, and the host can stall the
    guest in between. Hence a tenth of the workload's time as tolerance.
    """
    command = commands["cgroup"]
    least = command.fact("inside_ns")
    most = command.fact("command_ns") - command.fact("outside_ns")
    slack = least // 10
    for event in ("writes", "cpu-clock"):
        _, running = command.cgroup_total(event)
        figure = f"{running // MSEC} ms, for {least // MSEC} to {most // MSEC}"
        expect(least - slack <= running <= most + slack, figure)
    return figure


def hotplug_count(commands: Commands) -> str:
    """The group can be read while a CPU is offline, and counts there before and after."""
    command = commands["hotplug"]
    writes = command.fact("before_writes") + command.fact("after_writes")
    intervals, summary = command.intervals("writes")
    total = sum(interval.count or 0 for interval in intervals)
    blank = sum(interval.count is None for interval in intervals)
    figure = f"{total:.0f} of {writes} writes, {blank} of {len(intervals)} blank"
    return expect(total == writes == summary.count and not blank, figure)


def hotplug_time(commands: Commands) -> str:
    """The clock counts the time that each CPU was online, and scaling adds none.

    perf takes its time stamps apart from its reads, and the host can stall the guest in between.
    Hence a quarter of the time offline as tolerance.
    """
    command = commands["hotplug"]
    whole = command.fact("cpus") * command.elapsed()
    least = whole - command.fact("offline_most_ns")
    most = whole - command.fact("offline_least_ns")
    slack = command.fact("offline_least_ns") // 4
    intervals, summary = command.intervals("cpu-clock")
    for msec in (summary.count or 0, sum(interval.count or 0 for interval in intervals)):
        figure = f"{msec:.0f} ms, for {least // MSEC} to {most // MSEC}"
        expect(least - slack <= msec * MSEC <= most + slack, figure)
    return figure


def attaches(commands: Commands) -> str:
    tries = [commands[f"attach_{nr}"] for nr in range(12)]
    counted = sum(run.counted("task-clock") and run.counted("context-switches") for run in tries)
    return expect(counted == len(tries), f"counted in {counted} of {len(tries)} runs")


def own_test(commands: Commands) -> str:
    verdicts = [line.rpartition(": ")[2] for line in commands["test"].lines if "missing thread" in line]
    return expect(verdicts == ["Ok"], " ".join(verdicts) or "there is no such test")


def thread_counts(commands: Commands) -> str:
    done = commands["record"].facts("thread_")
    reported = commands["report"].threads("writes")
    right = sum(reported.get(tid) == writes for tid, writes in done.items())
    expect(right == len(done), f"{right} of {len(done)} threads right")
    others = sum(writes for tid, writes in reported.items() if tid not in done)
    expect(not others, f"{others} writes in threads that made none")
    return f"{right} of {len(done)} threads right"


def thread_faults(commands: Commands) -> str:
    """The threads touch their new stacks, and cannot fault more than they and perf together."""
    faults = sum(commands["report"].threads("page-faults").values())
    most = commands["record"].fact("command_faults")
    return expect(0 < faults <= most, f"{faults}, of at most {most}")


# Title, check, and whether it tests the tool and so must hold on any kernel.
CHECKS: list[tuple[str, Callable[[Commands], str], bool]] = [
    ("stat -I, group: reads", group_reads, False),
    ("stat -I, group: sum", group_intervals, True),
    ("stat -I, injected: counts", injected_intervals, True),
    ("stat -I, injected: metric", injected_metric, True),
    ("stat -p, group: attach", attaches, False),
    ("test: missing thread", own_test, True),
    ("stat -a -G: count", cgroup_count, False),
    ("stat -a -G: time", cgroup_time, False),
    ("stat -a -I, hotplug: count", hotplug_count, False),
    ("stat -a -I, hotplug: time", hotplug_time, False),
    ("record -s: counts", thread_counts, False),
    ("record -s: page faults", thread_faults, False),
]


# Title, name of the commands, and the fact that the samples' weights should add up to.
PROFILES = [
    ("record -c", "period", "ns_"),
    ("record -F", "frequency", "ns_"),
    ("record -a", "all", "ns_"),
    ("record -F, page faults", "faults", "faults_"),
    ("record -F -a, page faults", "all_faults", "faults_"),
]
# Of about 2,500 samples, chance gives a task some 25 more or fewer.
CHANCE = 0.01


def profile_errors(commands: Commands, name: str, fact: str) -> tuple[float, float]:
    """The parts of the workload's shares, and of its absolute weight, that are misplaced."""
    truth = commands[f"record_{name}"].facts(fact)
    periods = commands[f"report_{name}"].periods()
    pairs = [(periods.get(task, 0), did) for task, did in truth.items()]
    charged, total = (sum(column) for column in zip(*pairs))
    shares = sum(abs(got / max(charged, 1) - did / total) for got, did in pairs) / 2
    return shares, sum(abs(got - did) for got, did in pairs) / total


def compare_profiles(stock: Commands, patched: Commands, name: str, fact: str) -> tuple[bool, str, str]:
    try:
        before, after = (profile_errors(commands, name, fact) for commands in (stock, patched))
    except (Wrong, KeyError) as error:
        return False, "", f"WRONG  no profile: {error}"
    right = all(new <= old + CHANCE for old, new in zip(before, after))
    figure = "shares {:.1%} off, weights {:.1%}".format
    return right, f"       {figure(*before)}", f"{'ok   ' if right else 'WRONG'}  {figure(*after)}"


def judge(check: Callable[[Commands], str], commands: Commands) -> tuple[bool, str]:
    try:
        return True, f"ok     {check(commands)}"
    except Wrong as wrong:
        return False, f"WRONG  {wrong}"
    except KeyError as name:
        return False, f"WRONG  the output lacks {name}"


def main(base: str, stock_path: str, patched_path: str) -> int:
    stock, patched = read_commands(stock_path), read_commands(patched_path)
    rows, status = [("perf", "stock kernel", "patched kernel")], 0
    for title, check, of_tool in CHECKS:
        if check in (attaches, own_test, hotplug_count, hotplug_time) and base == "6.12":
            rows.append((title, "", "not in this base"))
            continue
        stock_ok, stock_text = judge(check, stock)
        patched_ok, patched_text = judge(check, patched)
        rows.append((title, stock_text, patched_text))
        if not patched_ok or (of_tool and not stock_ok):
            status = 1
    for title, name, fact in PROFILES:
        right, stock_text, patched_text = compare_profiles(stock, patched, name, fact)
        rows.append((title, stock_text, patched_text))
        if not right:
            status = 1
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
