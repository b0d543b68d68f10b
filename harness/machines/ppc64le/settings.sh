# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Cycles and instructions count, multiplex and overflow.
KERNEL_ARCH=powerpc
CROSS=powerpc64le-linux-gnu-
NATIVE_ON=ppc64le
IMAGE=vmlinux
BUILD_FILES=1400
ELF_MACHINE=PowerPC64
QEMU_PROGRAM=qemu-system-ppc64 QEMU_BOARD=pseries,x-vof=on QEMU_CPU=power9
CMDLINE="console=hvc0"
OUTPUT_TTY=/dev/hvc1
# With highres=off alone, an idle CPU takes timer interrupts without end, also on the stock kernel.
TIMER_MODES=(nohz=off "nohz=off highres=off")
