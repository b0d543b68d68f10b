// SPDX-License-Identifier: GPL-2.0-only
/* Groups, while their members and the tasks that inherit them come and go. */
#define _GNU_SOURCE

#include "pmu.h"
#include "ring.h"
#include "workload.h"

#define MEMBERS	4
#define THREADS	20

static struct perf_event_attr member(void)
{
	struct perf_event_attr attr = SW_EVENT(PAGE_FAULTS);

	attr.inherit = 1;
	attr.read_format = GROUP;
	return attr;
}

static pthread_barrier_t all_created;

static void *touch_and_wait(void *arg)
{
	touch(10);
	pthread_barrier_wait(&all_created);
	return NULL;
}

/* Creates threads, stops, lets them exit, stops, and so on. */
static void *fork_and_exit_in_turn(void *arg)
{
	pthread_t thread[THREADS];

	pthread_barrier_init(&all_created, NULL, THREADS + 1);
	for (;;) {
		for (int i = 0; i < THREADS; i++)
			pthread_create(&thread[i], NULL, touch_and_wait, NULL);
		raise(SIGSTOP);

		pthread_barrier_wait(&all_created);
		for (int i = 0; i < THREADS; i++)
			pthread_join(thread[i], NULL);
		usleep(5000);
		raise(SIGSTOP);
	}
	return NULL;
}

/* A fork() by the holder of the original events would keep readers out. */
static void churn_threads(void)
{
	pthread_t thread;

	raise(SIGSTOP);
	pthread_create(&thread, NULL, fork_and_exit_in_turn, NULL);
	pause();
}

static void churn_execs(void)
{
	for (;;) {
		raise(SIGSTOP);
		if (!fork()) {
			touch(10 * THREADS);
			exec_self("nothing");
		}
		wait(NULL);
		raise(SIGSTOP);
	}
}

FIXTURE(churn) {};

FIXTURE_VARIANT(churn) {
	void (*workload)(void);
	/* Read during the first half of each round, or the second. */
	int half;
};

FIXTURE_VARIANT_ADD(churn, fork) { churn_threads, 0 };
FIXTURE_VARIANT_ADD(churn, exit) { churn_threads, 1 };
FIXTURE_VARIANT_ADD(churn, exec) { churn_execs, 0 };

FIXTURE_SETUP(churn) {}
FIXTURE_TEARDOWN(churn) {}

TEST_F(churn, read)
{
	unsigned int reads = 0, failed = 0, rose = 0, fell = 0, torn = 0, rounds = 0;
	pid_t pid = prepare_remote(_metadata, variant->workload);
	struct perf_event_attr attr = member();
	struct group_reading g, last = {};
	int fd = -1;

	open_event(_metadata, (struct perf_event_attr)SW_EVENT(DUMMY), pid, -1, -1);
	attr.remove_on_exec = 1;
	for (int i = 0; i < MEMBERS; i++) {
		int new = open_event(_metadata, attr, pid, -1, fd);

		fd = i ? fd : new;
	}

	for (__u64 end = now() + 1500 * MS; now() < end; rounds++) {
		for (int half = 0; half < 2; half++) {
			kill(pid, SIGCONT);
			while (!waitpid(pid, NULL,
					WUNTRACED | (half == variant->half ? WNOHANG : 0))) {
				reads++;
				if (read(fd, &g, sizeof(g)) < 0) {
					failed++;
					continue;
				}

				rose += g.enabled > last.enabled;
				fell += g.enabled < last.enabled || g.running < last.running;
				for (int i = 0; i < MEMBERS; i++) {
					fell += g.value[i] < last.value[i];
					/* A thread's share is 10; a fault under way, 1. */
					torn += distance(g.value[i], g.value[0]) >= 10;
				}
				last = g;
			}
		}
	}
	CHECK(!failed, "%u of %u reads failed", failed, reads);
	/* More than once a round, so the workload has run between two reads. */
	EXPECT_GT(rose, rounds);
	CHECK(!fell && !torn, "%u falls and %u torn counts in %u reads", fell, torn, reads);

	reap(pid);
	read_event(_metadata, fd, &g, sizeof(g));
	EXPECT_GE(g.value[MEMBERS - 1], rounds * THREADS * 10);
	EXPECT_LT(g.value[MEMBERS - 1], rounds * THREADS * 20 + STRAY_FAULTS);
}

