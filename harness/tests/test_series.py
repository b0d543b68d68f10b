# SPDX-License-Identifier: GPL-2.0
"""make tree and make export, on a kernel of three files."""

import hashlib
import shutil
from pathlib import Path

from sandbox import Sandbox

CORE = "kernel/events/core.c"
SUITE = "kernel/events/core_kunit.c"
TEXT = "".join(f"line {number}\n" for number in range(20))
TREE, EXPORT = ("make", "-s", "tree"), ("make", "-s", "export")
CHECK = ("harness/export.sh", "--check")


class Series(Sandbox):
    def setUp(self) -> None:
        """Exports a series of two patches: a fix and a KUnit suite."""
        super().setUp()
        self.source = self.top / "linux-7.3.8"
        self.write(self.source / "Makefile", "VERSION = 7\nPATCHLEVEL = 3\nSUBLEVEL = 8\n")
        self.write(self.source / "README", "Linux\n")
        self.write(self.source / CORE, TEXT)
        self.tarball = self.cache / "download/linux_7.3.8.orig.tar.xz"
        self.tarball.parent.mkdir(parents=True)
        self.pack(self.tarball)
        sha256 = hashlib.sha256(self.tarball.read_bytes()).hexdigest()
        self.write(self.repo / "harness/sources.tsv", f"7.3\t7.3.8\tnone\t{sha256}\n")
        self.git(self.repo, "init")
        self.tree = Path(self.succeeds(*TREE).strip())
        self.commit(CORE, TEXT.replace("line 9\n", "fixed\n"), "Fix")
        self.commit(SUITE, "suite\n", "Test")
        self.succeeds(*EXPORT)
        self.fix = self.repo / "patches/7.3/0001-Fix.patch"

    def pack(self, tarball: Path) -> None:
        self.succeeds("tar", "-caf", tarball, "-C", self.top, self.source.name)

    def git(self, folder: Path, *args: str | Path) -> str:
        return self.succeeds("git", "-C", folder, "-c", "user.name=Zoë", "-c", "user.email=z@example.org", *args)

    def commit(self, file: str, text: str, message: str) -> None:
        self.write(self.tree / file, text)
        self.git(self.tree, "add", file)
        self.git(self.tree, "commit", "-m", message)

    def edit_patch(self, old: str = "+fixed", new: str = "+better") -> None:
        self.write(self.fix, self.fix.read_text().replace(old, new))

    def source_as_git_tree(self) -> None:
        self.git(self.source, "init")
        self.git(self.source, "add", ".")
        self.git(self.source, "commit", "-m", "Linux")

    def test_export_writes_what_git_am_takes(self) -> None:
        self.assertEqual((self.fix.parent / "series").read_text(), "0001-Fix.patch\n0002-Test.patch\n")
        self.assertEqual((self.repo / SUITE).read_text(), "suite\n")
        self.assertFalse((self.repo / CORE).exists())
        self.source_as_git_tree()
        self.git(self.source, "am", *sorted(self.fix.parent.glob("*.patch")))
        self.succeeds(*CHECK)

    def test_export_ignores_the_git_configuration(self) -> None:
        before = self.fix.read_bytes()
        config = "[diff]\nnoprefix=true\ncontext=1\n[format]\nsignoff=true\nnumbered=true\n[core]\nabbrev=20\n"
        self.write(self.top / ".gitconfig", config)
        shutil.rmtree(self.cache / "7.3")
        self.succeeds(*CHECK)
        with open(self.tree / ".git/config", "a") as local:
            local.write(config)
        self.succeeds(*EXPORT)
        self.assertEqual(self.fix.read_bytes(), before)

    def test_export_drops_old_files_and_keeps_the_cover_letter(self) -> None:
        letter = self.write(self.fix.parent / "cover-letter.txt", "Hello\n")
        self.git(self.tree, "reset", "--hard", "HEAD^")
        self.succeeds(*EXPORT)
        self.assertEqual({path.name for path in letter.parent.iterdir()}, {self.fix.name, "series", letter.name})
        self.assertFalse((self.repo / SUITE).exists())

    def test_export_refuses_what_git_am_would_mangle(self) -> None:
        self.commit("README", "New\n", "Say\n\nabove\n---\nbelow")
        self.fails("do not survive", *EXPORT)

    def test_export_keeps_an_edited_copy(self) -> None:
        self.write(self.repo / SUITE, "mine\n")
        self.fails(SUITE, *CHECK)
        self.fails("uncommitted edits", *EXPORT)
        self.assertEqual((self.repo / SUITE).read_text(), "mine\n")

    def test_export_keeps_an_edited_patch(self) -> None:
        self.edit_patch()
        self.succeeds(*EXPORT)
        self.assertIn("+better", self.fix.read_text())

    def test_a_changed_patch_touches_only_its_files(self) -> None:
        before = (self.tree / SUITE).stat().st_mtime_ns
        self.edit_patch()
        self.succeeds(*TREE)
        self.assertIn("better", (self.tree / CORE).read_text())
        self.assertEqual((self.tree / SUITE).stat().st_mtime_ns, before)

    def test_unexported_work_stays_and_fails_the_check(self) -> None:
        self.write(self.tree / "README", "New\n")
        self.fails("uncommitted work", *CHECK)
        self.commit("README", "New\n", "Say")
        self.fails("make export", *CHECK)
        self.assertEqual((self.tree / "README").read_text(), "New\n")

    def test_changes_on_both_sides_are_an_error(self) -> None:
        self.edit_patch()
        self.write(self.tree / "README", "New\n")
        self.fails("not exported", *TREE)
        self.commit("README", "New\n", "Say")
        self.fails("not exported", *EXPORT)
        self.assertIn("+better", self.fix.read_text())

    def test_a_broken_patch_is_named_and_leaves_the_tree_usable(self) -> None:
        self.edit_patch("-line 9", "-other")
        self.fails("0001-Fix.patch (BASE=7.3) does not apply", *TREE)
        self.edit_patch("-other", "-line 9")
        self.succeeds(*CHECK)

    def test_the_series_file_must_list_the_patches(self) -> None:
        self.fix.unlink()
        self.fails("series does not list", *TREE)

    def test_stock_has_the_suite_but_not_the_fix(self) -> None:
        self.succeeds("harness/checkout.sh", "stock")
        stock = self.cache / "7.3/stock/linux"
        self.assertEqual((stock / CORE).read_text(), TEXT)
        self.assertTrue((stock / SUITE).exists())

    def test_a_git_tree_that_has_the_fix(self) -> None:
        self.source_as_git_tree()
        self.git(self.source, "am", self.fix)
        before = {path: path.stat().st_mtime_ns for path in self.source.rglob("*")}
        done = self.attempt(*TREE, f"LINUX={self.source}")
        self.assertIn("already has 0001-Fix.patch", done.stderr)
        self.assertTrue(Path(done.stdout.strip(), SUITE).exists())
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.source.rglob("*")}, before)

    def test_a_tarball_with_other_line_numbers(self) -> None:
        self.write(self.source / CORE, "more\n" + TEXT)
        self.pack(tarball := self.top / "my $linux.tar.gz")
        tree = self.succeeds(*TREE, f"LINUX={tarball}").strip()
        self.assertIn("fixed", Path(tree, CORE).read_text())
        self.succeeds("env", f"LINUX={tarball}", *CHECK)
        self.fails("leave LINUX out", *EXPORT, f"LINUX={tarball}")

    def test_a_bad_checksum(self) -> None:
        shutil.rmtree(self.cache / "7.3")
        self.write(self.tarball, "cut short")
        self.fails("wrong checksum", *TREE)

    def test_an_interrupted_unpack_starts_again(self) -> None:
        self.tree.rename(self.tree.with_suffix(".partial"))
        self.succeeds(*CHECK)


