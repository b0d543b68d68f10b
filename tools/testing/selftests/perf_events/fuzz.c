// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random sequences of open, enable, disable, fork, exec, exit, migrate, cgroup
 * move, close and read, checked against a model.
 *
 * Workers act together, in rounds, and are stopped in between. The kernel's own
 * per-task statistics then tell how many page faults each one took, so the
 * model knows every count exactly. The exception is a round with an exec(),
 * which takes faults that perf does not see; there it knows a range.
 *
 * PERF_FUZZ_SEED repeats a sequence; PERF_FUZZ_SECONDS sets how long to run.
 */
#define _GNU_SOURCE

#include <sys/resource.h>

#include "cgroups.h"

#define WORKERS		6
#define GROUPS		8
#define MEMBERS		3
#define ORDERS_FD	100

enum action { REST, TOUCH, YIELD, FORK, EXEC, EXIT };

/* Shared with the workers, also across exec(). */
struct order {
	enum action action;
	int arg;		/* faults to take, or the slot for the child */
	pid_t child;
};

struct worker {
	pid_t pid;		/* 0: a free slot */
	int cpu;
	enum cgroup_id cgroup;
	__u64 faults;
};

/* A task clock, between two counters of page faults or ahead of them. */
struct group {
	int fd[MEMBERS];	/* fd[0] == 0: a free slot */
	int clock;		/* index of the task clock */
	struct perf_event_attr attr;
	int cpu;
	enum cgroup_id cgroup;	/* ROOT: a task's group */
	int owner;		/* the worker it was opened on, or -1 */
	struct copy {
		bool present, enabled, exec_pending;
	} copy[WORKERS];

	__u64 least, most;	/* page faults */
	__u64 possible, since;	/* enabled time, and when that was worked out */
	struct group_reading last;
};

FIXTURE(random) {
	struct cgroups cgroups;
	struct worker workers[WORKERS];
	struct group groups[GROUPS];
	struct order *orders;
	unsigned long rounds;
};

#define MODEL FIXTURE_DATA(random)

static int pick(int n)
{
	return random() % n;
}

static struct order *map_orders(void)
{
	return mmap(NULL, WORKERS * sizeof(struct order), PROT_READ | PROT_WRITE, MAP_SHARED,
		    ORDERS_FD, 0);
}

static void work(int slot)
{
	struct order *orders = map_orders();
	char name[16];
	pid_t pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		kill(getpid(), SIGSTOP);

		switch (orders[slot].action) {
		case REST:
			break;
		case TOUCH:
			touch(orders[slot].arg);
			break;
		case YIELD:
			for (int i = 0; i < orders[slot].arg; i++) {
				touch(1);
				sched_yield();
			}
			break;
		case FORK:
			/* The test stays the parent of all, to wait for them. */
			pid = syscall(__NR_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
			if (pid) {
				orders[slot].child = pid;
			} else {
				slot = orders[slot].arg;
				prctl(PR_SET_PDEATHSIG, SIGKILL);
			}
			break;
		case EXEC:
			snprintf(name, sizeof(name), "%d", slot);
			exec_self(name);
			break;
		case EXIT:
			_exit(0);
		}
	}
}

static void first_worker(void)
{
	work(0);
}

static bool within(enum cgroup_id cgroup, enum cgroup_id watched)
{
	return cgroup == watched || (cgroup == INNER && watched == OUTER);
}

static void close_group(struct group *g)
{
	/* From either end: closing the leader first promotes its siblings. */
	int first = pick(MEMBERS);

	for (int i = 0; i < MEMBERS; i++)
		close(g->fd[(first + i) % MEMBERS]);
	g->fd[0] = 0;
}