FIXTURE(shape) {};

FIXTURE_SETUP(shape)
{
	prevent_swap(_metadata);
}

FIXTURE_TEARDOWN(shape) {}

/*
 * A kernel that cannot sum groups of different shapes says so, and leaves the
 * buffer alone. Either way, nothing that @pid has counted is lost.
 */
static void check_mismatch(struct __test_metadata *_metadata, int fd, pid_t pid)
{
	struct group_reading g = {}, untouched = {};

	if (read(fd, &g, sizeof(g)) < 0) {
		EXPECT_EQ(ECHILD, errno);
		EXPECT_EQ(0, memcmp(&g, &untouched, sizeof(g)));
	} else {
		CHECK(g.nr == 2 && g.value[0] >= 1000 && g.value[1] < STRAY_FAULTS && !g.value[2],
		      "1000 faults before a member joined read as %llu and %llu",
		      g.value[0], g.value[1]);
	}

	reap(pid);
	read_event(_metadata, fd, &g, sizeof(g));
	EXPECT_GE(g.value[0], 1000);
}

TEST_F(shape, grown)
{
	int fd = open_event(_metadata, member(), 0, -1, -1);
	pid_t pid = run_to_stop(_metadata, touch_and_stop);

	open_event(_metadata, member(), 0, -1, fd);
	check_mismatch(_metadata, fd, pid);
}

static void close_touch_and_stop(void)
{
	/* So that the parent's close() is the last. */
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	touch_and_stop();
}

TEST_F(shape, member_replaced)
{
	int fd = open_event(_metadata, member(), 0, -1, -1);
	int old = open_event(_metadata, member(), 0, -1, fd);
	pid_t pid = run_to_stop(_metadata, close_touch_and_stop);

	close(old);
	open_event(_metadata, member(), 0, -1, fd);
	check_mismatch(_metadata, fd, pid);
}

TEST_F(shape, grown_and_shrunk)
{
	int fd = open_event(_metadata, member(), 0, -1, -1);
	pid_t pid = run_to_stop(_metadata, touch_and_stop);
	struct group_reading g;

	close(open_event(_metadata, member(), 0, -1, fd));
	read_event(_metadata, fd, &g, sizeof(g));
	EXPECT_GE(g.value[0], 1000);
	reap(pid);
}

static void touch_exec_and_stop(void)
{
	touch(1000);
	exec_self("stop");
}

/* Only the leader has remove_on_exec, as sigtrap demands. */
TEST_F(shape, child_lost_leader)
{
	struct perf_event_attr leader = member();
	struct group_reading g;
	pid_t pid;
	int fd;

	leader.remove_on_exec = 1;
	fd = open_event(_metadata, leader, 0, -1, -1);
	open_event(_metadata, member(), 0, -1, fd);
	pid = run_to_stop(_metadata, touch_exec_and_stop);

	for (int alive = 1; alive >= 0; alive--) {
		read_event(_metadata, fd, &g, sizeof(g));
		CHECK(g.value[0] >= 1000 && g.value[1] >= g.value[0] && g.value[1] < 2000,
		      "a child's 1000 faults read as %llu and %llu", g.value[0], g.value[1]);
		if (alive)
			reap(pid);
	}
}

