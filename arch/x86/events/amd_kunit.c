// SPDX-License-Identifier: GPL-2.0
/* The AMD core driver over fake MSRs, for core_kunit.c. */
#define __DISABLE_EXPORTS
#define amd_pmu_init			fake_amd_pmu_init
#define amd_pmu_enable_virt		fake_amd_pmu_enable_virt
#define amd_pmu_disable_virt		fake_amd_pmu_disable_virt
#define amd_pmu_branch_add		fake_amd_pmu_branch_add
#define amd_pmu_branch_del		fake_amd_pmu_branch_del
#define amd_pmu_branch_hw_config	fake_amd_pmu_branch_hw_config
#define amd_pmu_branch_reset		fake_amd_pmu_branch_reset
#define amd_pmu_test_overflow		fake_amd_pmu_test_overflow

#define FAKE_MSRS
#include "fake_pmu.h"

#include "amd/core.c"

void fake_amd_limit_period(struct perf_event *event, s64 *left)
{
	amd_pmu_limit_period(event, left);
}

static int fake_amd_v2_handle_irq(struct pt_regs *regs)
{
	amd_pmu_global_cntr_mask = x86_pmu.cntr_mask64;

	return amd_pmu_v2_handle_irq(regs);
}

const struct fake_driver fake_amd = {
	.name		= "amd",
	.handle_irq	= amd_pmu_handle_irq,
};

const struct fake_driver fake_amd_v2 = {
	.name		= "amd_v2",
	.handle_irq	= fake_amd_v2_handle_irq,
	.status_msr	= MSR_AMD64_PERF_CNTR_GLOBAL_STATUS,
	.ack_msr	= MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR,
};
