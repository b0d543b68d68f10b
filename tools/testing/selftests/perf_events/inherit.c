// SPDX-License-Identifier: GPL-2.0-only
/* What a child counted is counted once, however the child leaves. */
#define _GNU_SOURCE

#include "ring.h"
#include "workload.h"

static struct perf_event_attr inherited(struct perf_event_attr attr)
{
	attr.inherit = 1;
	return attr;
}

#define INHERITED(name) inherited((struct perf_event_attr)SW_EVENT(name))

static void burn_and_exit(void)
{
	burn(50 * MS);
}

static void burn_and_exec(void)
{
	burn(50 * MS);
	exec_self("nothing");
}

FIXTURE(leave) {};

FIXTURE_VARIANT(leave) {
	void (*child)(void);
};

FIXTURE_VARIANT_ADD(leave, exit) { burn_and_exit };
FIXTURE_VARIANT_ADD(leave, exec) { burn_and_exec };

FIXTURE_SETUP(leave) {}
FIXTURE_TEARDOWN(leave) {}

TEST_F(leave, running)
{
	struct perf_event_attr attr = INHERITED(TASK_CLOCK);
	__u64 start = now();
	struct reading r;
	int fd;

	pin(_metadata, 0);
	prevent_swap(_metadata);
	attr.remove_on_exec = 1;
	fd = open_event(_metadata, attr, 0, -1, -1);
	run(_metadata, variant->child);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);

	r = read_one(_metadata, fd);
	CHECK(covers(r.value, 50 * MS) && fits(r.value, now() - start),
	      "a child's 50 ms counted as %llu", r.value / MS);
	EXPECT_EQ(r.value, r.enabled);
	EXPECT_EQ(r.value, r.running);
}

/*
 * An event for another CPU never runs. However long that counts as enabled,
 * reading it while the child lives makes no difference.
 */
static void burn_and_stop(void)
{
	burn(50 * MS);
	raise(SIGSTOP);
}

TEST(leave_unread)
{
	int other = nth_cpu(_metadata, 1), fd[2];
	__u64 unread, seen;
	pid_t pid;

	pin(_metadata, 0);
	prevent_swap(_metadata);
	for (int i = 0; i < 2; i++)
		fd[i] = open_event(_metadata, INHERITED(TASK_CLOCK), 0, other, -1);

	pid = run_to_stop(_metadata, burn_and_stop);
	seen = read_one(_metadata, fd[1]).enabled;
	reap(pid);
	unread = read_one(_metadata, fd[0]).enabled;

	CHECK(unread >= seen, "enabled %llu ms, but %llu if read before the exit",
	      unread / MS, seen / MS);
}

#define THREADS 8

static void *touch_and_yield(void *arg)
{
	for (int i = 0; i < 10; i++) {
		touch((long)arg * STRAY_FAULTS / 10);
		sched_yield();
	}
	return NULL;
}

FIXTURE(stat) {
	int faults, clock;
};

FIXTURE_VARIANT(stat) {
	bool clock_first;
};

FIXTURE_VARIANT_ADD(stat, faults_first) { .clock_first = false };
FIXTURE_VARIANT_ADD(stat, clock_first) { .clock_first = true };

FIXTURE_SETUP(stat)
{
	struct perf_event_attr faults = INHERITED(PAGE_FAULTS), clock = INHERITED(TASK_CLOCK);
	int cpu = pin(_metadata, 0);

	faults.inherit_stat = 1;
	clock.inherit_stat = 1;
	if (variant->clock_first)
		self->clock = open_event(_metadata, clock, 0, cpu, -1);
	self->faults = open_event(_metadata, faults, 0, cpu, -1);
	if (!variant->clock_first)
		self->clock = open_event(_metadata, clock, 0, cpu, -1);
}

FIXTURE_TEARDOWN(stat) {}

TEST_F(stat, own_figures)
{
	__u64 faults, clock;

	burn(50 * MS);
	reap(run_to_stop(_metadata, touch_and_stop));

	faults = read_one(_metadata, self->faults).value;
	clock = read_one(_metadata, self->clock).value;
	CHECK(faults >= 1000 && faults < 1000 + STRAY_FAULTS, "1000 page faults read as %llu",
	      faults);
	CHECK(covers(clock, 50 * MS), "50 ms read as %llu ns", clock);
}

struct read_record {
	__u32 pid, tid;
	struct reading read;
};

