#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: results.sh FLAVOUR FOLDER
# Builds that kernel as VARIANT, runs its KUnit suites and the selftests (or only TESTS),
# and leaves results.tsv and the logs in FOLDER. Failing tests do not fail this script.
# For proofs, the globs in ONLY_TESTS narrow each selftest program, and it runs TEST_RUNS times.
. "$(dirname "$0")/../lib/load.sh"

flavour=$1 logs=$2
title="$flavour $BASE $MACHINE"
root=$TMP/root
# These count samples, which a timer that the host delays would lose.
PUNCTUAL_TESTS+=(frequency overflow period profile)

# The kernel hands these to init as its environment.
environment=(ANNOUNCE=1 ${PERF_FUZZ_SECONDS:+"PERF_FUZZ_SECONDS=$PERF_FUZZ_SECONDS"}
	${PERF_FUZZ_SEED:+"PERF_FUZZ_SEED=$PERF_FUZZ_SEED"})
export TIMEOUT=${TIMEOUT:-$((900 + ${PERF_FUZZ_SECONDS:-0}))}

run_kunit() {
	note "running KUnit on $title"
	"$HARNESS/guest/boot.sh" "$TMP/kernel" "" "$logs/kunit.log" 'kunit.filter_glob=perf_*' kunit_shutdown=reboot
	"$REPORT" kunit "$logs/kunit.log"
}

show_progress() {
	local started name

	started=$(grep -c '^harness: start ' "$logs/selftests.log" || true)
	sed -un 's/^harness: start //p' | while read -r name; do
		note "  $((++started)) of ${#programs[@]}: $name"
	done
}

# A program that takes the guest down costs only its own results: the rest get a new guest.
boot_selftests() {
	local program left=("$@") before

	for program; do
		printf '/bin/%s\0' "${program%~*}" >"$root/jobs/$program"
		[[ -z ${ONLY_TESTS:-} ]] || "$REPORT" selection "${program%~*}" "$ONLY_TESTS" >>"$root/jobs/$program"
	done
	while ((${#left[@]})); do
		"$HARNESS/guest/boot.sh" "$TMP/kernel" "$root" "$logs/last-boot.log" "${environment[@]}" |
			tee -a "$logs/selftests.log" | show_progress
		cat "$logs/last-boot.log" >>"$logs/console.log"
		sed -n 's/^harness: start //p' "$logs/selftests.log" | (cd "$root/jobs" && xargs -r rm -f)
		before=${#left[@]}
		left=("$root"/jobs/*)
		((${#left[@]} < before)) || break
	done
	rm -f "$logs/last-boot.log" "$root"/jobs/*
}

run_selftests() {
	local program ordinary=() punctual=()

	for program; do
		if [[ " ${PUNCTUAL_TESTS[*]} " == *" ${program%~*} "* ]]; then
			punctual+=("$program")
		else
			ordinary+=("$program")
		fi
	done
	note "running the selftests on $title"
	truncate -s 0 "$logs/selftests.log" "$logs/console.log"
	boot_selftests "${ordinary[@]}"
	PUNCTUAL=1 boot_selftests "${punctual[@]}"
	"$REPORT" selftests "$logs/console.log" "$logs/selftests.log" "$@"
}

need_guest
PYTHONPATH=$(ktap_parser)
export PYTHONPATH
mkdir -p "$root/bin" "$root/jobs" "$logs"
read -ra tests <<<"${TESTS:-${MACHINE_TESTS[*]}}"
listed=
[[ -z $ELF_MACHINE || ${tests[*]} == kunit ]] || listed=$(selftest_names "$flavour")
read -ra known <<<"${listed//$'\n'/ } kunit"
((${#tests[@]})) || tests=("${known[@]}")
"$REPORT" left-out "$BASE" "$MACHINE" "$ACCEL" "${tests[@]}" >"$TMP/results.tsv"
programs=()
for name in "${tests[@]}"; do
	[[ " ${known[*]} " == *" $name "* ]] || die "TESTS: $MACHINE has no '$name', only: ${known[*]}"
	[[ $name == kunit ]] || grep -q "^$name\b" "$TMP/results.tsv" || programs+=("$name")
done

((${#programs[@]} == 0)) || build_selftests "$flavour" "$root/bin" "${programs[@]}"
for program in "${programs[@]}"; do
	for ((run = 2; run <= ${TEST_RUNS:-1}; run++)); do
		programs+=("$program~$run")
	done
done
build_kernel "$flavour" "$VARIANT" "$TMP"
{
	if [[ " ${tests[*]} " == *" kunit "* ]] && grep -q 'PERF.*_KUNIT_TEST=y' "$TMP/config"; then
		run_kunit
	fi
	((${#programs[@]} == 0)) || run_selftests "${programs[@]}"
} >>"$TMP/results.tsv"
[[ -s $TMP/results.tsv ]] || die "$title has no KUnit suite to run"
"$REPORT" mark-skips "$TMP/results.tsv" "$BASE" "$MACHINE" "$ACCEL" >"$logs/results.tsv"
