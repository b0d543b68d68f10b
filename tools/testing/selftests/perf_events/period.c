// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample reports the period that elapsed, and changing the period neither
 * counts events nor takes a sample.
 */
#define _GNU_SOURCE

#include <linux/hw_breakpoint.h>

#include "ring.h"
#include "workload.h"

#define TIMER_FLOOR 10000

/*
 * A tenth is for lateness: at the last sample, and at each switch, where the
 * count starts before the timer. Samples that would hit the kernel are dropped
 * for those who may not see it.
 */
static void check_sum(struct __test_metadata *_metadata, struct tally t)
{
	CHECK(t.samples && covers(t.counted, t.claimed) &&
	      (covers(t.claimed, t.counted) || !may_count_kernel()),
	      "%llu samples claim %llu of %llu", t.samples, t.claimed, t.counted);
}

/* Opens a disabled event with @attr, and leaves it enabled with the new @period. */
static struct ring change_period(struct __test_metadata *_metadata, struct perf_event_attr attr,
				 __u64 period, bool while_enabled, int *fd)
{
	struct ring ring;

	*fd = open_event(_metadata, attr, 0, -1, -1);
	ring = map_ring(_metadata, *fd);
	if (while_enabled)
		control(_metadata, *fd, PERF_EVENT_IOC_ENABLE);
	set_period(_metadata, *fd, period);
	control(_metadata, *fd, PERF_EVENT_IOC_ENABLE);
	return ring;
}

FIXTURE(clock) {};

FIXTURE_VARIANT(clock) {
	struct perf_event_attr attr;
	bool enabled;
};

FIXTURE_VARIANT_ADD(clock, task_enabled) { SW_EVENT(TASK_CLOCK), true };
FIXTURE_VARIANT_ADD(clock, task_disabled) { SW_EVENT(TASK_CLOCK), false };
FIXTURE_VARIANT_ADD(clock, cpu_enabled) { SW_EVENT(CPU_CLOCK), true };
FIXTURE_VARIANT_ADD(clock, cpu_disabled) { SW_EVENT(CPU_CLOCK), false };

FIXTURE_SETUP(clock) {}
FIXTURE_TEARDOWN(clock) {}

/* Every sample from here on stands for a whole number of @period. */
static void check_clock(struct __test_metadata *_metadata, int fd, struct ring ring, __u64 period,
			__u64 ns)
{
	struct period_sample *sample;
	struct tally t;
	__u64 start;

	ring.tail = ring.page->data_head;
	start = read_one(_metadata, fd).value;
	burn(ns);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	t = tally(ring);
	t.counted -= start;
	check_sum(_metadata, t);

	while ((sample = next_record(&ring, PERF_RECORD_SAMPLE))) {
		ASSERT_TRUE(sample->period && !(sample->period % period))
			TH_LOG("wrong: a period of %llu, not %llu", sample->period, period);
	}
}

TEST_F(clock, shorter)
{
	int fd;
	struct ring ring = change_period(_metadata, with_period(variant->attr, 101 * MS), 2 * MS,
					 variant->enabled, &fd);

	check_clock(_metadata, fd, ring, 2 * MS, 200 * MS);
}

TEST_F(clock, longer)
{
	int fd;
	struct ring ring = change_period(_metadata, with_period(variant->attr, MS), 5 * MS,
					 variant->enabled, &fd);

	check_clock(_metadata, fd, ring, 5 * MS, 200 * MS);
}

TEST(clock_floor)
{
	struct perf_event_attr attr = with_period((struct perf_event_attr)SW_EVENT(CPU_CLOCK), 999);
	int fd = open_event(_metadata, attr, 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);
	struct tally t;

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	burn(20 * MS);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	t = tally(ring);
	check_sum(_metadata, t);
	EXPECT_GE(t.shortest, TIMER_FLOOR);
}

static long watched;

static void store(int n)
{
	while (n--)
		__atomic_store_n(&watched, n, __ATOMIC_SEQ_CST);
}