static void open_group(struct __test_metadata *_metadata, MODEL *m, struct group *g, int slot)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .read_format = GROUP };

	*g = (struct group){ .owner = -1, .since = now() };
	g->cgroup = pick(3) ? ROOT : OUTER + pick(3);
	g->cpu = g->cgroup != ROOT || !pick(4) ? nth_cpu(_metadata, pick(2)) : -1;
	attr.disabled = pick(2);
	attr.pinned = !pick(4);
	/* A stopped worker may still be on its CPU, and a sibling would miss that time. */
	g->clock = attr.disabled && pick(2);
	if (g->cgroup == ROOT) {
		attr.inherit = !!pick(8);
		attr.inherit_stat = !pick(8);
		attr.enable_on_exec = !pick(4);
		attr.remove_on_exec = !attr.enable_on_exec && !pick(6);
		g->owner = slot;
	}

	/* exec() stops the members one by one, and the leader last. */
	if (attr.remove_on_exec)
		g->clock = 0;

	g->attr = attr;
	for (int i = 0; i < WORKERS; i++) {
		if (g->cgroup != ROOT || i == slot)
			g->copy[i] = (struct copy){ true, !attr.disabled, attr.enable_on_exec };
	}

	for (int i = 0; i < MEMBERS; i++) {
		int leader = i ? g->fd[0] : -1;

		attr.config = i == g->clock ? PERF_COUNT_SW_TASK_CLOCK :
					      PERF_COUNT_SW_PAGE_FAULTS_MIN;
		if (g->cgroup == ROOT)
			g->fd[i] = open_event(_metadata, attr, m->workers[slot].pid, g->cpu,
					      leader);
		else
			g->fd[i] = open_cgroup(_metadata, attr, &m->cgroups, g->cgroup, g->cpu,
					       leader);
		attr.disabled = 0;
		attr.pinned = 0;
		attr.enable_on_exec = 0;
	}
}

static bool may_be_enabled(struct group *g)
{
	for (int i = 0; i < WORKERS; i++) {
		if (g->copy[i].present && (g->copy[i].enabled || g->copy[i].exec_pending))
			return true;
	}
	return false;
}

/* What must hold at any time. */
static void check_read(struct __test_metadata *_metadata, MODEL *m, struct group *g)
{
	struct group_reading r;

	read_event(_metadata, g->fd[m->rounds % MEMBERS], &r, sizeof(r));
	ASSERT_EQ(MEMBERS, r.nr);

	for (int i = 0; i < MEMBERS; i++) {
		ASSERT_GE(r.value[i], g->last.value[i])
			TH_LOG("wrong: round %lu: a count fell", m->rounds);
	}
	ASSERT_TRUE(r.enabled >= g->last.enabled && r.running >= g->last.running)
		TH_LOG("wrong: round %lu: a time fell", m->rounds);

	/* Only a task's event for one CPU is ever enabled without running. */
	ASSERT_TRUE(g->cgroup == ROOT && g->cpu >= 0 ? r.running <= r.enabled :
						       r.running == r.enabled)
		TH_LOG("wrong: round %lu: running %llu, enabled %llu", m->rounds, r.running,
		       r.enabled);
	ASSERT_EQ(r.running, r.value[g->clock])
		TH_LOG("wrong: round %lu: task-clock %llu, running %llu", m->rounds,
		       r.value[g->clock], r.running);
	g->last = r;
}

/* What must hold while all workers are stopped; @was_on covers the time since the last call. */
static void check_model(struct __test_metadata *_metadata, MODEL *m, struct group *g, bool was_on)
{
	__u64 start = now(), faults;

	check_read(_metadata, m, g);
	if (was_on || may_be_enabled(g))
		g->possible += (now() - g->since) * (g->cgroup == ROOT ? 2 : 1);
	g->since = start;
	ASSERT_TRUE(fits(g->last.enabled, g->possible))
		TH_LOG("wrong: round %lu: enabled %llu of a possible %llu", m->rounds,
		       g->last.enabled, g->possible);

	faults = g->last.value[MEMBERS - 1];
	ASSERT_TRUE(faults >= g->least && faults <= g->most && faults == g->last.value[!g->clock])
		TH_LOG("wrong: round %lu: %llu and %llu faults, not %llu to %llu", m->rounds,
		       g->last.value[!g->clock], faults, g->least, g->most);
	g->least = faults;
	g->most = faults;
}

