# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The selftests and the KTAP parser. Every base takes them from the main base's
# patched tree, as stable kernels are tested with mainline's.

use_main_base() { [[ $BASE == "$MAIN_BASE" ]] || { LINUX='' WITHOUT=''; use_base "$MAIN_BASE"; }; }

# Prints the folder of the kernel's kunit_parser.py.
ktap_parser() (
	use_main_base
	sync_tree
	echo "$TREE/tools/testing/kunit"
)

# use_selftests FLAVOUR: takes and locks the tree that has them. Only the main base's scratch tree has its own.
use_selftests() {
	flavour=$1
	[[ $flavour == scratch && $BASE == "$MAIN_BASE" ]] || { flavour=patched; use_main_base; }
	source=$WORK/$flavour/linux
	lock "$WORK/$flavour"
	[[ $flavour == scratch ]] || sync_tree
}

# selftests_make ARG...: their make, for MACHINE, after use_selftests.
selftests_make() {
	local folder=build-$MACHINE-selftests out stamp

	out=$WORK/$flavour/$folder
	stamp=$(sha256sum <"$source/include/uapi/linux/perf_event.h")
	if [[ ! -f $out/bin/stamp || $(<"$out/bin/stamp") != "$stamp" ]]; then
		rm -rf "${out:?}/bin"
		mkdir -p "$out/bin"
		LOG_LINES=1100 step "making the headers for $MACHINE" "$out/build.log" kmake "$flavour" "$folder" headers
		echo "$stamp" >"$out/bin/stamp"
	fi
	make -s -C "$source/$SELFTESTS" ARCH="$KERNEL_ARCH" CROSS_COMPILE="$CROSS" -j"$(nproc)" \
		OUTPUT="$out/bin" KHDR_INCLUDES="-isystem $out/usr/include" USERLDFLAGS=-static "$@"
}

# Where each program is once it has been built.
selftest_paths() { selftests_make --eval "paths: ; @printf '%s\\n' \$(TEST_GEN_PROGS)" paths; }

# selftest_names FLAVOUR
selftest_names() (
	use_selftests "$1"
	selftest_paths | sed 's#.*/##' | sort
)

# build_selftests FLAVOUR DESTINATION PROGRAM...: as static programs.
build_selftests() (
	use_selftests "$1"
	mapfile -t paths < <(selftest_paths | grep -E "/($(IFS='|'; echo "${*:3}"))\$")
	step "building the selftests for $MACHINE" "$TMP/selftests.log" selftests_make "${paths[@]}"
	cp "${paths[@]}" "$2"
)

# scratch_tests NAME...: those values of TESTS that the scratch tree has for MACHINE.
scratch_tests() (
	use_selftests scratch
	for name; do
		[[ $name != kunit && ! ($ELF_MACHINE && -f $source/$SELFTESTS/$name.c) ]] || printf '%s ' "$name"
	done
)
