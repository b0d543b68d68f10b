// SPDX-License-Identifier: GPL-2.0-only
/* An event's figures are its own, whatever other events there are. */
#define _GNU_SOURCE

#include "cgroups.h"
#include "crew.h"
#include "pmu.h"
#include "ring.h"
#include "source.h"

/* sched_waking also counts for the task that is woken, in its events for the waker's CPU. */
FIXTURE(woken) {
	struct crew crew;
	struct perf_event_attr attr;
	int plain;
};

static int watch(struct __test_metadata *_metadata, struct crew *crew, struct perf_event_attr attr,
		 int leader)
{
	return open_event(_metadata, attr, crew->worker[0].pid, nth_cpu(_metadata, 0), leader);
}

FIXTURE_SETUP(woken)
{
	self->attr = tracepoint(_metadata, "sched/sched_waking");
	start_crew(_metadata, &self->crew);
	self->plain = watch(_metadata, &self->crew, self->attr, -1);
}

FIXTURE_TEARDOWN(woken) {}

static void check_wake_ups(struct __test_metadata *_metadata, FIXTURE_DATA(woken) * self, int fd,
			   bool counts)
{
	__u64 all = read_one(_metadata, self->plain).value, seen = read_one(_metadata, fd).value;

	for (int i = 0; i < 10; i++)
		play(_metadata, &self->crew, 1, (struct order){});
	all = read_one(_metadata, self->plain).value - all;
	seen = read_one(_metadata, fd).value - seen;

	ASSERT_GE(all, 10);
	CHECK(seen == (counts ? all : 0), "%llu of %llu wake-ups counted by an event that %s",
	      seen, all, counts ? "is on" : "should have none");
}

static void check_follows(struct __test_metadata *_metadata, FIXTURE_DATA(woken) * self, int fd,
			  int switch_fd)
{
	check_wake_ups(_metadata, self, fd, false);
	control(_metadata, switch_fd, PERF_EVENT_IOC_ENABLE);
	check_wake_ups(_metadata, self, fd, true);
	control(_metadata, switch_fd, PERF_EVENT_IOC_DISABLE);
	check_wake_ups(_metadata, self, fd, false);
}

TEST_F(woken, disabled)
{
	self->attr.disabled = 1;
	for (int member = 0; member < 2; member++) {
		int fd = watch(_metadata, &self->crew, self->attr, member ? self->plain : -1);

		check_follows(_metadata, self, fd, fd);
	}
}

TEST_F(woken, leader_disabled)
{
	struct perf_event_attr attr = self->attr;
	int leader;

	attr.disabled = 1;
	attr.pinned = 1;
	leader = watch(_metadata, &self->crew, attr, -1);
	check_follows(_metadata, self, watch(_metadata, &self->crew, self->attr, leader), leader);
}

/* The leader's PMU decides where a group is filed. */
TEST_F(woken, other_leader)
{
	static const struct perf_event_attr leaders[] = {
		SW_EVENT(TASK_CLOCK), SW_EVENT(CPU_CLOCK), SW_EVENT(PAGE_FAULTS),
	};

	for (int i = 0; i < 2 * ARRAY_SIZE(leaders); i++) {
		struct perf_event_attr attr = leaders[i / 2];
		int leader;

		attr.disabled = 1;
		attr.pinned = i % 2;
		leader = watch(_metadata, &self->crew, attr, -1);
		check_follows(_metadata, self, watch(_metadata, &self->crew, self->attr, leader),
			      leader);
	}
}

/* A hardware event takes its group along, also as a member. */
TEST_F(woken, hardware)
{
	struct perf_event_attr cycles = HW_EVENT(CPU_CYCLES), attr = self->attr;
	int leader;

	attr.disabled = 1;
	leader = watch(_metadata, &self->crew, attr, -1);
	watch(_metadata, &self->crew, cycles, leader);
	check_follows(_metadata, self, leader, leader);

	cycles.disabled = 1;
	leader = watch(_metadata, &self->crew, cycles, -1);
	check_follows(_metadata, self, watch(_metadata, &self->crew, self->attr, leader), leader);
}

/* A breakpoint ignores its config, which can thus be a tracepoint's number. */
TEST_F(woken, other_type)
{
	struct perf_event_attr attr = source_event(_metadata, BREAKPOINT);

	attr.config = self->attr.config;
	check_wake_ups(_metadata, self, watch(_metadata, &self->crew, attr, self->plain), false);
}

