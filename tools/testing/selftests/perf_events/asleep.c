// SPDX-License-Identifier: GPL-2.0-only
/* A read may skip the children that have slept since the last one, but nothing shows it. */
#define _GNU_SOURCE

#include "crew.h"
#include "pmu.h"
#include "ring.h"
#include "source.h"

#define TASK_CLOCK ((struct perf_event_attr)SW_EVENT(TASK_CLOCK))

/* Which members a check reads: those with a group's format, or the others. */
enum { ALONE = 1, TOGETHER = 2, BOTH = 3 };

struct member {
	int fd;
	__u64 format;
	bool remove_on_exec, off;
	bool own_times;		/* they are not the leader's */
	__u64 faults;
};

/* A group of page fault counters, and two clocks that are enabled whenever its leader is. */
FIXTURE(asleep) {
	struct crew crew;
	struct member member[6];
	int nr, cpu, exercises;
	bool leader_closed;
	int polled, unread;
	__u64 seen[2];		/* of the crew's faults */
};

#define MODEL FIXTURE_DATA(asleep)

FIXTURE_VARIANT(asleep) {
	__u64 leader_format;
	bool apart, bound, strays;
};

FIXTURE_VARIANT_ADD(asleep, swapping) { GROUP };
FIXTURE_VARIANT_ADD(asleep, apart) { TIMES, .apart = true };
FIXTURE_VARIANT_ADD(asleep, bound) { TIMES, .bound = true };
FIXTURE_VARIANT_ADD(asleep, strays) { GROUP, .strays = true };

/* Only the variant with strays calls exec(); after that they count without their leader. */
static void account(MODEL *m)
{
	__u64 led = crew_faults(&m->crew, true) - m->seen[1];
	__u64 strays = crew_faults(&m->crew, false) - m->seen[0] - led;

	for (struct member *mb = m->member; mb < m->member + m->nr; mb++) {
		if (!mb->off && !m->member[0].off)
			mb->faults += led;
		if (!mb->off && !mb->remove_on_exec)
			mb->faults += strays;
	}
	m->seen[0] += led + strays;
	m->seen[1] += led;
}

static void check_member(struct __test_metadata *_metadata, MODEL *m, struct member *mb, __u64 time)
{
	bool whole_group = mb->format == GROUP && !m->leader_closed;
	struct reading r = read_leader(_metadata, mb->fd, mb->format);
	struct group_reading g = { 1, .value = { r.value } };

	if (whole_group) {
		read_event(_metadata, mb->fd, &g, sizeof(g));
		ASSERT_EQ(m->nr, g.nr);
		ASSERT_EQ(r.value, g.value[0]);
		mb = m->member;
	}

	for (int i = 0; i < g.nr; i++) {
		ASSERT_EQ(mb[i].faults, g.value[i])
			TH_LOG("wrong: %llu faults read as %llu", mb[i].faults, g.value[i]);
	}
	ASSERT_TRUE(r.running == r.enabled && (mb->own_times || r.enabled == time))
		TH_LOG("wrong: running %llu, enabled %llu of %llu ns", r.running, r.enabled, time);
}

static void check(struct __test_metadata *_metadata, MODEL *m, int kinds)
{
	__u64 time = read_one(_metadata, m->polled).value;

	account(m);
	for (struct member *mb = m->member; mb < m->member + m->nr; mb++) {
		if (kinds & (mb->format == GROUP ? TOGETHER : ALONE))
			check_member(_metadata, m, mb, time);
	}
}

/* Leaves workers that both kinds of read have seen asleep, that one has, and that none has. */
static void exercise(struct __test_metadata *_metadata, MODEL *m)
{
	check(_metadata, m, BOTH);
	take_turns(_metadata, &m->crew, EVERYONE);
	check(_metadata, m, BOTH);
	take_turns(_metadata, &m->crew, 1 << 1);
	check(_metadata, m, m->exercises++ % 2 ? ALONE : TOGETHER);
	take_turns(_metadata, &m->crew, 1 << 2);
	check(_metadata, m, m->exercises % 2 ? ALONE : TOGETHER);
	take_turns(_metadata, &m->crew, 1 << 0 | 1 << 1);
	account(m);
}

static void conclude(struct __test_metadata *_metadata, MODEL *m)
{
	exercise(_metadata, m);
	for (int alive = 1; alive >= 0; alive--) {
		struct reading polled = read_one(_metadata, m->polled);
		struct reading unread = read_one(_metadata, m->unread);

		CHECK(polled.value && !memcmp(&polled, &unread, sizeof(polled)),
		      "a polled clock has %llu ns, its twin %llu", polled.value, unread.value);
		check(_metadata, m, BOTH);
		play(_metadata, &m->crew, EVERYONE, (struct order){ .ending = KILLED });
	}
}

