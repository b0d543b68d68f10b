#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The postings keep to the rules, each fix has a proof, and "git send-email --dry-run" accepts each. Nothing is sent.
. "$(dirname "$0")/../lib/load.sh"
. "$HARNESS/checks/fixes.sh"

need_for tree perl git:send-email
mail=$(make -s -C "$ROOT" mail)
mv "$mail" "$TMP/mail"
[[ -z $(patches_of -) ]] || die "no cover letter has the series' first patch as its 'First:'"

for name in $(postings); do
	size=$(patches_of "$name" | wc -l)
	((size >= 1 && size <= 15)) || die "the posting '$name' has $size patches, not 1 to 15: check each 'First:'"
	for needed in $(cover_field "$name" Needs); do
		postings | sed "/^$name\$/,\$d" | grep -xF "$needed" >/dev/null ||
			die "the posting '$name' needs '$needed', which does not come before it"
	done
	mapfile -t commits < <(patches_of "$(needs_of "$name" | xargs)" "$name" | commits_of)
	stage_commits "${commits[@]}" || die "the posting '$name' does not apply on those that it needs"
done

patch_table | fixes_among | while IFS=$'\t' read -r name _ subject; do
	proof_plan "$name" "$subject" >/dev/null
done

for folder in "$TMP"/mail/*; do
	kgit -C "$TMP" send-email --dry-run --confirm=never --from=submitter@example.org --smtp-server=/bin/false \
		"$folder" </dev/null >"$TMP/log" || die "git send-email refuses ${folder##*/}"
	mails=("$folder"/*)
	[[ $(grep -c '^Dry-OK' "$TMP/log") == "${#mails[@]}" ]] || die "git send-email leaves out mails of ${folder##*/}"
	grep -q '^To: .*@' "${mails[0]}" || die "${folder##*/} has no maintainer to go to"
done

# stable-kernel-rules.rst allows 100 lines with their context, and a stable tree has none of the other patches.
mapfile -t commits < <(stable_commits)
for commit in "${commits[@]}"; do
	(($(tree_git show --format= "$commit" | sed '/^\(diff\|index\|---\|+++\|@@\) /d' | wc -l) <= 100)) ||
		die "this is too long for stable: $(tree_git log -1 --format=%s "$commit")"
done
stage_commits "${commits[@]}" || die "the patches for stable do not apply without the others"