FIXTURE(software) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(software) {
	void (*cause)(int n);
};

FIXTURE_VARIANT_ADD(software, faults) { touch };
FIXTURE_VARIANT_ADD(software, breakpoint) { store };

FIXTURE_SETUP(software)
{
	self->attr = (struct perf_event_attr)SW_EVENT(PAGE_FAULTS);
	if (variant->cause == store) {
		self->attr.type = PERF_TYPE_BREAKPOINT;
		self->attr.config = 0;
		self->attr.bp_type = HW_BREAKPOINT_W;
		self->attr.bp_addr = (unsigned long)&watched;
		self->attr.bp_len = sizeof(watched);
	}
}

FIXTURE_TEARDOWN(software) {}

/* After the change, samples are exactly @after events apart, from the change on. */
static void check_software(struct __test_metadata *_metadata, struct perf_event_attr attr,
			   void (*cause)(int n), __u64 before, __u64 after, bool enabled)
{
	struct reading *sample;
	__u64 start, end, n = 0;
	struct ring ring;
	int fd;

	/* With PERF_SAMPLE_PERIOD, a software event would sample every occurrence. */
	attr = with_period(attr, before);
	attr.sample_type = PERF_SAMPLE_READ;
	fd = open_event(_metadata, attr, 0, -1, -1);
	ring = map_ring(_metadata, fd);

	/* Leaves part of a period behind, and takes the faults of first use. */
	set_period(_metadata, fd, before);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	cause(15);
	if (!enabled)
		control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	ring.tail = ring.page->data_head;

	start = read_one(_metadata, fd).value;
	set_period(_metadata, fd, after);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	cause(1000);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	end = read_one(_metadata, fd).value;

	ASSERT_GE(end - start, 1000);
	CHECK(count_records(ring, PERF_RECORD_SAMPLE) == (end - start) / after,
	      "%u samples in %llu events with a period of %llu",
	      count_records(ring, PERF_RECORD_SAMPLE), end - start, after);
	while ((sample = next_record(&ring, PERF_RECORD_SAMPLE)))
		ASSERT_EQ(start + ++n * after, sample->value);
}

TEST_F(software, shorter_enabled)
{
	check_software(_metadata, self->attr, variant->cause, 10000, 10, true);
}

TEST_F(software, shorter_disabled)
{
	check_software(_metadata, self->attr, variant->cause, 10000, 10, false);
}

TEST_F(software, longer_enabled)
{
	check_software(_metadata, self->attr, variant->cause, 10, 300, true);
}

TEST_F(software, longer_disabled)
{
	check_software(_metadata, self->attr, variant->cause, 10, 300, false);
}

TEST_F(software, frequency)
{
	int fd = open_event(_metadata, with_freq(self->attr, 500), 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);
	unsigned int samples = 0, wrong = 0;
	struct period_sample *sample;
	__u64 last = 0;

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	for (__u64 end = now() + 300 * MS; now() < end;) {
		variant->cause(100);
		/* A period also spans switches. */
		usleep(10);
	}
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	for (; (sample = next_record(&ring, PERF_RECORD_SAMPLE)); samples++) {
		wrong += sample->period != sample->read.value - last;
		last = sample->read.value;
	}
	CHECK(samples > 1 && !wrong, "%u of %u samples claim the wrong period", wrong, samples);
}

FIXTURE(hw_change) {};

FIXTURE_VARIANT(hw_change) {
	bool enabled;
};

FIXTURE_VARIANT_ADD(hw_change, enabled) { true };
FIXTURE_VARIANT_ADD(hw_change, disabled) { false };

FIXTURE_SETUP(hw_change) {}
FIXTURE_TEARDOWN(hw_change) {}