static void check_page(struct __test_metadata *_metadata, struct perf_event_mmap_page *page, int fd)
{
	struct reading r = read_one(_metadata, fd);

	CHECK(page->offset == r.value && page->time_enabled == r.enabled && !page->index,
	      "read() has %llu, the page %lld", r.value, page->offset);
}

FIXTURE(redirected) {};

FIXTURE_VARIANT(redirected) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(redirected, clock) { SW_EVENT(TASK_CLOCK) };
FIXTURE_VARIANT_ADD(redirected, faults) { SW_EVENT(PAGE_FAULTS) };
FIXTURE_VARIANT_ADD(redirected, hardware) { HW_EVENT(CPU_CYCLES) };

FIXTURE_SETUP(redirected)
{
	need_counters(_metadata, variant->attr, 1, 0);
}

FIXTURE_TEARDOWN(redirected) {}

TEST_F(redirected, page)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_ENABLE,
	};
	int fd = open_event(_metadata, (struct perf_event_attr)SW_EVENT(PAGE_FAULTS), 0, -1, -1);
	int other = open_event(_metadata, variant->attr, 0, -1, -1);
	struct perf_event_mmap_page *page = map_ring(_metadata, fd).page;

	ASSERT_EQ(0, ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, fd));
	touch(100);
	control(_metadata, fd, PERF_EVENT_IOC_DISABLE);
	touch(100);
	usleep(1000);
	check_page(_metadata, page, fd);

	for (int i = 0; i < ARRAY_SIZE(requests); i++) {
		control(_metadata, other, requests[i]);
		check_page(_metadata, page, fd);
	}

	/* With a buffer of its own, it has a page of its own. */
	ASSERT_EQ(0, ioctl(other, PERF_EVENT_IOC_SET_OUTPUT, -1L));
	page = map_ring(_metadata, other).page;
	touch(100);
	control(_metadata, other, PERF_EVENT_IOC_DISABLE);
	check_page(_metadata, page, other);
}

FIXTURE(cpu_clock) {
	struct cgroups cgroups;
	struct crew crew;
};

/* Somebody else's cgroup events. */
FIXTURE_VARIANT(cpu_clock) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(cpu_clock, faults) { SW_EVENT(PAGE_FAULTS) };
FIXTURE_VARIANT_ADD(cpu_clock, clock) { SW_EVENT(CPU_CLOCK) };
FIXTURE_VARIANT_ADD(cpu_clock, hardware) { HW_EVENT(CPU_CYCLES) };

FIXTURE_SETUP(cpu_clock)
{
	need_counters(_metadata, variant->attr, 1, 1);
	create_cgroups(_metadata, &self->cgroups);
	start_crew(_metadata, &self->crew);
	fork_worker(_metadata, &self->crew, 0);
	for (int i = 0; i < 2; i++)
		move_to(_metadata, &self->cgroups, i ? OTHER : INNER, self->crew.worker[i].pid);
}

FIXTURE_TEARDOWN_PARENT(cpu_clock)
{
	remove_cgroups(&self->cgroups);
}

/* Cgroup events come, are switched with their tasks, and go. */
TEST_F(cpu_clock, equals_running)
{
	struct perf_event_attr attr = SW_EVENT(CPU_CLOCK);
	int cpu = self->crew.cpu, fd[2], other[3];

	for (int i = 0; i < 2; i++) {
		attr.pinned = i;
		fd[i] = open_event(_metadata, attr, -1, cpu, -1);
	}

	begin_round(&self->crew, EVERYONE, (struct order){ .turns = 100, .go_on = true });
	attr = variant->attr;
	for (int i = 0; i < 3; i++)
		other[i] = open_cgroup(_metadata, attr, &self->cgroups, OUTER + i, cpu, -1);
	finish_round(_metadata, &self->crew);
	play(_metadata, &self->crew, EVERYONE, (struct order){ .turns = 100 });
	for (int i = 0; i < 3; i++) {
		EXPECT_GT(read_one(_metadata, other[i]).enabled, 0);
		close(other[i]);
	}

	for (int i = 0; i < 2; i++) {
		struct reading r = read_one(_metadata, fd[i]);

		CHECK(r.value == r.running && r.running == r.enabled,
		      "cpu-clock %llu us, running %llu", r.value / 1000, r.running / 1000);
	}
}

int main(int argc, char **argv)
{
	return crew_main(argc, argv);
}
