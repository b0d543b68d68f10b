// SPDX-License-Identifier: GPL-2.0
/* The Zhaoxin driver over fake MSRs, for core_kunit.c. */
#define FAKE_MSRS
#include "fake_pmu.h"

#undef pr_fmt
#define zhaoxin_pmu_init fake_zhaoxin_pmu_init

#include "zhaoxin/core.c"

const struct fake_driver fake_zhaoxin = {
	.name		= "zhaoxin",
	.handle_irq	= zhaoxin_pmu_handle_irq,
	.status_msr	= MSR_CORE_PERF_GLOBAL_STATUS,
	.ack_msr	= MSR_CORE_PERF_GLOBAL_OVF_CTRL,
};