class Packages(Sandbox):
    def test_an_install_outlives_an_interrupt(self) -> None:
        script = '#!/bin/sh\n[ "$1" = install ] && kill -TERM "-$RUN" && touch "$HOME/installed"\n'
        self.write(self.top / "bin/apt-get", script).chmod(0o755)
        self.env |= {"PATH": f"{self.top}/bin:{self.env['PATH']}", "EUID": "0"}
        run = "export RUN=$$; . harness/lib.sh; need_packages no-such-package"
        self.fails("installing no-such-package", "setsid", "-w", "bash", "-c", run)
        self.succeeds("flock", self.cache / "packages.lock", "test", "-e", self.top / "installed")


class BadInput(Sandbox):
    def test_settings(self) -> None:
        for setting, message in {
            "BASE=5.4": "choose one of 7.3 6.12",
            "MACHINE=vax": "choose one of e500 ppc64le x86_64",
            "STOCK=yes": "choose 0 or 1",
            "TIMEOUT=soon": "number of seconds",
            "LINUX=$(shell touch oops)`touch oops`": "touch oops` does not exist",
            "LINUX=harness": "neither a git tree nor a tarball",
            "LINUX=Makefile": "not look like a tar archive",
            f"PERF_TRUTH_CACHE={self.repo}": "without spaces",
        }.items():
            with self.subTest(setting):
                self.fails(message, *TREE, setting)
        self.assertFalse((self.repo / "oops").exists())

    def test_programs(self) -> None:
        for settings, message in {
            (): "name a static program",
            ("PROGRAM=nothing",): "not a readable file",
            ("PROGRAM=Makefile",): "not a program",
            ("PROGRAM=/bin/true",): "link it with -static",
            ("PROGRAM=/bin/true", "MACHINE=e500"): "KUnit only",
            ("PROGRAM=harness/run.sh", "ARGS=it's"): "No closing quotation",
        }.items():
            with self.subTest(settings):
                self.fails(message, "make", "run", *settings)

    def test_stages(self) -> None:
        self.fails("there is no 'lnit'", "make", "test", "STAGES=lnit")