/* Opens, closes, enables or disables a group, or moves a worker. */
static void rearrange(struct __test_metadata *_metadata, MODEL *m)
{
	struct group *g = &m->groups[pick(GROUPS)];
	int slot = pick(WORKERS), on = pick(2);
	struct worker *w = &m->workers[slot];
	bool was_on = may_be_enabled(g);

	switch (pick(6)) {
	case 0:
		if (w->pid)
			w->cpu = pin_task(_metadata, w->pid, pick(2));
		break;
	case 1:
		if (w->pid && !pick(4)) {
			w->cgroup = OUTER + pick(3);
			move_to(_metadata, &m->cgroups, w->cgroup, w->pid);
		}
		break;
	case 2:
		if (g->fd[0] && on)
			close_group(g);
		break;
	default:
		if (!g->fd[0]) {
			if (w->pid)
				open_group(_metadata, m, g, slot);
			break;
		}
		control(_metadata, g->fd[0], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
		for (int i = 0; i < WORKERS; i++)
			g->copy[i].enabled = on;
		check_model(_metadata, m, g, was_on);
	}
}

/* Brings @g up to date with the worker in @slot having done @action, at a cost of @faults. */
static void account(MODEL *m, struct group *g, int slot, enum action action, __u64 faults)
{
	struct worker *w = &m->workers[slot];
	struct copy *copy = &g->copy[slot];

	if (!copy->present)
		return;

	if (action == EXEC && copy->exec_pending)
		*copy = (struct copy){ .present = true, .enabled = true };

	if (copy->enabled && (g->cpu < 0 || g->cpu == w->cpu) &&
	    (g->cgroup == ROOT || within(w->cgroup, g->cgroup))) {
		g->least += action == EXEC ? 0 : faults;
		g->most += faults;
	}

	if (g->cgroup == ROOT && (action == EXIT || (action == EXEC && g->attr.remove_on_exec))) {
		copy->present = false;
		if (slot == g->owner)
			g->owner = -1;
	}
}

/* Waits for the worker in @slot to stop or exit, reading groups meanwhile if @busy. */
static void collect(struct __test_metadata *_metadata, MODEL *m, int slot, enum action action,
		    bool busy)
{
	struct worker *w = &m->workers[slot];
	struct rusage usage;
	int status, next = 0;

	while (!wait4(w->pid, &status, WUNTRACED | (busy ? WNOHANG : 0), &usage)) {
		struct group *g = &m->groups[next++ % GROUPS];

		if (g->fd[0])
			check_read(_metadata, m, g);
		sched_yield();
	}
	ASSERT_TRUE(action == EXIT ? !status : WIFSTOPPED(status));

	for (int i = 0; i < GROUPS; i++)
		account(m, &m->groups[i], slot, action, usage.ru_minflt - w->faults);
	w->faults = usage.ru_minflt;
	if (action == EXIT)
		w->pid = 0;
}

static void adopt(MODEL *m, int parent, int slot)
{
	m->workers[slot] = m->workers[parent];
	m->workers[slot].pid = m->orders[parent].child;
	m->workers[slot].faults = 0;

	for (struct group *g = m->groups; g < m->groups + GROUPS; g++) {
		if (g->cgroup != ROOT)
			continue;
		g->copy[slot] = g->copy[parent];
		g->copy[slot].present &= g->attr.inherit;
	}
}

static void give_orders(MODEL *m)
{
	int alive = 0, spare = -1;

	for (int i = 0; i < WORKERS; i++) {
		alive += !!m->workers[i].pid;
		spare = m->workers[i].pid ? spare : i;
	}

	for (int i = 0; i < WORKERS; i++) {
		struct order order = { m->workers[i].pid ? pick(EXIT + 1) : REST, 1 + pick(20) };

		if ((order.action == FORK && spare < 0) || (order.action == EXEC && pick(4)) ||
		    (order.action == EXIT && (pick(3) || alive == 1)))
			order.action = YIELD;

		if (order.action == FORK) {
			order.arg = spare;
			spare = -1;
		}
		alive -= order.action == EXIT;
		m->orders[i] = order;

		/* The original's removal breaks its group up: nothing left to check. */
		for (struct group *g = m->groups; g < m->groups + GROUPS; g++) {
			if (g->fd[0] && order.action == EXEC && g->owner == i &&
			    g->attr.remove_on_exec)
				close_group(g);
		}
	}
}

static void play_round(struct __test_metadata *_metadata, MODEL *m)
{
	bool busy = pick(2), was_on[GROUPS];

	give_orders(m);
	for (int i = 0; i < GROUPS; i++)
		was_on[i] = may_be_enabled(&m->groups[i]);

	for (int i = 0; i < WORKERS; i++) {
		if (m->orders[i].action != REST)
			kill(m->workers[i].pid, SIGCONT);
	}

	for (int i = 0; i < WORKERS; i++) {
		if (m->orders[i].action == REST)
			continue;

		collect(_metadata, m, i, m->orders[i].action, busy);
		if (m->orders[i].action == FORK) {
			ASSERT_GT(m->orders[i].child, 0);
			adopt(m, i, m->orders[i].arg);
			collect(_metadata, m, m->orders[i].arg, FORK, busy);
		}
	}

	for (int i = 0; i < GROUPS; i++) {
		if (m->groups[i].fd[0])
			check_model(_metadata, m, &m->groups[i], was_on[i]);
	}
}

FIXTURE_SETUP(random)
{
	nth_cpu(_metadata, 1);
	if (!may_count_kernel())
		SKIP_TEST("not permitted, see kernel.perf_event_paranoid");
	create_cgroups(_metadata, &self->cgroups);
}

FIXTURE_TEARDOWN_PARENT(random)
{
	remove_cgroups(&self->cgroups);
}

static unsigned long setting(struct __test_metadata *_metadata, const char *name,
			     unsigned long value)
{
	char *text = getenv(name), *end;

	if (text) {
		value = strtoul(text, &end, 10);
		ASSERT_TRUE(*text && !*end)
			TH_LOG("%s is not a number", name);
	}
	return value;
}

TEST_F_TIMEOUT(random, sequence, 3600)
{
	unsigned int seed = setting(_metadata, "PERF_FUZZ_SEED", now() % 1000000000);
	__u64 end = now() + setting(_metadata, "PERF_FUZZ_SECONDS", 5) * 1000 * MS;
	struct worker *first = &self->workers[0];

	TH_LOG("PERF_FUZZ_SEED=%u", seed);
	srandom(seed);

	ASSERT_EQ(ORDERS_FD, dup2(memfd_create("orders", 0), ORDERS_FD));
	ASSERT_EQ(0, ftruncate(ORDERS_FD, WORKERS * sizeof(struct order)));
	self->orders = map_orders();
	ASSERT_NE(MAP_FAILED, self->orders);

	first->pid = spawn(_metadata, first_worker);
	collect(_metadata, self, 0, FORK, false);
	first->cpu = pin_task(_metadata, first->pid, 0);
	first->cgroup = INNER;
	move_to(_metadata, &self->cgroups, INNER, first->pid);

	for (; now() < end; self->rounds++) {
		for (int i = pick(4); i; i--)
			rearrange(_metadata, self);
		play_round(_metadata, self);
	}
	TH_LOG("%lu rounds", self->rounds);

	for (int i = 0; i < WORKERS; i++) {
		if (self->workers[i].pid)
			reap(self->workers[i].pid);
	}
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "workload"))
		work(atoi(argv[1]));

	return test_harness_run(argc, argv);
}
