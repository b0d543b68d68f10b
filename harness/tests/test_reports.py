# SPDX-License-Identifier: GPL-2.0
"""From a guest's logs to the exit status: above all, that a run can fail."""

from pathlib import Path
from xml.etree import ElementTree

from sandbox import Sandbox

CONSOLE = "WARNING: nvram corruption detected\r\nharness: exit read 0\r\nharness: done\r\n"
OUTPUT = "harness: start read\nTAP version 13\n1..2\nok 1 times.live\nok 2 times.hw.torn\n"
TORN = OUTPUT.replace("ok 2", "# read.c:7:torn:Expected 0 (0) == n (9)\n"
                              "# read.c:8:torn:wrong: 9 torn reads\n# read.c:9:torn:wrong: later\nnot ok 2")
SKIPPED = OUTPUT.replace("torn\n", "torn # SKIP no PMU\n")
KUNIT = """KTAP version 1
1..1
    KTAP version 1
    # Subtest: perf_events
    1..2
    ok 1 gate
        KTAP version 1
        # Subtest: period
        ok 1 long one
        ok 2 short
    ok 2 period
ok 1 perf_events
reboot: Restarting system
"""
SPLATS = [
    "WARNING: CPU: 0 PID: 1 at kernel/events/core.c:1 event_sched_out+0x1/0x2",
    "[    1.500000] WARNING: possible circular locking dependency detected",
    "BUG: sleeping function called from invalid context at kernel/locking/mutex.c:1",
    "BUG: KASAN: slab-out-of-bounds in perf_read+0x1/0x2",
    "Oops: Kernel access of bad area, sig: 11 [#1]",
    "Kernel panic - not syncing: Attempted to kill init!",
    "INFO: task read:30 blocked for more than 120 seconds.",
    "rcu: INFO: rcu_preempt self-detected stall on CPU",
    "harness: hang: the guest still ran after 900 s",
]
REPORT = "harness/report/main.py"


class Logs(Sandbox):
    def setUp(self) -> None:
        super().setUp()
        self.write(self.repo / "harness/machines/x86_64/skips.tsv", "7.*\ttcg\t*.hw.*\tno PMU\n")
        self.write(self.repo / "harness/faults.tsv", "# A comment.\n"
                   "zero\told\tTimes are zero.\tabf4868b8548\tread.times.live\n"
                   "torn\tlive\tReads are torn.\tperf: Read at once\tread.*.torn\n")

    def judged(self, raw: str, name: str, machine: str = "x86_64") -> Path:
        path = self.write(self.top / name / "results.tsv", raw)
        return self.write(path, self.succeeds(REPORT, "mark-skips", path, "7.3", machine, "tcg"))

    def selftests(self, output: str = OUTPUT, console: str = CONSOLE, name: str = "run",
                  machine: str = "x86_64") -> Path:
        logs = self.write(self.top / "console", console), self.write(self.top / "output", output)
        return self.judged(self.succeeds(REPORT, "selftests", *logs, "read"), name, machine)

    def kunit(self, console: str) -> Path:
        return self.judged(self.succeeds(REPORT, "kunit", self.write(self.top / "console", console)), "run")


