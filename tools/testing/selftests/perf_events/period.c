// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sample reports the period that elapsed, and changing the period neither
 * counts events nor takes a sample.
 */
#define _GNU_SOURCE

#include "pmu.h"
#include "ring.h"
#include "source.h"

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

/* A reset leaves the period under way alone, so a sample still comes. */
TEST_F(clock, reset)
{
	int fd = open_event(_metadata, with_period(variant->attr, 50 * MS), 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	for (int i = 0; i < 100 && !tally(ring).samples; i++) {
		burn(5 * MS);
		if (!variant->enabled)
			control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
		control(_metadata, fd, PERF_EVENT_IOC_RESET);
		control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	}
	EXPECT_GE(tally(ring).shortest, 50 * MS);
}

TEST(clock_frequency)
{
	int fd = open_event(_metadata, with_freq((struct perf_event_attr)SW_EVENT(CPU_CLOCK), 100),
			    0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	check_clock(_metadata, fd, ring, 10 * MS, 300 * MS);
}

TEST(clock_floor)
{
	struct perf_event_attr attr = with_period((struct perf_event_attr)SW_EVENT(CPU_CLOCK), 999);
	int fd = open_event(_metadata, attr, 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);
	struct tally t;

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	/* A coarse timer is up to a tick late, which has to be small against the run. */
	burn(20 * MS + 20 * resolution(CLOCK_MONOTONIC));
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	t = tally(ring);
	check_sum(_metadata, t);
	EXPECT_GE(t.shortest, TIMER_FLOOR);
	EXPECT_GE(t.shortest, resolution(CLOCK_MONOTONIC));
}

/* The longest period does not wrap around. */
TEST(clock_ceiling)
{
	struct perf_event_attr attr = SW_EVENT(CPU_CLOCK);
	int fd = open_event(_metadata, with_period(attr, LLONG_MAX), 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	usleep(1000);
	burn(20 * MS);

	EXPECT_TRUE(covers(read_one(_metadata, fd).value, 20 * MS));
	EXPECT_EQ(0, tally(ring).samples);
}

FIXTURE(software) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(software) {
	enum source source;
};

FIXTURE_VARIANT_ADD(software, faults) { FAULTS };
FIXTURE_VARIANT_ADD(software, tracepoint) { TRACEPOINT };
FIXTURE_VARIANT_ADD(software, breakpoint) { BREAKPOINT };

FIXTURE_SETUP(software)
{
	self->attr = source_event(_metadata, variant->source);
}

FIXTURE_TEARDOWN(software) {}

/* After the change, samples are exactly @after events apart, from the change on. */
static void check_software(struct __test_metadata *_metadata, struct perf_event_attr attr,
			   enum source source, __u64 before, __u64 after, bool enabled)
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
	cause(source, 15);
	if (!enabled)
		control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	ring.tail = ring.page->data_head;

	start = read_one(_metadata, fd).value;
	set_period(_metadata, fd, after);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	cause(source, 1000);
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
	check_software(_metadata, self->attr, variant->source, 10000, 10, true);
}

TEST_F(software, shorter_disabled)
{
	check_software(_metadata, self->attr, variant->source, 10000, 10, false);
}

TEST_F(software, longer_enabled)
{
	check_software(_metadata, self->attr, variant->source, 10, 300, true);
}

TEST_F(software, longer_disabled)
{
	check_software(_metadata, self->attr, variant->source, 10, 300, false);
}

/* With a fixed period, PERF_SAMPLE_PERIOD makes it sample every occurrence. */
TEST_F(software, every_occurrence)
{
	int fd = open_event(_metadata, with_period(self->attr, 100), 0, -1, -1);
	struct ring ring = map_ring(_metadata, fd);
	struct tally t;

	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	cause(variant->source, 250);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	t = tally(ring);
	EXPECT_GE(t.samples, 250);
	EXPECT_EQ(t.samples, t.claimed);
	EXPECT_EQ(t.samples, read_one(_metadata, fd).value);
}

/* Resets that come more often than samples do not hold them up. */
TEST_F(software, reset)
{
	struct perf_event_attr attr = self->attr;
	__u64 total = 0;
	struct ring ring;
	int fd;

	attr.sample_period = 100;
	attr.disabled = 1;
	fd = open_event(_metadata, attr, 0, -1, -1);
	ring = map_ring(_metadata, fd);

	for (int i = 0; i < 15; i++) {
		control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
		cause(variant->source, 70);
		control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
		total += read_one(_metadata, fd).value;
		control(_metadata, fd, PERF_EVENT_IOC_RESET);
	}
	EXPECT_GE(total, 15 * 70);
	EXPECT_EQ(total / 100, count_records(ring, PERF_RECORD_SAMPLE));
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
		cause(variant->source, 100);
		/* A period also spans switches. */
		usleep(10);
	}
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	EXPECT_EQ(1, tally(ring).shortest);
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

FIXTURE_SETUP(hw_change)
{
	need_counters(_metadata, (struct perf_event_attr)HW_EVENT(INSTRUCTIONS), 2, 0);
}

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
	need_counters(_metadata, attr, 2, 0);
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
