// SPDX-License-Identifier: GPL-2.0
/* The Pentium 4 driver over fake MSRs, for core_kunit.c. */
#define FAKE_MSRS
#include "fake_pmu.h"

#define p4_pmu_init fake_p4_pmu_init

#include "intel/p4.c"

const struct fake_driver fake_p4 = {
	.name		= "p4",
	.handle_irq	= p4_pmu_handle_irq,
	.set_period	= p4_pmu_set_period,
};