static void add_member(struct __test_metadata *_metadata, MODEL *m, __u64 format, bool removed)
{
	struct perf_event_attr attr = FAULT_EVENT;
	int leader = m->nr ? m->member[0].fd : -1;

	attr.read_format = format;
	attr.remove_on_exec = removed;
	m->member[m->nr] = (struct member){
		.fd = open_inherited(_metadata, &m->crew, attr, m->cpu, leader),
		.format = format,
		.remove_on_exec = removed,
		.own_times = m->nr && (m->crew.nr > 1 || removed != m->member[0].remove_on_exec),
	};
	m->nr++;
}

static void close_member(MODEL *m, int i)
{
	close(m->member[i].fd);
	memmove(&m->member[i], &m->member[i + 1], (--m->nr - i) * sizeof(*m->member));
	m->leader_closed |= !i;
}

FIXTURE_SETUP(asleep)
{
	struct perf_event_attr clock = TASK_CLOCK;
	struct crew *crew = &self->crew;

	start_crew(_metadata, crew);
	if (variant->apart)
		keep_apart(_metadata, crew);
	self->cpu = variant->bound ? crew->cpu : -1;

	add_member(_metadata, self, variant->leader_format, variant->strays);
	add_member(_metadata, self, TIMES, false);
	add_member(_metadata, self, GROUP, false);
	add_member(_metadata, self, TIMES, variant->strays);
	clock.remove_on_exec = variant->strays;
	self->polled = open_inherited(_metadata, crew, clock, self->cpu, -1);
	self->unread = open_inherited(_metadata, crew, clock, self->cpu, -1);

	for (int i = 0; i < 3; i++)
		fork_worker(_metadata, crew, i / 2);
	if (variant->apart)
		pin_task(_metadata, crew->worker[2].pid, 0);
	if (variant->strays) {
		check(_metadata, self, BOTH);
		exec_worker(_metadata, crew, 3);
	}
	exercise(_metadata, self);
}

FIXTURE_TEARDOWN(asleep) {}

TEST_F(asleep, fork_and_exit)
{
	struct crew *crew = &self->crew;

	fork_worker(_metadata, crew, 3);
	check(_metadata, self, BOTH);
	play(_metadata, crew, 1 << 3, (struct order){ .ending = KILLED });
	check(_metadata, self, TOGETHER);
	play(_metadata, crew, 1 << 0, (struct order){ .turns = 1, .ending = EXIT });
	check(_metadata, self, ALONE);
	fork_worker(_metadata, crew, 1);
	conclude(_metadata, self);
}

/* No count falls while workers wake and sleep under a reader. */
TEST_F(asleep, busy_reader)
{
	__u64 last[ARRAY_SIZE(self->member)] = {};
	unsigned int fell = 0;

	for (int round = 0; round < 8; round++) {
		begin_round(&self->crew, round * 5 + 3, (struct order){ .turns = 5 });
		for (int i = 0; i < 10 * self->nr; i++) {
			struct member *mb = &self->member[i % self->nr];
			__u64 value = read_leader(_metadata, mb->fd, mb->format).value;

			fell += value < last[i % self->nr];
			last[i % self->nr] = value;
		}
		finish_round(_metadata, &self->crew);
	}
	CHECK(!fell, "a count fell %u times", fell);
	conclude(_metadata, self);
}

