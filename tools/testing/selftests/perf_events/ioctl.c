// SPDX-License-Identifier: GPL-2.0-only
/* How far PERF_EVENT_IOC_RESET and PERF_EVENT_IOC_PERIOD reach, and what the latter sets. */
#define _GNU_SOURCE

#include "ring.h"
#include "workload.h"

FIXTURE(reset) {};

FIXTURE_VARIANT(reset) {
	bool exited;
	unsigned long flags;
};

FIXTURE_VARIANT_ADD(reset, live_child) { false, 0 };
FIXTURE_VARIANT_ADD(reset, exited_child) { true, 0 };
FIXTURE_VARIANT_ADD(reset, exited_child_group) { true, PERF_IOC_FLAG_GROUP };

FIXTURE_SETUP(reset) {}
FIXTURE_TEARDOWN(reset) {}

TEST_F(reset, zeroes_count)
{
	struct perf_event_attr attr = SW_EVENT(PAGE_FAULTS);
	struct group_reading before, after;
	pid_t pid;
	int fd;

	prevent_swap(_metadata);
	attr.inherit = 1;
	attr.read_format = GROUP;
	fd = open_event(_metadata, attr, 0, -1, -1);
	open_event(_metadata, attr, 0, -1, fd);
	pid = run_to_stop(_metadata, touch_and_stop);
	if (variant->exited)
		reap(pid);

	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	read_event(_metadata, fd, &before, sizeof(before));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, variant->flags));
	read_event(_metadata, fd, &after, sizeof(after));

	ASSERT_GE(before.value[0], 1000);
	CHECK(!after.value[0] && after.value[1] == (variant->flags ? 0 : before.value[1]),
	      "%llu and %llu after the reset", after.value[0], after.value[1]);
	EXPECT_EQ(before.enabled, after.enabled);
	EXPECT_EQ(before.running, after.running);
}

FIXTURE(period) {
	struct ring ring;
	int fd;
};

FIXTURE_SETUP(period)
{
	struct perf_event_attr attr = SW_EVENT(PAGE_FAULTS);

	attr.inherit = 1;
	attr.sample_period = 100000;
	self->fd = open_event(_metadata, attr, 0, pin(_metadata, 0), -1);
	self->ring = map_ring(_metadata, self->fd);
}

FIXTURE_TEARDOWN(period) {}

/* Two tasks each keep less than a period to themselves. */
static void check_samples(struct __test_metadata *_metadata, struct ring ring)
{
	unsigned int samples = count_records(ring, PERF_RECORD_SAMPLE);

	CHECK(samples >= 99 && samples <= (1000 + STRAY_FAULTS) / 10,
	      "%u samples in 1000 faults with a period of 10", samples);
}

static void stop_then_touch(void)
{
	raise(SIGSTOP);
	touch(1000);
}

TEST_F(period, live_child)
{
	pid_t pid;

	prevent_swap(_metadata);
	pid = run_to_stop(_metadata, stop_then_touch);
	set_period(_metadata, self->fd, 10);
	kill(pid, SIGCONT);
	await_exit(_metadata, pid);
	check_samples(_metadata, self->ring);
}

static void nothing(void)
{
}

/* On one CPU, a child swaps contexts with its parent and exits with the original. */
static void lose_original(struct __test_metadata *_metadata)
{
	for (int i = 0; i < 4; i++)
		run(_metadata, nothing);
}

TEST_F(period, parent_after_swap)
{
	lose_original(_metadata);
	set_period(_metadata, self->fd, 10);
	touch(1000);
	check_samples(_metadata, self->ring);
}

TEST_F(period, later_child_after_swap)
{
	lose_original(_metadata);
	set_period(_metadata, self->fd, 10);
	prevent_swap(_metadata);
	reap(run_to_stop(_metadata, touch_and_stop));
	check_samples(_metadata, self->ring);
}

FIXTURE(clock) {};

FIXTURE_VARIANT(clock) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(clock, task) { SW_EVENT(TASK_CLOCK) };
FIXTURE_VARIANT_ADD(clock, cpu) { SW_EVENT(CPU_CLOCK) };

FIXTURE_SETUP(clock) {}
FIXTURE_TEARDOWN(clock) {}

TEST_F(clock, sets_frequency)
{
	int fd = open_event(_metadata, with_freq(variant->attr, 100), 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);
	__u64 too_high = 1ULL << 32;
	struct tally t;

	set_period(_metadata, fd, 200);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	burn(100 * MS);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	t = tally(ring);
	CHECK(t.shortest == 5 * MS, "%llu samples in 100 ms at 200 Hz, from %llu ns apart",
	      t.samples, t.shortest);
	EXPECT_EQ(-1, ioctl(fd, PERF_EVENT_IOC_PERIOD, &too_high));
	EXPECT_EQ(EINVAL, errno);
}

TEST_HARNESS_MAIN