/* Thread n takes n times STRAY_FAULTS faults, which tells the records apart. */
TEST_F(stat, record_per_thread)
{
	struct ring ring = map_ring(_metadata, self->faults);
	unsigned int records = 0, seen = 0;
	struct read_record *record;
	pthread_t thread[THREADS];

	for (long i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&thread[i], NULL, touch_and_yield, (void *)i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(thread[i], NULL);

	/* A joined thread may have the last steps of its exit still to do. */
	for (int i = 0; i < 100 && count_records(ring, PERF_RECORD_READ) < THREADS; i++)
		usleep(10000);

	while ((record = next_record(&ring, PERF_RECORD_READ))) {
		records++;
		if (record->read.value / STRAY_FAULTS < THREADS)
			seen |= 1 << record->read.value / STRAY_FAULTS;
	}
	CHECK(records == THREADS && seen == (1 << THREADS) - 1,
	      "%u records, %d of them right, for %d threads", records, __builtin_popcount(seen),
	      THREADS);
}

TEST(stat_record_at_exec)
{
	struct perf_event_attr attr = INHERITED(TASK_CLOCK);
	struct read_record *record;
	struct ring ring;

	attr.inherit_stat = 1;
	attr.remove_on_exec = 1;
	prevent_swap(_metadata);
	ring = map_ring(_metadata, open_event(_metadata, attr, 0, pin(_metadata, 0), -1));
	run(_metadata, burn_and_exec);

	record = next_record(&ring, PERF_RECORD_READ);
	ASSERT_NE(NULL, record);
	CHECK(covers(record->read.value, 50 * MS) && record->read.value == record->read.running,
	      "the record has %llu ns, running %llu", record->read.value, record->read.running);
}

static void *touch_few(void *arg)
{
	touch(3);
	return NULL;
}

static void *create_threads(void *arg)
{
	for (;;) {
		pthread_t thread;

		if (!pthread_create(&thread, NULL, touch_few, NULL))
			pthread_join(thread, NULL);
	}
	return NULL;
}

/* A thread other than the first, whose fork() does not wait for the ioctl. */
static void stop_then_create_threads(void)
{
	pthread_t thread;

	raise(SIGSTOP);
	pthread_create(&thread, NULL, create_threads, NULL);
	pause();
}

TEST(disable_during_fork)
{
	pid_t pid = prepare_remote(_metadata, stop_then_create_threads);
	int fd = open_event(_metadata, INHERITED(PAGE_FAULTS), pid, -1, -1);
	unsigned int tries = 0, counted = 0;
	struct reading before = {};

	/* Keeps the original with the first thread. */
	open_event(_metadata, (struct perf_event_attr)SW_EVENT(DUMMY), pid, -1, -1);
	kill(pid, SIGCONT);

	for (__u64 end = now() + 1500 * MS; now() < end; tries++) {
		control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
		usleep(100);
		control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
		before = read_one(_metadata, fd);
		usleep(1000);
		/* A disable may interrupt the counting of one fault, which then completes. */
		counted += read_one(_metadata, fd).value > before.value + 1;
	}
	CHECK(!counted, "the count rose after %u of %u disables", counted, tries);
	EXPECT_GT(before.value, 0);
}

static void touch_around_exec(void)
{
	touch(2000);
	exec_self("touch");
}

/* On one CPU, a child would start out holding its parent's original events. */
TEST(enable_on_exec_every_child)
{
	struct perf_event_attr attr = INHERITED(PAGE_FAULTS);
	__u64 last = 0;
	int fd;

	pin(_metadata, 0);
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	fd = open_event(_metadata, attr, 0, -1, -1);

	for (int i = 1; i <= 4; i++) {
		__u64 total;

		run(_metadata, touch_around_exec);
		total = read_one(_metadata, fd).value;
		CHECK(total - last >= 1000 && total - last < 2000,
		      "child %d: 1000 faults after exec counted as %llu", i, total - last);
		last = total;
	}
}

static void exec_nothing(void)
{
	exec_self("nothing");
}

/* The grandchild is forked by a task that has not called exec(), after one that has. */
static void exec_before_grandchild(void)
{
	int execed[2];
	char byte;

	raise(SIGSTOP);
	if (pipe2(execed, O_CLOEXEC))
		_exit(1);
	if (fork())
		exec_self("wait");

	close(execed[1]);
	if (read(execed[0], &byte, 1))
		_exit(1);
	/* exec() closes files just before it enables events. */
	usleep(50000);
	if (!fork())
		exec_self("touch");
	wait(NULL);
}

TEST(enable_on_exec_grandchild)
{
	struct perf_event_attr attr = INHERITED(PAGE_FAULTS);
	pid_t pid = run_to_stop(_metadata, exec_before_grandchild);
	__u64 faults;
	int fd;

	attr.disabled = 1;
	attr.enable_on_exec = 1;
	fd = open_event(_metadata, attr, pid, -1, -1);
	kill(pid, SIGCONT);
	await_exit(_metadata, pid);

	faults = read_one(_metadata, fd).value;
	CHECK(faults >= 1000, "1000 faults after exec counted as %llu", faults);
}

TEST(remove_on_exec_spares_parent)
{
	struct perf_event_attr attr = INHERITED(PAGE_FAULTS);
	struct group_reading before, after;
	int fd;

	pin(_metadata, 0);
	attr.read_format = GROUP;
	attr.remove_on_exec = 1;
	fd = open_event(_metadata, attr, 0, -1, -1);
	open_event(_metadata, attr, 0, -1, fd);
	for (int i = 0; i < 4; i++)
		run(_metadata, exec_nothing);

	read_event(_metadata, fd, &before, sizeof(before));
	reap(run_to_stop(_metadata, touch_and_stop));
	read_event(_metadata, fd, &after, sizeof(after));

	ASSERT_EQ(2, after.nr);
	EXPECT_GE(after.value[0], before.value[0] + 1000);
	EXPECT_GE(after.value[1], before.value[1] + 1000);
}

int main(int argc, char **argv)
{
	return exec_main(argc, argv);
}
