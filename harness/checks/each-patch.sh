#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compiles, at every patch, the objects that it touches. A warning is an error.
. "$(dirname "$0")/../lib.sh"
. "$HARNESS/objects.sh"

for commit in $(tree_git rev-list --reverse base..HEAD); do
	objects=$(touched_objects "$commit^" "$commit")
	[[ $objects ]] || continue
	note "at: $(tree_git log -1 --format=%s "$commit")"
	"$HARNESS/checkout.sh" scratch "$commit"
	for target in x86_64 ppc64le e500; do
		build_objects "$target" "$objects"
		! diagnostics | grep . || die "the compiler warns; see $LOG"
	done
done