class Selftests(Logs):
    def test_a_clean_run_passes(self) -> None:
        self.assertEqual(self.succeeds(REPORT, "summary", self.selftests()), "3 passed, 0 failed\n")

    def test_a_failure_shows_its_first_figure(self) -> None:
        self.fails("FAIL read.times.hw.torn: 9 torn reads\n", REPORT, "summary", self.selftests(TORN))

    def test_a_splat_fails(self) -> None:
        for splat in SPLATS:
            with self.subTest(splat):
                self.fails("FAIL kernel-log", REPORT, "summary", self.selftests(console=f"{CONSOLE}{splat}\n"))

    def test_a_guest_that_stops_early_fails(self) -> None:
        self.fails("stopped early", REPORT, "list", self.selftests(console="harness: exit read 0\n"))

    def test_a_missing_result_fails(self) -> None:
        self.fails("2 results of 3", REPORT, "summary", self.selftests(OUTPUT.replace("1..2", "1..3")))

    def test_a_silent_program_fails(self) -> None:
        self.fails("MISSING read", REPORT, "summary", self.selftests(""))

    def test_a_bad_exit_status_fails(self) -> None:
        results = self.selftests(console=CONSOLE.replace("read 0", "read 139"))
        self.fails("exit status 139", REPORT, "summary", results)

    def test_only_a_listed_skip_passes(self) -> None:
        self.assertRegex(self.succeeds(REPORT, "summary", self.selftests(SKIPPED)), r"1 skipped\n\d+ passed, 0 failed\n$")
        self.fails("not in skips.tsv: no PMU", REPORT, "summary", self.selftests(SKIPPED, machine="ppc64le"))
        under_kvm = self.succeeds(REPORT, "mark-skips", self.selftests(SKIPPED), "7.3", "x86_64", "kvm")
        self.assertIn("unexpected skip", under_kvm)

    def test_a_whole_program_can_be_left_out(self) -> None:
        left_out = self.succeeds(REPORT, "left-out", "6.12", "x86_64", "tcg", "ioctl", "mmap")
        self.assertRegex(left_out, "^ioctl\tskip\tnot in this base.*\n$")
        self.assertEqual(self.succeeds(REPORT, "left-out", "7.3", "x86_64", "tcg", "ioctl"), "")

    def test_a_directive_does_not_hide_a_failure(self) -> None:
        for line in "ok 2 times.hw.torn # XPASS", "not ok 2 times.hw.torn # SKIP no PMU":
            output = OUTPUT.replace("ok 2 times.hw.torn", line)
            self.fails("FAIL read.times.hw.torn", REPORT, "summary", self.selftests(output))

    def test_junit(self) -> None:
        self.env["JUNIT"] = str(self.top / "junit.xml")
        output = TORN.replace("9 torn", "<9> &\x07 torn").replace("times.live", "a.hw.b # SKIP no PMU")
        self.fails("1 failed", REPORT, "list", self.selftests(output))
        suite = ElementTree.parse(self.env["JUNIT"]).getroot()[0]
        self.assertEqual([suite.get(count) for count in ("tests", "failures", "skipped")], ["3", "1", "1"])
        self.assertEqual([(child.tag, child.get("message")) for case in suite for child in case],
                         [("skipped", "no PMU"), ("failure", "<9> & torn reads")])

    def test_no_results_fail(self) -> None:
        self.fails("0 passed", REPORT, "summary", self.write(self.top / "empty", ""))

    def test_one_program(self) -> None:
        console = CONSOLE.replace("read", "program")
        log = self.top / "console"
        self.succeeds(REPORT, "program", self.write(log, console))
        self.fails("status 1", REPORT, "program", self.write(log, console.replace(" 0", " 1")))
        self.fails("WARNING", REPORT, "program", self.write(log, console + SPLATS[0]))


class KUnit(Logs):
    def test_names(self) -> None:
        self.assertEqual([line.split("\t")[0] for line in self.kunit(KUNIT).read_text().splitlines()],
                         ["perf_events.gate", "perf_events.period.long_one", "perf_events.period.short",
                          "kernel-log.kunit"])
        self.succeeds(REPORT, "summary", self.kunit(KUNIT))

    def test_a_failure_shows_its_expectation(self) -> None:
        log = "    # gate: EXPECTATION FAILED at a.c:1\n    Expected t == 0, but\n        t == 5 (0x5)\n"
        results = self.kunit(KUNIT.replace("    ok 1 gate", f"{log}    not ok 1 gate"))
        self.fails("perf_events.gate: Expected t == 0, but t == 5 (0x5)", REPORT, "summary", results)

    def test_each_parameter_has_its_own_figure(self) -> None:
        log = KUNIT.replace("        ok 1", "    # period: wrong: 1\n        not ok 1")
        log = log.replace("        ok 2", "    # period: wrong: 2\n        not ok 2")
        self.fails("period.long_one: 1\nFAIL perf_events.period.short: 2\n", REPORT, "summary", self.kunit(log))

    def test_a_suite_that_fails_alone_fails(self) -> None:
        self.fails("FAIL perf_events:", REPORT, "summary", self.kunit(KUNIT.replace("\nok 1", "\nnot ok 1")))

    def test_a_log_that_breaks_off_fails(self) -> None:
        self.fails("MISSING perf_events: 1 results of 2", REPORT, "summary", self.kunit(KUNIT.split("        KTAP")[0]))
        self.fails("MISSING perf_events.period", REPORT, "summary", self.kunit(KUNIT.split("        ok 2")[0]))

    def test_no_suite_fails(self) -> None:
        self.fails("MISSING kunit: 0 results", REPORT, "summary", self.kunit("KTAP version 1\n1..0\nreboot: Power down\n"))


