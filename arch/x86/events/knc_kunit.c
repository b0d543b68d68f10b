// SPDX-License-Identifier: GPL-2.0
/* The Knights Corner driver over fake MSRs, for core_kunit.c. */
#define FAKE_MSRS
#include "fake_pmu.h"

#define knc_pmu_init fake_knc_pmu_init

#include "intel/knc.c"

const struct fake_driver fake_knc = {
	.name		= "knc",
	.handle_irq	= knc_pmu_handle_irq,
	.status_msr	= MSR_KNC_IA32_PERF_GLOBAL_STATUS,
	.ack_msr	= MSR_KNC_IA32_PERF_GLOBAL_OVF_CONTROL,
};
