/* SPDX-License-Identifier: GPL-2.0 */
/* What the KUnit tests of the x86 PMU drivers share. */
#ifndef _X86_EVENTS_FAKE_PMU_H
#define _X86_EVENTS_FAKE_PMU_H

#include <linux/perf_event.h>

/**
 * struct fake_driver - the parts of a PMU driver that are under test
 * @name: the name of the test parameter
 * @handle_irq: its overflow handler
 * @set_period: its x86_pmu::set_period, unless that is the common one
 * @status_msr: where @handle_irq finds the counters that overflowed, if anywhere
 * @ack_msr: where it acknowledges them
 * @pebs: an overflow writes a PEBS record
 */
struct fake_driver {
	const char *name;
	int (*handle_irq)(struct pt_regs *regs);
	int (*set_period)(struct perf_event *event);
	u32 status_msr;
	u32 ack_msr;
	bool pebs;
};

extern const struct fake_driver fake_amd, fake_amd_v2, fake_knc, fake_p4, fake_zhaoxin;

void fake_amd_limit_period(struct perf_event *event, s64 *left);

u64 fake_rdmsr(u32 msr);
void fake_wrmsr(u32 msr, u64 val);

/*
 * Nothing can change what RDMSR returns, so a driver whose handler depends on
 * it is built a second time, with these in place of the real accessors.
 */
#ifdef FAKE_MSRS
#include <asm/msr.h>

#undef rdmsrq
#undef wrmsrq
#define rdmsrq(msr, val)	((val) = fake_rdmsr(msr))
#define wrmsrq(msr, val)	fake_wrmsr(msr, val)
#endif

#endif /* _X86_EVENTS_FAKE_PMU_H */