class Reports(Logs):
    def pair(self, stock: str, patched: str, console: str = CONSOLE) -> Path:
        self.selftests(stock, console, "7.3-x86_64/stock")
        return self.selftests(patched, name="7.3-x86_64/patched").parents[1]

    def test_compare_has_a_row_for_each_fault(self) -> None:
        folder = self.pair(TORN, OUTPUT, CONSOLE + SPLATS[0])
        table = self.succeeds(REPORT, "compare", folder)
        self.assertRegex(table, r"Times are zero. +ok +ok\nReads are torn. +FAIL: 9 torn reads +ok\n")
        self.assertRegex(table, r"kernel-log.selftests +FAIL +ok +WARNING")
        self.assertNotIn("read.times", table)
        self.assertRegex((folder / "tests.txt").read_text(), r"read.times.hw.torn +FAIL +ok +9 torn reads")

    def test_a_fault_of_one_machine_is_not_found_on_another(self) -> None:
        self.write(self.repo / "harness/faults.tsv", "torn\tlive:arm64\tReads are torn.\tperf: A\tread.*.torn\n")
        folder = self.pair(TORN, OUTPUT)
        for machine, verdict, rows in ("arm64", "FAIL", 1), ("x86_64", "not run", 0):
            self.assertRegex(self.succeeds("env", f"MACHINE={machine}", REPORT, "compare", folder), f"torn. +{verdict}")
            self.assertEqual(len(self.succeeds(REPORT, "bundle", machine).splitlines()), rows)
        self.fails("no test of it fails", REPORT, "faults", self.top, "7.3")

    def test_compare_does_not_call_a_skip_a_pass(self) -> None:
        self.assertRegex(self.succeeds(REPORT, "compare", self.pair(SKIPPED, SKIPPED)), r"torn. +skip: no PMU +skip\n")

    def test_compare_shows_every_failure_of_the_patched_kernel(self) -> None:
        self.fails("read.times.hw.torn  FAIL   FAIL", REPORT, "compare", self.pair(TORN, TORN))
        self.fails("read.times.hw.new", REPORT, "compare", self.pair(OUTPUT, TORN.replace(".torn", ".new")))

    def test_compare_fails_for_an_old_report_on_stock(self) -> None:
        for stock in OUTPUT.replace("ok 1", "not ok 1"), "":
            self.fails("guards an old report", REPORT, "compare", self.pair(stock, OUTPUT))

    def test_junit_fails_when_compare_does(self) -> None:
        self.env["JUNIT"] = str(self.top / "junit.xml")
        for stock, patched, failures in (TORN, OUTPUT, 0), (TORN, TORN, 1), (OUTPUT.replace("ok 1", "not ok 1"), OUTPUT, 1):
            self.assertEqual(self.attempt(REPORT, "compare", self.pair(stock, patched)).returncode, failures)
            self.assertEqual(len(ElementTree.parse(self.env["JUNIT"]).findall(".//failure")), failures)

    def test_a_regression_must_be_noticed(self) -> None:
        self.succeeds(REPORT, "regression", self.selftests(TORN), "read.*.torn")
        self.fails("read.*.live", REPORT, "regression", self.selftests(TORN), "read.*.torn", "read.*.live")

    def test_the_fault_table(self) -> None:
        self.pair(TORN, OUTPUT)
        self.succeeds(REPORT, "faults", self.top, "7.3")
        self.assertIn("  - Stock 7.3: **yes** (x86_64): 9 torn reads\n  - Fix: perf: Read at once\n", (self.top / "faults.md").read_text())

    def test_a_figure_is_from_the_test_that_its_row_names_first(self) -> None:
        self.write(self.repo / "harness/faults.tsv", "torn\tlive\tReads are torn.\tperf: A\tread.b read.a\n")
        for flavour in "stock", "patched":
            self.write(self.top / "7.3-x86_64" / flavour / "results.tsv", "read.a\tfail\tvague\nread.b\tfail\tplain\n")
        self.succeeds(REPORT, "faults", self.top, "7.3")
        self.assertIn("(x86_64): plain\n", (self.top / "faults.md").read_text())

    def test_a_live_fault_must_fail_on_stock(self) -> None:
        self.pair(OUTPUT, OUTPUT)
        self.fails("torn: no test of it fails", REPORT, "faults", self.top, "7.3")

    def test_a_fault_must_name_a_real_patch(self) -> None:
        self.fails("no patch has the subject", REPORT, "patches")
        self.write(self.repo / "patches/7.3/0001-a.patch", "Subject: [PATCH] perf: Read\n at once\n\n")
        self.succeeds(REPORT, "patches")
