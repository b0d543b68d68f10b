#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every base and machine, every regression patch, and every posting and fix alone.
. "$(dirname "$0")/../lib/load.sh"
. "$HARNESS/checks/stages.sh"
. "$HARNESS/checks/fixes.sh"

# One source of the user's stands for one base.
if [[ ${LINUX:-} ]]; then
	BASES=("$BASE") latest=$WORK/results
else
	use_base "$MAIN_BASE"
	latest=$CACHE/results
fi

BOOTED=("${MACHINES[@]}") EXTRA_TOOLS=(dot /usr/bin/sphinx-build)
mapfile -t WITH_PROGRAMS < <(for machine in "${MACHINES[@]}"; do
	use_machine "$machine"
	[[ -z $ELF_MACHINE || ${MACHINE_TESTS[*]} ]] || echo "$machine"
done)

# for_bases NAME COMMAND...
for_bases() {
	local base

	for base in "${BASES[@]}"; do
		check "$1 $base" BASE="$base" "${@:2}"
	done
}

stage_export() { for_bases export "$HARNESS/checks/export.sh"; }
stage_warnings() { for_bases warnings "$HARNESS/checks/warnings.sh"; }
stage_each-patch() { for_bases each-patch "$HARNESS/checks/each-patch.sh"; }
stage_portability() { for_bases portability "$HARNESS/checks/portability.sh"; }
stage_sphinx() { check sphinx "$HARNESS/checks/sphinx.sh"; }
stage_kasan() { guest kasan VARIANT=kasan GUEST_CPUS=3 TESTS="kunit asleep family fuzz group hotplug instant join swap"; }
stage_rt() { guest rt VARIANT=rt; }
stage_nohz-full() { guest nohz-full VARIANT=nohz-full; }
stage_check-host() { check check-host GUEST=1 "$HARNESS/commands/check-host.sh"; }
stage_clients() { for_bases clients "$HARNESS/clients/clients.sh"; }

stage_compare() {
	local base machine folder

	rm -rf "$latest"
	for base in "${BASES[@]}"; do
		for machine in "${MACHINES[@]}"; do
			folder=$latest/$base-$machine
			check "compare $base $machine" BASE="$base" MACHINE="$machine" "$HARNESS/guest/compare.sh" "$folder"
			count "$base $machine" "$folder/patched"
		done
	done
}

stage_faults() {
	check faults "$REPORT" faults "$latest" "${BASES[@]}"
	note "the fault table: $latest/faults.md"
}

stage_fuzz() {
	local machine

	for machine in "${WITH_PROGRAMS[@]}"; do
		guest "fuzz $machine" MACHINE="$machine" TESTS=fuzz PERF_FUZZ_SECONDS="${PERF_FUZZ_SECONDS:-120}"
	done
}

stage_standalone() {
	local machine

	for machine in "${WITH_PROGRAMS[@]}"; do
		check "standalone $machine" MACHINE="$machine" "$HARNESS/checks/standalone.sh"
	done
}

stage_timers() {
	local base machine modes mode

	for base in "${BASES[@]}"; do
		for machine in "${WITH_PROGRAMS[@]}"; do
			mapfile -t modes < <(use_machine "$machine"; printf '%s\n' "${TIMER_MODES[@]}")
			for mode in "${modes[@]}"; do
				guest "$mode $base $machine" BASE="$base" MACHINE="$machine" BOOT="$mode" \
					TESTS="frequency period profile throttle"
			done
		done
	done
}

stage_regressions() {
	local patch patches=("$HARNESS"/regressions/*.patch)

	((${#patches[@]})) || die "harness/regressions/ has no patch"
	for patch in "${patches[@]}"; do
		check "regression $(basename -s .patch "$patch")" "$HARNESS/checks/regression.sh" "$patch"
	done
}

stage_postings() {
	local name

	for name in $(cut -f 1 <<<"$chosen" | uniq); do
		[[ -z $(patches_of "$name" | commits_of) ]] || check "posting $name" "$HARNESS/checks/posting.sh" "$name"
	done
}

# prove ROWS: the fixes among those lines of patch_table.
prove() {
	local rows row posting file subject how reason

	mapfile -t rows < <(fixes_among <<<"$1")
	((${#rows[@]})) || printf 'proofs %s\tfail\t%s\n' "$BASE" "no fix is chosen, so nothing is proven" >>"$RESULTS"
	for row in "${rows[@]}"; do
		IFS=$'\t' read -r posting file subject <<<"$row"
		read -r how _ _ reason <<<"$(proof_plan "$posting" "$subject" || true)"
		if [[ $how == none ]]; then
			printf 'proof %s\tskip\t%s\n' "$BASE $file" "$reason" >>"$RESULTS"
		else
			check "proof $BASE $file" "$HARNESS/checks/proof.sh" "$file"
		fi
	done
}

# Of a backport, the fixes that only it has.
stage_proofs() {
	local base

	prove "$chosen"
	[[ -z ${PATCH:-} ]] || return 0
	for base in "${BASES[@]:1}"; do
		(use_base "$base"; sync_tree; prove "$(patch_table | grep -vFf <(cut -f 3 <<<"$chosen"))")
	done
}

chosen=$(if [[ ${PATCH:-} ]]; then find_patches PATCH "$PATCH"; else patch_table; fi)
stages=(harness lint export mail warnings each-patch portability compare run check-host standalone package
	fuzz kasan timers rt nohz-full clients)
# No one source has every fault.
[[ ${LINUX:-} ]] || stages+=(faults)
# Only the main series has the page, the postings and regression patches; its stage proves the backports too.
[[ $BASE != "$MAIN_BASE" ]] || stages+=(regressions sphinx postings proofs)
run_stages "${stages[@]}"
