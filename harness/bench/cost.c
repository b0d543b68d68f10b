// SPDX-License-Identifier: GPL-2.0
/*
 * Prints "what<TAB>nanoseconds" for each measurement. Under -icount shift=0 a
 * guest nanosecond is one instruction. "cost remote" needs two CPUs instead.
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The kernel limits a read to 16 KiB: three words of header, one for each member. */
#define LARGEST_GROUP	2045
#define ROUNDS		15

struct scenario {
	const char *name;
	__u64 (*measure)(const struct scenario *s);
	int members;		/* 0: one event, read without PERF_FORMAT_GROUP */
	int threads;
	bool inherit, inherit_stat, remove_on_exec;
};

static int leader;

static __u64 now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int group)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	fd = syscall(SYS_perf_event_open, attr, pid, -1, group, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

/* A task clock, leading counters of page faults. */
static void open_group(const struct scenario *s, pid_t pid)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       (s->members ? PERF_FORMAT_GROUP : 0),
		.inherit = s->inherit || s->threads,
		.inherit_stat = s->inherit_stat,
		.remove_on_exec = s->remove_on_exec,
	};

	leader = open_event(&attr, pid, -1);
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	for (int i = 1; i < s->members; i++)
		open_event(&attr, pid, leader);

	/* A member that was added late may wait for the next switch to start. */
	usleep(1000);
}

/* The cheapest round, which is the one with the fewest timer ticks in it. */
static __u64 per_call(void (*call)(void), int calls)
{
	__u64 best = -1;

	for (int round = 0; round < ROUNDS; round++) {
		__u64 start = now(), took;

		for (int i = 0; i < calls; i++)
			call();
		took = now() - start;
		if (took < best)
			best = took;
	}
	return best / calls;
}

static void read_leader(void)
{
	static __u64 buf[LARGEST_GROUP + 3];

	if (read(leader, buf, sizeof(buf)) <= 0)
		err(1, "read");
}

static void *park(void *arg)
{
	pause();
	return arg;
}

static __u64 reading(const struct scenario *s)
{
	pthread_t thread;

	open_group(s, 0);
	for (int i = 0; i < s->threads; i++) {
		if (pthread_create(&thread, NULL, park, NULL))
			errx(1, "cannot create thread %d", i);
	}
	usleep(50000);
	return per_call(read_leader, 200);
}

static pid_t must_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return pid;
}

static int ping[2], pong[2];

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		err(1, "pipe");
}

static void round_trip(void)
{
	pass_byte(ping[1], pong[0]);
}

static __u64 switch_with_child(const struct scenario *s)
{
	__u64 cost;
	pid_t pid;

	if (pipe(ping) || pipe(pong))
		err(1, "pipe");
	pid = must_fork();
	while (!pid)
		pass_byte(pong[1], ping[0]);

	cost = per_call(round_trip, 200) / 2;
	kill(pid, SIGKILL);
	return cost;
}

static __u64 parent_to_child(const struct scenario *s)
{
	open_group(s, 0);
	return switch_with_child(s);
}

/* Runs @measure in a child, so that its events and threads end with it. */
static __u64 in_child(__u64 (*measure)(const struct scenario *s), const struct scenario *s)
{
	__u64 *result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid = must_fork();
	int status;

	if (!pid) {
		*result = measure(s);
		_exit(0);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "failed: %s", s->name);
	return *result;
}

static __u64 child_to_child(const struct scenario *s)
{
	struct perf_event_attr dummy = { .config = PERF_COUNT_SW_DUMMY };

	/* An event that is not inherited keeps the originals here. */
	open_event(&dummy, 0, -1);
	open_group(s, 0);
	return in_child(switch_with_child, s);
}

static void fork_and_wait(void)
{
	if (!must_fork())
		_exit(0);
	wait(NULL);
}

static __u64 fork_and_exit(const struct scenario *s)
{
	open_group(s, 0);
	return per_call(fork_and_wait, 50);
}

static int longest_first(const void *a, const void *b)
{
	return (*(const __u64 *)a < *(const __u64 *)b) - (*(const __u64 *)a > *(const __u64 *)b);
}

/*
 * A timer samples the reader, who waits for a random time between reads. Each
 * read leaves one long gap between samples: the time for which it held the timer
 * off, plus on average half a period. Only good for spans of over a period.
 */
static __u64 interrupts_off(const struct scenario *s)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 12000,
		.sample_type = PERF_SAMPLE_TIME,
	};
	struct { struct perf_event_header header; __u64 time; } *sample;
	struct perf_event_mmap_page *page;
	static __u64 gap[1 << 16];
	const int reads = 1000;
	size_t samples;

	open_group(s, 0);
	page = mmap(NULL, sizeof(gap) * 2 + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		    open_event(&attr, 0, -1), 0);
	if (page == MAP_FAILED)
		err(1, "mmap");

	for (int i = 0; i < reads; i++) {
		__u64 until = now() + attr.sample_period * 2 + random() % attr.sample_period;

		while (now() < until)
			;
		read_leader();
	}

	sample = (void *)page + page->data_offset;
	samples = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) / sizeof(*sample);
	for (size_t i = 1; i < samples; i++) {
		if (sample[i].header.type != PERF_RECORD_SAMPLE)
			errx(1, "the timer was throttled");
		gap[i] = sample[i].time - sample[i - 1].time;
	}
	qsort(gap, samples, sizeof(*gap), longest_first);
	return gap[reads / 2] - attr.sample_period / 2;
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static __u64 remote(const struct scenario *s)
{
	__u64 cost;
	pid_t pid;

	pin(1);
	pid = must_fork();
	while (!pid)
		;
	pin(0);
	open_group(s, pid);
	cost = per_call(read_leader, 5000);
	kill(pid, SIGKILL);
	return cost;
}

static const struct scenario counted[] = {
	{ "read, one event", reading },
	{ "read, one event, 100 threads", reading, .threads = 100 },
	{ "read, group of 4", reading, 4 },
	{ "read, group of 64", reading, 64 },
	{ "read, group of 512", reading, 512 },
	{ "read, group of 4, 100 threads", reading, 4, 100 },
	{ "read, group of 4, 1000 threads", reading, 4, 1000 },
	{ "switch, parent to child", parent_to_child, 4, .inherit = true },
	{ "switch, child to child", child_to_child, 4, .inherit = true },
	{ "fork and exit", fork_and_exit, 4, .inherit = true },
	{ "switch, parent to child, remove_on_exec", parent_to_child, 4, .inherit = true,
	  .remove_on_exec = true },
	{ "switch, parent to child, inherit_stat", parent_to_child, 4, .inherit = true,
	  .inherit_stat = true },
	{ "switch, child to child, inherit_stat", child_to_child, 4, .inherit = true,
	  .inherit_stat = true },
	{ "fork and exit, inherit_stat", fork_and_exit, 4, .inherit = true, .inherit_stat = true },
	{ "interrupts off, group of 2045", interrupts_off, LARGEST_GROUP },
	{}
};

static const struct scenario timed[] = {
	{ "read from another CPU, one event", remote },
	{ "read from another CPU, group of 4", remote, 4 },
	{ "read from another CPU, group of 64", remote, 64 },
	{}
};

int main(int argc, char **argv)
{
	const struct scenario *s = argc > 1 && !strcmp(argv[1], "remote") ? timed : counted;

	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }))
		err(1, "setrlimit");

	setlinebuf(stdout);
	for (; s->name; s++)
		printf("%s\t%llu\n", s->name, in_child(s->measure, s));
	return 0;
}
