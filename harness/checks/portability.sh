#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compiles the touched objects for configurations that no guest boots. A warning is an error.
. "$(dirname "$0")/../lib.sh"
. "$HARNESS/objects.sh"

objects=$(touched_objects base HEAD)
"$HARNESS/checkout.sh" scratch HEAD
for target in i386 arm64 nosmp nocgroup; do
	build_objects "$target" "$objects"
	! diagnostics | grep . || die "the compiler warns; see $LOG"
done
