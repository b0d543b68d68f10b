# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Postings. Each is a cover letter in covers/, and the patches from the one that it names up to the next posting.

# Their names, in order.
postings() {
	local cover

	for cover in "$PATCHES"/covers/[0-9]*.txt; do
		cover=${cover##*/}
		cover=${cover#*-}
		echo "${cover%.txt}"
	done
}

cover_of() {
	compgen -G "$(printf %q "$PATCHES")/covers/[0-9][0-9]-$1.txt" || die "patches/$BASE has no posting '$1'"
}

# cover_field POSTING FIELD
cover_field() {
	local cover

	cover=$(cover_of "$1")
	sed -n "/^\$/q; s/^$2: *//p" "$cover"
}

# Prints the posting ("-" for none), the file name and the subject of each patch, with tabs between them.
patch_table() {
	awk -v OFS='\t' '
		FNR == 1 { file = FILENAME; sub(/.*\//, "", file); header = 1; subject = "" }
		!header { next }
		file ~ /\.txt$/ { if (sub(/^First: */, "")) first[$0] = substr(file, 4, length(file) - 7); header = NF; next }
		sub(/^Subject: (\[PATCH\] )?/, "") { subject = $0; next }
		subject != "" && /^ / { subject = subject $0; next }
		subject != "" {
			if (subject in first)
				posting = first[subject]
			print posting == "" ? "-" : posting, file, subject
			header = 0
		}' /dev/null "$PATCHES"/covers/[0-9]*.txt "$PATCHES"/*.patch
}

# patches_of POSTING...: their lines of that table.
patches_of() { patch_table | NAMES=" $* " awk 'index(ENVIRON["NAMES"], " " $1 " ")'; }

# find_patches VARIABLE WORD: the lines of a posting, or of the patch with that number, file name or part of a subject.
find_patches() {
	local word=${2##*/} found

	[[ ! $2 =~ ^[0-9]{1,4}$ ]] || printf -v word %04d "$((10#$2))"
	found=$(patch_table | WORD=$word awk -F '\t' 'BEGIN { word = ENVIRON["WORD"] }
		$1 == word || $2 == word || $2 == word ".patch" || substr($2, 1, 5) == word "-"')
	if [[ -z $found ]]; then
		found=$(patch_table | WORD=$2 awk -F '\t' 'index(tolower($3), tolower(ENVIRON["WORD"]))')
		[[ $found ]] || die "$1: '$2' is no posting or patch of patches/$BASE"
		[[ $found != *$'\n'* ]] || die "$1: '$2' could be any of"$'\n'"$(cut -f 2 <<<"$found")"
	fi
	echo "$found"
}

# The postings that this one applies on, directly or not, in order.
needs_of() {
	local all=" $1 " name

	for name in $(postings | tac); do
		[[ $all != *" $name "* ]] || all+="$(cover_field "$name" Needs) "
	done
	for name in $(postings); do
		[[ $name == "$1" || $all != *" $name "* ]] || echo "$name"
	done
}

# The files that WITHOUT leaves out. A posting takes with it those that need it.
left_out_patches() {
	local word name

	for word in ${WITHOUT:-}; do
		find_patches WITHOUT "$word"
		for name in $(postings); do
			! needs_of "$name" | grep -xF -- "$word" >/dev/null || patches_of "$name"
		done
	done | cut -f 2
}

# Turns lines of the table into the tree's commits. A patch that the tree has left out has none.
commits_of() {
	cut -f 3 | awk 'NR == FNR { commit[substr($0, 42)] = $1; next } $0 in commit { print commit[$0] }' \
		<(echo; tree_git log --format='%H %s' base..HEAD) -
}

stable_commits() { tree_git log --reverse --format=%H --grep='^Cc: stable@' base..HEAD; }

# stage_commits [COMMIT...]: leaves in the index the base with just those, as strictly as "git am" would.
stage_commits() {
	index_git read-tree base
	(($# == 0)) || tree_git show --format= "$@" | index_git apply --cached --whitespace=nowarn
}
