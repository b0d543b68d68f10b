#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: proof.sh PATCH
# Takes one fix out of its posting, and fails unless its tests notice; posting.sh shows that they pass
# with it. A backport is one posting, and the stage "compare" shows that.
# If later patches build on the fix, it takes the commit before the fix, with the posting's tests.
. "$(dirname "$0")/../lib/load.sh"
. "$HARNESS/checks/fixes.sh"

row=$(find_patches PATCH "$1")
[[ $row != *$'\n'* ]] || die "'$1' is a posting, not a patch"
IFS=$'\t' read -r posting file subject <<<"$row"
plan=$(proof_plan "$posting" "$subject")
IFS=$'\t' read -r how machine runs detail <<<"$plan"
[[ $how != none ]] || die "$file has no proof: $detail"
[[ $how != regression ]] || exec "$HARNESS/checks/regression.sh" "$HARNESS/regressions/$detail.patch"

lock "$WORK/scratch"
sync_tree
fix=$(commits_of <<<"$row")
[[ $fix ]] || die "$file is left out of this tree"
mapfile -t commits < <(patches_of "$(needs_of "$posting" | xargs)" "$posting" | commits_of)
stage_commits "${commits[@]}"
whole=$(index_git write-tree)
logs=$(log_folder "proof-${file%%-*}")

without_the_fix() { tree_git show --format= "$fix" | index_git apply --cached --reverse 2>/dev/null; }

before_the_fix() {
	local kept

	mapfile -t kept < <(printf '%s\n' "${commits[@]}" | sed "/$fix/,\$d"
		tree_git rev-list --reverse "$fix..${commits[-1]}" -- "$SELFTESTS" '*_kunit.c')
	stage_commits "${kept[@]}"
}

# Builds what the index holds, and runs the tests on it.
run_tests() {
	local programs

	# A header that only gains from the posting does no harm, and changing it means a long build.
	index_git diff-index --cached -p -R "$whole" -- include >"$TMP/headers"
	grep -qP '^-(?!--|\s*(/?\*|$))' "$TMP/headers" || index_git apply --cached --allow-empty "$TMP/headers"
	checkout scratch "$(index_git write-tree)"

	[[ $how != clients ]] || { "$HARNESS/clients/clients.sh" scratch | tee "$logs/table" || true; return; }
	[[ $how != kasan ]] || local -x VARIANT=kasan
	use_machine "$machine"
	read -ra programs <<<"$("$REPORT" programs "$detail")"
	TESTS=$(scratch_tests "${programs[@]}") ONLY_TESTS=$detail TEST_RUNS=$runs \
		"$HARNESS/guest/results.sh" scratch "$logs"
}

if ! { without_the_fix && run_tests; }; then
	note "later patches build on $file: taking the commit before it"
	before_the_fix
	run_tests
fi
note "logs: $logs"
if [[ $how == clients ]]; then
	# A row's last verdict is the patched kernel's.
	[[ $(grep -F "$detail" "$logs/table" | grep -owE 'WRONG|ok' | tail -n 1) == WRONG ]] ||
		die "'$detail' is right without $file"
else
	"$REPORT" proof "$logs/results.tsv" "$posting" "$subject" "$machine"
fi
