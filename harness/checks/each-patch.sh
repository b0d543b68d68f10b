#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compiles, at every patch, the objects that it touches; then the patches for stable, without the others.
# A warning is an error.
. "$(dirname "$0")/../lib/load.sh"
. "$HARNESS/checks/objects.sh"

# compile FROM TO TITLE
compile() {
	local objects target

	objects=$(touched_objects "$1" "$2")
	[[ $objects ]] || return 0
	note "$3"
	checkout scratch "$2"
	for target in "${MACHINES[@]}" s390; do
		build_objects "$target" "$objects"
		! diagnostics | grep . || die "the compiler warns; see $LOG"
	done
}

mapfile -t commits < <(tree_git rev-list --reverse base..HEAD)
for i in "${!commits[@]}"; do
	commit=${commits[i]}
	compile "$commit^" "$commit" "patch $((i + 1)) of ${#commits[@]}: $(tree_git log -1 --format=%s "$commit")"
done

mapfile -t commits < <(stable_commits)
stage_commits "${commits[@]}"
compile base "$(index_git write-tree)" "the ${#commits[@]} patches for stable"
