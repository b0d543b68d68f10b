#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# checkpatch.pl --strict, on the patches of every base and the harness's own C files.
. "$(dirname "$0")/../lib.sh"

need_packages perl
tree=$("$HARNESS/tree.sh")
# Whoever submits signs off, and the pristine tree has no history to look commits up in.
checkpatch=("$tree/scripts/checkpatch.pl" --strict --quiet --show-types --no-tree --no-signoff
	--ignore "UNKNOWN_COMMIT_ID,FILE_PATH_CHANGES" --terse)

cd "$ROOT"
status=0
find . -path './patches/*.patch' -print0 | sort -z |
	xargs -0 -r -n 1 -P "$(nproc)" "${checkpatch[@]}" || status=1
find harness -name '*.[ch]' -print0 | xargs -0 "${checkpatch[@]}" --file || status=1
exit "$status"