/* Periods that a moment's work cannot fill, on both sides of 31 bits. */
TEST_F(hw_change, counts_nothing)
{
	static const __u64 period[] = { 1000000000, 1ULL << 31, 1ULL << 33 };
	struct perf_event_attr attr = HW_EVENT(INSTRUCTIONS);
	int plain = open_event(_metadata, attr, 0, -1, -1);

	for (int i = 0; i < 9; i++) {
		__u64 from = period[i / 3], to = period[i % 3], value, most;
		int fd;
		struct ring ring = change_period(_metadata, with_period(attr, from), to,
						 variant->enabled, &fd);

		burn(MS);
		value = read_one(_metadata, fd).value;
		most = read_one(_metadata, plain).value;
		CHECK(value && value <= most && !tally(ring).samples,
		      "period %llu to %llu: %llu samples, count %llu of at most %llu",
		      from, to, tally(ring).samples, value, most);
		munmap(ring.page, getpagesize() + RING_SIZE);
		close(fd);
	}
}

static void need_hw_interrupts(struct __test_metadata *_metadata)
{
	close(open_event(_metadata, (struct perf_event_attr)HW_EVENT(CPU_CYCLES), 0, -1, -1));
	need_writable_system(_metadata, "perf_event_max_sample_rate if interrupts are slow");
}

TEST_F(hw_change, periods_add_up)
{
	struct perf_event_attr attr = HW_EVENT(CPU_CYCLES);
	struct ring ring;
	struct tally t;
	int fd;

	need_hw_interrupts(_metadata);
	ring = change_period(_metadata, with_period(attr, 1000000000), 10000000,
			     variant->enabled, &fd);
	burn(500 * MS);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	/* Only an upper bound: an interrupt that is over a period late loses one. */
	t = tally(ring);
	CHECK(t.samples && t.claimed == t.samples * 10000000 && t.claimed <= t.counted,
	      "%llu samples claim %llu of %llu", t.samples, t.claimed, t.counted);
}

#define HZ_ASKED 500

FIXTURE(hw_frequency) {
	struct ring ring;
	struct reading sampled, plain;
};

FIXTURE_SETUP(hw_frequency)
{
	struct perf_event_attr attr = HW_EVENT(CPU_CYCLES);
	int plain, fd;

	need_hw_interrupts(_metadata);
	fd = open_event(_metadata, with_freq(attr, HZ_ASKED), 0, -1, -1);
	self->ring = map_ring(_metadata, fd);
	plain = open_event(_metadata, attr, 0, -1, -1);

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	burn(1500 * MS);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	self->sampled = read_one(_metadata, fd);
	self->plain = read_one(_metadata, plain);
}

FIXTURE_TEARDOWN(hw_frequency) {}

/*
 * Guards commit 4bca770ede79 ("powerpc: perf: Fix frequency calculation for
 * overflowing counters"). The period is adjusted at nearly every sample, and
 * the reported one has to follow.
 */
TEST_F(hw_frequency, period_follows)
{
	unsigned int samples = 0, changes = 0;
	struct period_sample *sample;
	__u64 last = 0;

	for (; (sample = next_record(&self->ring, PERF_RECORD_SAMPLE)); samples++) {
		changes += sample->period != last;
		last = sample->period;
	}
	CHECK(changes > samples / 2, "the period changed in %u of %u samples", changes, samples);
}

/* A quarter is for the feedback to settle, and for late interrupts in a guest. */
TEST_F(hw_frequency, rate_and_count)
{
	__u64 want = self->sampled.running * HZ_ASKED / (1000 * MS);
	struct tally t = tally(self->ring);

	CHECK(self->sampled.value <= self->plain.value, "counted %llu where a plain event has %llu",
	      self->sampled.value, self->plain.value);
	CHECK(distance(t.samples, want) < want / 4, "%llu samples, not %llu", t.samples, want);
	CHECK(t.claimed <= t.counted && t.counted - t.claimed < t.counted / 4,
	      "%llu samples claim %llu of %llu", t.samples, t.claimed, t.counted);
}

TEST_HARNESS_MAIN
