// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a profile shows: how many samples a clock takes, and which task they
 * charge. A timer that a hypervisor delays loses samples, so a guest needs a
 * quiet host.
 */
#define _GNU_SOURCE

#include "cgroups.h"
#include "rate.h"
#include "ring.h"

#define SAMPLES 400

enum scope { TASK, CPU, CGROUP };

FIXTURE(profile) {
	struct cgroups cgroups;
	long saved_rate;
	int cpu;
	__u64 period;
	bool coarse;	/* timers fire only at the tick */
};

FIXTURE_VARIANT(profile) {
	enum scope scope;
	bool weighed;	/* with PERF_SAMPLE_PERIOD */
};

FIXTURE_VARIANT_ADD(profile, task_weighed) { TASK, true };
FIXTURE_VARIANT_ADD(profile, task_counted) { TASK, false };
FIXTURE_VARIANT_ADD(profile, cpu_weighed) { CPU, true };
FIXTURE_VARIANT_ADD(profile, cpu_counted) { CPU, false };
FIXTURE_VARIANT_ADD(profile, cgroup_weighed) { CGROUP, true };
FIXTURE_VARIANT_ADD(profile, cgroup_counted) { CGROUP, false };

FIXTURE_SETUP(profile)
{
	self->cpu = pin_last(_metadata);
	self->coarse = resolution(CLOCK_MONOTONIC) > MS / 4;
	/* With a period of one tick, jitter alone can make one tick find two expiries. */
	self->period = self->coarse ? resolution(CLOCK_MONOTONIC) * 9 / 8 : MS / 4;

	if (variant->scope == CGROUP) {
		create_cgroups(_metadata, &self->cgroups);
		move_to(_metadata, &self->cgroups, INNER, getpid());
	}
}

FIXTURE_TEARDOWN_PARENT(profile)
{
	restore_rate(self->saved_rate);
	if (variant->scope == CGROUP)
		remove_cgroups(&self->cgroups);
}

struct run {
	__u64 ran;		/* the test's CPU time, by the scheduler */
	__u64 count;
	__u64 samples, weight;
	__u64 mine;		/* the weight that is charged to the test */
	__u64 heaviest;
	unsigned int throttles;
};

/* Samples @work, which runs for about SAMPLES periods. */
static struct run record(struct __test_metadata *_metadata, FIXTURE_DATA(profile) * self,
			 const FIXTURE_VARIANT(profile) * variant, void (*work)(__u64 period))
{
	struct perf_event_attr attr = SW_EVENT(CPU_CLOCK);
	struct task_sample *sample;
	struct run r = {};
	struct ring ring;
	int fd;

	if (!may_count_kernel())
		SKIP_TEST("not permitted, see kernel.perf_event_paranoid");

	attr.disabled = 1;
	attr.sample_period = self->period;
	attr.sample_type = PERF_SAMPLE_TID | (variant->weighed ? PERF_SAMPLE_PERIOD : 0);
	/* An inherited event needs a CPU to be mapped. */
	attr.inherit = variant->scope == TASK;
	if (variant->scope == CGROUP)
		fd = open_cgroup(_metadata, attr, &self->cgroups, INNER, self->cpu, -1);
	else
		fd = open_event(_metadata, attr, variant->scope == TASK ? 0 : -1, self->cpu, -1);
	ring = map_ring(_metadata, fd);

	r.ran = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	work(self->period);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	r.ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) - r.ran;

	r.count = read_one(_metadata, fd).value;
	r.throttles = count_records(ring, PERF_RECORD_THROTTLE);
	ASSERT_LT(ring.page->data_head, RING_SIZE - getpagesize());
	for (; (sample = next_record(&ring, PERF_RECORD_SAMPLE)); r.samples++) {
		__u64 weight = variant->weighed ? sample->period : self->period;

		r.weight += weight;
		if (sample->tid == getpid())
			r.mine += weight;
		if (weight > r.heaviest)
			r.heaviest = weight;
	}

	/* Only a task's clock knows whose time it has missed. */
	CHECK(variant->scope == TASK || r.heaviest <= self->period,
	      "a sample claims %llu periods", r.heaviest / self->period);
	return r;
}

/*
 * The count starts a little before the timer at each switch, hence 5% for the
 * number of samples. What the test gets of a whole CPU's samples is a matter of
 * chance, and 15% is four standard deviations.
 */
static void check_run(struct __test_metadata *_metadata, FIXTURE_DATA(profile) * self,
		      const FIXTURE_VARIANT(profile) * variant, struct run r)
{
	__u64 due = r.count / self->period;

	ASSERT_GE(due, SAMPLES / 2);
	CHECK(distance(r.samples, due) <= due / 20, "%llu samples of %llu", r.samples, due);
	CHECK(distance(r.weight, r.count) <= r.count / 20,
	      "the samples claim %llu of %llu ms", r.weight / MS, r.count / MS);
	CHECK(!r.throttles, "throttled %u times at %llu Hz", r.throttles, 1000 * MS / self->period);

	if (variant->scope == CPU)
		CHECK(distance(r.mine, r.ran) <= r.ran * 15 / 100,
		      "ran %llu ms, charged %llu", r.ran / MS, r.mine / MS);
	else
		CHECK(r.mine == r.weight, "others are charged %llu ms", (r.weight - r.mine) / MS);
}