TEST(lost_with_child)
{
	struct { __u64 nr, value, lost; } before, during, after;
	struct perf_event_attr attr = member();
	pid_t pid;
	int fd;

	prevent_swap(_metadata);
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST;
	attr.sample_period = 1;
	fd = open_event(_metadata, attr, 0, pin(_metadata, 0), -1);
	map_ring(_metadata, fd);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));

	touch(1000);
	read_event(_metadata, fd, &before, sizeof(before));
	pid = run_to_stop(_metadata, touch_and_stop);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	read_event(_metadata, fd, &during, sizeof(during));
	reap(pid);
	read_event(_metadata, fd, &after, sizeof(after));

	CHECK(during.lost >= before.lost + 1000 && during.lost <= during.value,
	      "lost %llu before a fork, %llu after", before.lost, during.lost);
	EXPECT_EQ(during.lost, after.lost);
}

FIXTURE(join) {};

FIXTURE_VARIANT(join) {
	struct perf_event_attr leader, sibling;
};

FIXTURE_VARIANT_ADD(join, task_clock) { SW_EVENT(TASK_CLOCK), SW_EVENT(PAGE_FAULTS) };
FIXTURE_VARIANT_ADD(join, cpu_clock) { SW_EVENT(CPU_CLOCK), SW_EVENT(TASK_CLOCK) };
FIXTURE_VARIANT_ADD(join, faults) { SW_EVENT(PAGE_FAULTS), SW_EVENT(CPU_CLOCK) };
FIXTURE_VARIANT_ADD(join, hardware) { HW_EVENT(CPU_CYCLES), SW_EVENT(PAGE_FAULTS) };
FIXTURE_VARIANT_ADD(join, moved) { SW_EVENT(TASK_CLOCK), HW_EVENT(INSTRUCTIONS) };

FIXTURE_SETUP(join)
{
	need_counters(_metadata, variant->leader, 1, 0);
	need_counters(_metadata, variant->sibling, 1, 0);
}

FIXTURE_TEARDOWN(join) {}

/* A later switch would start it too, but not undo the time that it had waited. */
static void check_counts_at_once(struct __test_metadata *_metadata, int fd)
{
	struct reading r;

	touch(100);
	r = read_one(_metadata, fd);
	CHECK(r.value >= 100 && r.running == r.enabled,
	      "counted %llu, running %llu of %llu ns", r.value, r.running, r.enabled);
}

TEST_F(join, opened)
{
	int fd = open_event(_metadata, variant->leader, 0, -1, -1);

	check_counts_at_once(_metadata, open_event(_metadata, variant->sibling, 0, -1, fd));
}

TEST_F(join, enabled)
{
	struct perf_event_attr sibling = variant->sibling;
	int fd = open_event(_metadata, variant->leader, 0, -1, -1);

	sibling.disabled = 1;
	fd = open_event(_metadata, sibling, 0, -1, fd);
	control(_metadata, fd, PERF_EVENT_IOC_ENABLE);
	check_counts_at_once(_metadata, fd);
}

/* A hardware member moves a software group to its PMU. */
TEST(move_keeps_states)
{
	struct perf_event_attr attr = SW_EVENT(PAGE_FAULTS);
	int leader, off, fd;
	__u64 before;

	need_counters(_metadata, (struct perf_event_attr)HW_EVENT(INSTRUCTIONS), 1, 0);
	attr.disabled = 1;
	leader = open_event(_metadata, attr, 0, -1, -1);
	control(_metadata, leader, PERF_EVENT_IOC_ENABLE);
	attr.disabled = 0;
	off = open_event(_metadata, attr, 0, -1, leader);
	control(_metadata, off, PERF_EVENT_IOC_DISABLE);
	before = read_one(_metadata, off).value;

	fd = open_event(_metadata, (struct perf_event_attr)HW_EVENT(INSTRUCTIONS), 0, -1, leader);
	check_counts_at_once(_metadata, fd);
	EXPECT_EQ(before, read_one(_metadata, off).value);
}

