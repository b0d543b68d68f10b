# SPDX-License-Identifier: GPL-2.0
"""make mail, WITHOUT= and the judging of proofs."""

from pathlib import Path

from sandbox import lib
from small_kernel import CORE, EXPORT, TEXT, TREE, SmallKernel

REPORT = "harness/report/main.py"
LONG = "Say more, under a subject that is so long that the header of a mail has to fold it"
MAINTAINERS = '#!/bin/sh\ncase "$*" in *--nom*) echo list@example.org ;; *) echo "A Keeper <keeper@example.org>" ;; esac\n'


class Postings(SmallKernel):
    def setUp(self) -> None:
        """Three postings: "small" has the two patches, "side" stands alone, and "more" needs "small"."""
        super().setUp()
        self.commit("README", "New\n", "Tidy\n\nDrop this patch if it does not apply.")
        self.commit(CORE, (self.tree / CORE).read_text() + "more\n", LONG)
        self.succeeds(*EXPORT)
        covers = self.fix.parent / "covers"
        self.write(covers / "01-small.txt", "Subject: Small\nFirst: Fix\n\nWhy.\n")
        self.write(covers / "02-side.txt", "Subject: Side\nFirst: Tidy\n\nWhy.\n")
        self.write(covers / "03-more.txt", f"Subject: More\nPrefix: RFC PATCH\nFirst: {LONG}\nNeeds: small\n\n#1, $(why).\n")
        self.write(covers / "footer.txt", "Disclosure.\n")
        self.write(self.source / "scripts/get_maintainer.pl", MAINTAINERS).chmod(0o755)
        self.linux = f"LINUX={self.source}"

    def letter(self, linux: str) -> str:
        self.mail = Path(self.succeeds("make", "-s", "mail", linux).strip())
        return (self.mail / "03-more/0000-cover-letter.patch").read_text()

    def subjects(self, *variables: str) -> list[str]:
        tree = Path(self.succeeds(*TREE, self.linux, *variables).strip())
        return self.git(tree, "log", "--reverse", "--format=%s", "base..").splitlines()

    def test_mail_for_a_git_tree(self) -> None:
        self.source_as_git_tree()
        letter = self.letter(self.linux)
        for text in ("Subject: [RFC PATCH 0/1] More\n", "To: A Keeper <keeper@example.org>\n", "Cc: list@example.org\n",
                     "<z@example.org>\nDate: ",
                     "#1, $(why).\n", "\n  Small\n", "Disclosure.\n", "1 file changed",
                     f"\nbase-commit: {self.git(self.source, 'rev-parse', 'HEAD')}"):
            self.assertIn(text, letter)
        self.assertEqual(letter.count("\nprerequisite-patch-id: "), 2)
        self.assertIn("Subject: [PATCH 2/2] Test", (self.mail / "01-small/0002-Test.patch").read_text())
        self.git(self.source, "am", *sorted(self.mail.glob("0[13]*/000[1-9]*")))

    def test_mail_invents_no_base_commit(self) -> None:
        self.pack(tarball := self.top / "linux.tar.gz")
        self.assertNotIn("base-commit", self.letter(f"LINUX={tarball}"))

    def test_a_conflict_names_the_posting_and_the_way_on(self) -> None:
        self.write(self.source / CORE, TEXT.replace("line 9", "other"))
        self.source_as_git_tree()
        self.fails("0001-Fix.patch (BASE=7.3, posting 'small') does not apply", *TREE, self.linux)
        self.fails("add 0001 to WITHOUT=", *TREE, self.linux)
        self.assertEqual(self.subjects("WITHOUT=1"), ["Test", "Tidy", LONG])
        self.assertEqual(self.subjects("WITHOUT=small"), ["Tidy"])
        self.fails("'smal' is no posting or patch", *TREE, self.linux, "WITHOUT=smal")
        self.fails("name it with LINUX=", *TREE, "WITHOUT=1")

    def test_a_patch_that_may_be_dropped_gives_way(self) -> None:
        self.write(self.source / "README", "Upstream\n")
        self.source_as_git_tree()
        self.assertEqual(self.subjects(), ["Fix", "Test", LONG])

    def test_a_patch_goes_by_any_of_its_names(self) -> None:
        for name in "2", "0002", "0002-Test", "patches/7.3/0002-Test.patch", "test":
            self.assertEqual(self.succeeds(*lib(f"find_patches PATCH {name}")), "small\t0002-Test.patch\tTest\n")
        self.fails("could be any of", *lib("find_patches PATCH t"))

    def test_a_proof_needs_a_failure_for_each_fault(self) -> None:
        self.write(self.repo / "harness/faults.tsv", "a\tlive\tA.\tFix\tread.*.a\nb\tlive\tB.\tFix\tread.*.b\n")
        proof = REPORT, "proof", self.top / "results", "small", "Fix", "x86_64"
        for status in "pass", "skip", "missing":
            self.write(self.top / "results", f"read.x.a\tfail\t\nread.x.b\t{status}\t\nread.x.c\tfail\t\n")
            self.fails("read.*.b does not fail", *proof)
        self.write(self.top / "results", "read.x.a\tfail\t\nread.x.b\tfail\t\n")
        self.succeeds(*proof)
        self.fails("has a test for 'Tidy'", REPORT, "proof-plan", "side", "Tidy", "x86_64")

    def test_a_backport_names_its_own_tests(self) -> None:
        self.write(self.repo / "harness/proofs.tsv", "Fix\tbackport\tread.*.a\n")
        proof = REPORT, "proof", self.top / "results", "-", "Fix", "x86_64"
        self.write(self.top / "results", "read.x.a\tpass\t\nread.x.b\tfail\t\n")
        self.fails("read.*.a does not fail", *proof)
        self.write(self.top / "results", "read.x.a\tfail\t\n")
        self.succeeds(*proof)

    def test_a_race_must_show_nine_times_in_ten(self) -> None:
        self.write(self.repo / "harness/faults.tsv", "a\tlive\tA.\tFix\tread.*\n")
        self.write(self.repo / "harness/proofs.tsv", "Fix\trace\t-\n")
        proof = REPORT, "proof", self.top / "results", "small", "Fix", "x86_64"
        self.write(self.top / "results", "read.x.a\tfail\t\nread.x.b\tfail\t\n" * 8)
        self.fails("often enough", *proof)
        self.write(self.top / "results", "read.x.a\tfail\t\n" * 9)
        self.succeeds(*proof)