static void spin(__u64 period)
{
	burn(SAMPLES * period);
}

TEST_F(profile, spinning)
{
	check_run(_metadata, self, variant, record(_metadata, self, variant, spin));
}

static int there[2], back[2];

static void echo(void)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
}

/* Turns of uneven length, so that they do not fall in step with the timer. */
static void take_turns(__u64 period, int longest)
{
	__u64 end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + SAMPLES * period;
	char byte = 0;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = rand() % longest; i; i--)
			asm volatile("");
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			abort();
	}
}

static void rally(__u64 period)
{
	take_turns(period, 2000);
}

/*
 * For a CPU's samples, or the ticks, to hit a task by chance alone, the turns
 * must vary by more than a switch takes.
 */
static void uneven_rally(__u64 period)
{
	take_turns(period, 50000);
}

/* Much of its time is spent with interrupts disabled, so samples fall due there. */
TEST_F(profile, switching)
{
	struct run r;
	pid_t pid;

	ASSERT_EQ(0, pipe(there) || pipe(back));
	pid = spawn(_metadata, echo);
	if (variant->scope == CGROUP)
		move_to(_metadata, &self->cgroups, OTHER, pid);
	r = record(_metadata, self, variant,
		   variant->scope == CPU || self->coarse ? uneven_rally : rally);
	reap(pid);

	if (!self->coarse || variant->scope == CPU) {
		check_run(_metadata, self, variant, r);
		return;
	}

	/*
	 * A due sample waits for a tick that hits the task, which over half of
	 * them do. Meanwhile the next can fall due, and the two become one. At
	 * least 3/4 are thus expected, and 2/3 is four standard deviations less.
	 */
	CHECK(r.samples >= r.count / self->period * 2 / 3,
	      "%llu samples of %llu", r.samples, r.count / self->period);
	if (variant->scope == TASK && variant->weighed)
		CHECK(distance(r.weight, r.count) <= r.count / 20,
		      "the samples claim %llu of %llu ms", r.weight / MS, r.count / MS);
}

/* A coarse timer wakes it at a tick, and sees only the whole periods after that. */
static void naps(__u64 period, int turns, __u64 nap)
{
	for (int i = 0; i < turns; i++) {
		usleep((nap + rand() % period) / 1000);
		burn(SAMPLES / turns * period);
	}
}

static void short_naps(__u64 period)
{
	naps(period, SAMPLES / 8, 2 * period);
}

TEST_F(profile, napping)
{
	check_run(_metadata, self, variant, record(_metadata, self, variant, short_naps));
}

/* Without a tick, one nap has more samples than throttling allows between two. */
static void long_naps(__u64 period)
{
	naps(period, 4, 300 * MS);
}

TEST_F(profile, idle)
{
	check_run(_metadata, self, variant, record(_metadata, self, variant, long_naps));
}

static void spin_forever(void)
{
	for (;;)
		asm volatile("");
}

/* Runs from just before each tick until just after, as a task that a timer wakes. */
static void around_ticks(__u64 period)
{
	__u64 tick = resolution(CLOCK_MONOTONIC_COARSE), next = clock_ns(CLOCK_MONOTONIC_COARSE);
	pid_t other = fork();

	if (!other) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
		spin_forever();
	}

	while (clock_ns(CLOCK_MONOTONIC_COARSE) == next)
		;
	next = clock_ns(CLOCK_MONOTONIC) - tick / 16;
	for (int i = 0; i < 100; i++) {
		next += tick;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ next / (1000 * MS), next % (1000 * MS) }, NULL);
		while (clock_ns(CLOCK_MONOTONIC) < next + tick / 4)
			;
	}
	reap(other);
}

/*
 * The clock is throttled while a child of the test spins, and the tick that ends
 * that finds the test running. It may be charged too little, but not for the child.
 */
TEST_F(profile, throttled)
{
	struct run r;

	lower_rate(_metadata, &self->saved_rate);
	r = record(_metadata, self, variant, around_ticks);

	/* A coarse timer is too slow to be throttled, and has no choice but the tick. */
	if (self->coarse) {
		CHECK(r.samples && fits(r.weight, r.count),
		      "the samples claim %llu of %llu ms", r.weight / MS, r.count / MS);
		return;
	}

	ASSERT_GT(r.throttles, 0);
	CHECK(r.mine <= r.ran + r.ran / 10, "ran %llu ms, charged %llu", r.ran / MS, r.mine / MS);
	if (variant->scope == TASK && variant->weighed)
		CHECK(covers(r.mine, r.ran) && covers(r.weight, r.count),
		      "ran %llu of %llu ms, charged %llu of %llu",
		      r.ran / MS, r.count / MS, r.mine / MS, r.weight / MS);
}

TEST_HARNESS_MAIN