/* No member stops for the move, so each is running whenever it is enabled. */
TEST(move_keeps_times)
{
	struct perf_event_attr attr = SW_EVENT(TASK_CLOCK);
	struct reading r[2];
	int fd[2];

	attr.disabled = 1;
	fd[0] = open_event(_metadata, attr, 0, -1, -1);
	attr.disabled = 0;
	fd[1] = open_event(_metadata, attr, 0, -1, fd[0]);
	control(_metadata, fd[0], PERF_EVENT_IOC_ENABLE);
	open_event(_metadata, (struct perf_event_attr)HW_EVENT(INSTRUCTIONS), 0, -1, fd[0]);
	control(_metadata, fd[0], PERF_EVENT_IOC_DISABLE);

	for (int i = 0; i < 2; i++)
		r[i] = read_one(_metadata, fd[i]);
	CHECK(r[0].value && !memcmp(&r[0], &r[1], sizeof(*r)),
	      "the leader counts %llu in %llu of %llu ns, its sibling %llu in %llu of %llu",
	      r[0].value, r[0].running, r[0].enabled, r[1].value, r[1].running, r[1].enabled);
}

TEST(close_disabled_leader)
{
	struct perf_event_attr attr = SW_EVENT(PAGE_FAULTS);
	int leader, fd;
	__u64 start, enabled;

	attr.disabled = 1;
	leader = open_event(_metadata, attr, 0, -1, -1);
	attr.disabled = 0;
	fd = open_event(_metadata, attr, 0, -1, leader);
	burn(50 * MS);

	start = now();
	close(leader);
	enabled = read_one(_metadata, fd).enabled;
	CHECK(fits(enabled, now() - start), "enabled %llu ms right after the close", enabled / MS);
	check_counts_at_once(_metadata, fd);
}

FIXTURE(hotplug) {
	char online[64];
	int cpu;
};

FIXTURE_SETUP(hotplug)
{
	need_writable_system(_metadata, "which CPUs are online");
	self->cpu = nth_cpu(_metadata, 1);
	snprintf(self->online, sizeof(self->online), "/sys/devices/system/cpu/cpu%d/online",
		 self->cpu);
	if (access(self->online, W_OK))
		SKIP_TEST("needs CPU hotplug");
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	write_number(self->online, 1);
}

/* If a leader does not run again after its CPU was offline, it takes no member. */
TEST_F(hotplug, leader_is_gone)
{
	struct perf_event_attr attr = SW_EVENT(TASK_CLOCK);
	int fd = open_event(_metadata, attr, -1, self->cpu, -1), sibling;
	struct reading offline, online;

	ASSERT_TRUE(write_number(self->online, 0));
	offline = read_one(_metadata, fd);
	ASSERT_TRUE(write_number(self->online, 1));
	online = read_one(_metadata, fd);

	EXPECT_GT(offline.value, 0);
	EXPECT_EQ(offline.value, offline.enabled);
	EXPECT_GE(online.value, offline.value);

	sibling = try_open(&attr, -1, self->cpu, fd, 0);
	if (sibling < 0) {
		EXPECT_EQ(ENODEV, errno);
		return;
	}

	usleep(10000);
	CHECK(read_one(_metadata, sibling).value > 0, "a member joined a leader that cannot run");
	close(sibling);
}

/* Counter libraries take differences of the times across a reset. */
TEST(reset_keeps_times)
{
	int fd = open_event(_metadata, (struct perf_event_attr)SW_EVENT(TASK_CLOCK), 0, -1, -1);
	struct reading before, after;

	burn(10 * MS);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	before = read_one(_metadata, fd);
	control(_metadata, fd, PERF_EVENT_IOC_RESET);
	after = read_one(_metadata, fd);

	EXPECT_EQ(0, after.value);
	EXPECT_GT(after.enabled, 0);
	EXPECT_EQ(before.enabled, after.enabled);
	EXPECT_EQ(before.running, after.running);
}

int main(int argc, char **argv)
{
	return exec_main(argc, argv);
}