TEST_F(asleep, reset)
{
	for (int i = 0; i < 3; i++) {
		control(_metadata, self->member[i].fd, PERF_EVENT_IOC_RESET);
		self->member[i].faults = 0;
		check(_metadata, self, BOTH);
		take_turns(_metadata, &self->crew, 1 << i);
		account(self);
	}
	exercise(_metadata, self);

	ASSERT_EQ(0, ioctl(self->member[1].fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
	for (int i = 0; i < self->nr; i++)
		self->member[i].faults = 0;
	conclude(_metadata, self);
}

static void toggle(struct __test_metadata *_metadata, MODEL *m, int member, int flags, bool off)
{
	unsigned long request = off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE;

	account(m);
	ASSERT_EQ(0, ioctl(m->member[member].fd, request, flags));
	for (int i = 0; i < m->nr; i++) {
		if (flags || i == member)
			m->member[i].off = off;
	}

	if (flags || !member) {
		control(_metadata, m->polled, request);
		control(_metadata, m->unread, request);
	} else {
		m->member[member].own_times = true;
	}
}

/* The leader, a member, and through another the group. */
TEST_F(asleep, disable)
{
	for (int i = 0; i < 3; i++) {
		int flags = i == 2 ? PERF_IOC_FLAG_GROUP : 0;

		toggle(_metadata, self, i, flags, true);
		take_turns(_metadata, &self->crew, 1 << 1 | 1 << 3);
		check(_metadata, self, BOTH);
		toggle(_metadata, self, i, flags, false);
		take_turns(_metadata, &self->crew, 1 << 2 | 1 << 3);
		check(_metadata, self, BOTH);
	}
	conclude(_metadata, self);
}

/* A late member goes only where the leader is, as if exec() had removed both. */
TEST_F(asleep, join)
{
	add_member(_metadata, self, TIMES, variant->strays);
	exercise(_metadata, self);
	add_member(_metadata, self, GROUP, variant->strays);
	conclude(_metadata, self);
}

TEST_F(asleep, close)
{
	close_member(self, 1);
	exercise(_metadata, self);
	close_member(self, 0);
	conclude(_metadata, self);
}

FIXTURE(sleepers) {
	struct crew crew;
};

FIXTURE_SETUP(sleepers)
{
	start_crew(_metadata, &self->crew);
}

FIXTURE_TEARDOWN(sleepers) {}

static void fork_three(struct __test_metadata *_metadata, struct crew *crew)
{
	for (int i = 0; i < 3; i++)
		fork_worker(_metadata, crew, 0);
}

/* A group whose leader is read with it, and whose sibling is read alone. */
struct pair {
	int leader, sibling;
};

static struct pair open_pair(struct __test_metadata *_metadata, struct crew *crew,
			     struct perf_event_attr attr, int cpu)
{
	struct perf_event_attr leader = attr;
	int fd;

	leader.read_format |= PERF_FORMAT_GROUP;
	fd = open_inherited(_metadata, crew, leader, cpu, -1);
	return (struct pair){ fd, open_inherited(_metadata, crew, attr, cpu, fd) };
}

/* Both ways of reading @polled give what a first read of @unread does. */
static void check_pairs(struct __test_metadata *_metadata, struct pair polled, struct pair unread)
{
	struct reading truth = read_one(_metadata, unread.sibling), r[] = {
		read_leader(_metadata, polled.leader, GROUP), read_one(_metadata, polled.sibling),
	};

	for (int i = 0; i < ARRAY_SIZE(r); i++) {
		CHECK(!memcmp(&r[i], &truth, sizeof(truth)),
		      "polled: %llu, enabled %llu ns; otherwise %llu, enabled %llu",
		      r[i].value, r[i].enabled, truth.value, truth.enabled);
	}
}

/* An event for another CPU never runs. However long that counts as enabled, reads agree. */
TEST_F(sleepers, elsewhere)
{
	struct pair polled = open_pair(_metadata, &self->crew, TASK_CLOCK, nth_cpu(_metadata, 0));
	struct pair unread = open_pair(_metadata, &self->crew, TASK_CLOCK, nth_cpu(_metadata, 0));

	fork_three(_metadata, &self->crew);
	for (int i = 0; i < 6; i++) {
		read_leader(_metadata, polled.leader, GROUP);
		read_one(_metadata, polled.sibling);
		take_turns(_metadata, &self->crew, i * 3 + 2);
	}
	check_pairs(_metadata, polled, unread);
}

/* sched_waking also counts for the task that is woken, before that task has run. */
TEST_F(sleepers, woken)
{
	struct perf_event_attr attr = tracepoint(_metadata, "sched/sched_waking");
	struct pair polled = open_pair(_metadata, &self->crew, attr, nth_cpu(_metadata, 0));
	struct pair unread = open_pair(_metadata, &self->crew, attr, nth_cpu(_metadata, 0));
	struct crew *crew = &self->crew;
	unsigned int missed = 0;

	/* They wait for the test to leave its CPU. */
	pin_task(_metadata, crew->worker[0].pid, 0);
	ASSERT_EQ(0, sched_setscheduler(crew->worker[0].pid, SCHED_BATCH, &(struct sched_param){}));
	fork_three(_metadata, crew);

	for (int i = 0; i < 16; i++) {
		__u64 before = read_leader(_metadata, polled.leader, GROUP).value;

		EXPECT_EQ(before, read_one(_metadata, polled.sibling).value);
		begin_round(crew, 1 << i % 4, (struct order){});
		if (i % 3 != 1)
			missed += read_leader(_metadata, polled.leader, GROUP).value <= before;
		if (i % 3 != 2)
			missed += read_one(_metadata, polled.sibling).value <= before;
		finish_round(_metadata, crew);
	}
	CHECK(!missed, "%u reads missed a wake-up", missed);
	check_pairs(_metadata, polled, unread);
}

/* Two exclusive groups take turns on any PMU. The second moves there after it has been read. */
TEST_F(sleepers, multiplexed)
{
	struct perf_event_attr cycles = HW_EVENT(CPU_CYCLES), leader = TASK_CLOCK;
	struct crew *crew = &self->crew;
	int clock, fd[2], member[2];
	struct group_reading g[2];

	need_counters(_metadata, cycles, 1, 1);
	pin(_metadata, 0);
	clock = open_inherited(_metadata, crew, TASK_CLOCK, -1, -1);
	leader.exclusive = 1;
	leader.read_format = GROUP;
	for (int i = 0; i < 2; i++)
		fd[i] = open_inherited(_metadata, crew, leader, -1, -1);
	member[0] = open_inherited(_metadata, crew, cycles, -1, fd[0]);
	fork_three(_metadata, crew);
	read_event(_metadata, fd[1], &g[1], sizeof(g[1]));
	member[1] = open_inherited(_metadata, crew, cycles, -1, fd[1]);

	/* Short rounds leave one group waiting throughout. */
	for (int round = 0; round < 8; round++) {
		play(_metadata, crew, round * 3 + 2, (struct order){ .burn = round % 2 * 15 * MS });
		for (int i = 0; i < 2; i++) {
			struct reading r = read_one(_metadata, member[i]);

			read_event(_metadata, fd[i], &g[i], sizeof(g[i]));
			EXPECT_EQ(read_one(_metadata, clock).value, g[i].enabled);
			EXPECT_EQ(g[i].running, g[i].value[0]);
			EXPECT_EQ(r.value, g[i].value[1]);
			EXPECT_EQ(r.enabled - r.running, g[i].enabled - g[i].running);
		}
	}
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(g[i].value[1] && g[i].running < g[i].enabled);
}

FIXTURE(output) {};

FIXTURE_VARIANT(output) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(output, counter) { { .inherit_stat = 1 } };
FIXTURE_VARIANT_ADD(output, swapping) { { .inherit_stat = 1, .sample_period = 5 } };
FIXTURE_VARIANT_ADD(output, sample_read) {
	{ .inherit_stat = 1, .sample_period = 5, .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ }
};

FIXTURE_SETUP(output) {}
FIXTURE_TEARDOWN(output) {}

/* A group that is polled writes the same page and records as one that is not. */
TEST_F(output, unchanged)
{
	struct perf_event_attr attr = variant->attr;
	struct perf_event_mmap_page *page[2];
	struct pair pair[2];
	struct crew crew;
	__u64 buf[3];

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	start_crew(_metadata, &crew);
	for (int i = 0; i < 2; i++) {
		pair[i] = open_pair(_metadata, &crew, attr, crew.cpu);
		page[i] = map_ring(_metadata, pair[i].leader).page;
	}
	fork_three(_metadata, &crew);

	for (int round = 0; round < 6; round++) {
		read_event(_metadata, pair[0].leader, buf, sizeof(buf));
		read_event(_metadata, pair[0].sibling, buf, sizeof(buf));
		if (round % 2)
			play(_metadata, &crew, 2 << round / 2, (struct order){ .ending = EXIT });
		take_turns(_metadata, &crew, round * 2 + 1);

		/* Brings the pages up to date. */
		ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE));
		CHECK(page[0]->offset == page[1]->offset &&
		      page[0]->time_enabled == page[1]->time_enabled &&
		      page[0]->time_running == page[1]->time_running,
		      "the page has %lld in %llu of %llu ns, or %lld in %llu of %llu if polled",
		      page[1]->offset, page[1]->time_running, page[1]->time_enabled,
		      page[0]->offset, page[0]->time_running, page[0]->time_enabled);
		ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_ENABLE));
	}

	ASSERT_GT(page[0]->data_head, 0);
	CHECK(page[0]->data_head == page[1]->data_head &&
	      !memcmp((void *)page[0] + getpagesize(), (void *)page[1] + getpagesize(), RING_SIZE),
	      "polling changed the records");
}

int main(int argc, char **argv)
{
	return crew_main(argc, argv);
}
