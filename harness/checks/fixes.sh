# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which patches are fixes, and how each is proven.

# Keeps those lines of patch_table whose patches are in the tree, and are no test, documentation or refactoring.
fixes_among() {
	awk -F '\t' 'NR == FNR { fix[$0]; next } $3 in fix' <(echo; tree_git log --format=%s \
		--invert-grep --grep='^No functional change' --grep='^Documentation:' --grep='^selftests/' \
		--grep='^perf test:' base..HEAD | grep -v KUnit) -
}

# proof_plan POSTING SUBJECT
proof_plan() {
	local machines=(x86_64)

	[[ $1 == - ]] || read -ra machines <<<"$(cover_field "$1" Machines)"
	"$REPORT" proof-plan "$1" "$2" "${machines[@]}"
}
