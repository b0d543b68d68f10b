# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Checks the user's variables, and gives each its default and its plain form.

# choice NAME DEFAULT OTHER...
choice() {
	export "$1=${!1:-$2}"
	[[ ${!1} != *\ * && " ${*:2} " == *" ${!1} "* ]] || die "$1=${!1}: choose one of ${*:2}"
}

# number NAME LEAST MOST: decimal, also after a leading zero, or hexadecimal after 0x.
number() {
	local value=-1

	[[ ${!1:-} ]] || { unset "$1"; return; }
	[[ ! ${!1} =~ ^0*[0-9]{1,12}$ ]] || value=$((10#${!1}))
	[[ ! ${!1} =~ ^0[xX][0-9a-fA-F]{1,12}$ ]] || value=$((${!1}))
	((value >= $2 && value <= $3)) || die "$1=${!1}: give a whole number from $2 to $3"
	export "$1=$value"
}

# absolute PATH: not every shell expands the ~ of "make NAME=~/path".
absolute() {
	local path=$1 first=${1%%/*} home=${HOME:-}

	if [[ $first == \~* ]]; then
		[[ $first == \~ ]] || home=$(getent passwd "${first#\~}" | cut -d : -f 6) ||
			die "$path: there is no such user"
		path=$home${path#"$first"}
	fi
	realpath -ms -- "$path"
}

# words NAME: prints its words, each ended by NUL. Quotes group words as in a shell,
# but nothing is expanded.
words() {
	python3 - "$1" "${!1:-}" <<-'PYTHON'
		import os, shlex, sys
		try:
		    sys.stdout.buffer.write(b"".join(os.fsencode(word) + b"\0" for word in shlex.split(sys.argv[2])))
		except ValueError as error:
		    sys.exit(f"error: {sys.argv[1]}: {error}")
	PYTHON
}

# use_machine NAME
use_machine() {
	MACHINE=$1 MACHINE_TESTS=() PUNCTUAL_TESTS=() OUTPUT_DEVICE=() FIRMWARE_PACKAGE=''
	TIMER_MODES=(nohz=off highres=off)
	# shellcheck source=machines/x86_64/settings.sh
	. "$HARNESS/machines/$1/settings.sh"
	[[ $(uname -m) != "$NATIVE_ON" ]] || CROSS=
}

need_user_space() { [[ $ELF_MACHINE ]] || die "MACHINE=$MACHINE has no user space: it runs KUnit only"; }

mapfile -t BASES < <(awk '!/^#/ { print $1 }' "$HARNESS/lib/sources.tsv")
mapfile -t MACHINES < <(echo x86_64; find "$HARNESS"/machines/* -prune ! -name x86_64 -printf '%f\n' | sort)
# The base whose selftests all bases run, and whose added files are copied into the repository.
MAIN_BASE=${BASES[0]}

choice BASE "${BASES[@]}"
choice MACHINE "${MACHINES[@]}"
choice VARIANT debug kasan rt nohz-full
choice ACCEL tcg kvm
choice BENCH 0 1 wall
choice STOCK 0 1
choice GUEST 0 1
choice INTRUSIVE 0 1
choice STRICT 0 1
number TIMEOUT 1 1000000
# Each case of the random test gives up after an hour.
number PERF_FUZZ_SECONDS 1 18000
number PERF_FUZZ_SEED 0 4294967295
[[ -z ${QEMU:-} ]] || QEMU=$(absolute "$(type -P -- "$QEMU" || echo "$QEMU")")
[[ -z ${JUNIT:-} ]] || JUNIT=$(absolute "$JUNIT")
FLAVOUR=patched
[[ $STOCK == 0 ]] || FLAVOUR=stock
use_machine "$MACHINE"

[[ -z ${WITHOUT:-} || ${LINUX:-} ]] || die "WITHOUT= is for a source of your own: name it with LINUX="
[[ -z ${WITHOUT:-} ]] || WITHOUT=${WITHOUT//,/ }
if [[ ${LINUX:-} ]]; then
	LINUX=$(absolute "$LINUX")
	[[ -e $LINUX ]] || die "LINUX=$LINUX does not exist"
	LINUX=$(realpath "$LINUX")
	[[ ! -d $LINUX || -e $LINUX/.git ]] || die "LINUX=$LINUX is neither a git tree nor a tarball"
fi
