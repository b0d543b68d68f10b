/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening and reading events. A helper that cannot do its job ends the test:
 * with a skip if the machine lacks something, with a failure otherwise.
 */
#ifndef PERF_EVENTS_EVENT_H
#define PERF_EVENTS_EVENT_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "../kselftest_harness.h"

#define MS	1000000ULL

#define TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define GROUP	(TIMES | PERF_FORMAT_GROUP)

#define SW_EVENT(name) \
	{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name, .read_format = TIMES }
#define HW_EVENT(name) \
	{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name, .read_format = TIMES }

/* An expectation that, when it fails, logs the figure that a user would see. */
#define CHECK(ok, fmt, ...) do {				\
	bool as_expected = (ok);				\
								\
	EXPECT_TRUE(as_expected)				\
		TH_LOG("wrong: " fmt, ##__VA_ARGS__);		\
} while (0)

#define SKIP_TEST(fmt, ...) SKIP(_exit(KSFT_SKIP), fmt, ##__VA_ARGS__)

#define MAX_MEMBERS 512

struct reading {
	__u64 value, enabled, running;
};

struct group_reading {
	__u64 nr, enabled, running, value[MAX_MEMBERS];
};

static inline __u64 distance(__u64 a, __u64 b)
{
	return a > b ? a - b : b - a;
}

static inline int try_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
			   unsigned long flags)
{
	attr->size = sizeof(*attr);
	return syscall(__NR_perf_event_open, attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
}

static inline bool may_count_kernel(void)
{
	struct perf_event_attr attr = SW_EVENT(DUMMY);
	static int may = -1;

	if (may < 0) {
		int fd = try_open(&attr, 0, -1, -1, 0);

		may = fd >= 0;
		close(fd);
	}
	return may;
}

/* Counts only user space where that is all the caller may do. */
static inline int open_with_flags(struct __test_metadata *_metadata, struct perf_event_attr attr,
				  pid_t pid, int cpu, int leader, unsigned long flags)
{
	int fd;

	if (!may_count_kernel()) {
		attr.exclude_kernel = 1;
		attr.exclude_hv = 1;
	}

	fd = try_open(&attr, pid, cpu, leader, flags);
	if (fd >= 0)
		return fd;

	if (errno == EACCES || errno == EPERM)
		SKIP_TEST("not permitted, see kernel.perf_event_paranoid");
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		SKIP_TEST("the kernel has no perf events");
	if (errno == ENOENT && (flags & PERF_FLAG_PID_CGROUP) && attr.type == PERF_TYPE_SOFTWARE)
		SKIP_TEST("needs the perf_event controller on cgroup2");
	if (attr.type != PERF_TYPE_SOFTWARE &&
	    (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP || errno == ENOSPC))
		SKIP_TEST("needs %s", attr.type == PERF_TYPE_BREAKPOINT ? "breakpoints" : "a PMU");

	ASSERT_GE(fd, 0)
		TH_LOG("wrong: perf_event_open: %s", strerror(errno));
	return fd;
}

static inline int open_event(struct __test_metadata *_metadata, struct perf_event_attr attr,
			     pid_t pid, int cpu, int leader)
{
	return open_with_flags(_metadata, attr, pid, cpu, leader, 0);
}

/* An event that is not inherited keeps the caller's context from being swapped. */
static inline void prevent_swap(struct __test_metadata *_metadata)
{
	open_event(_metadata, (struct perf_event_attr)SW_EVENT(DUMMY), 0, -1, -1);
}

static inline void control(struct __test_metadata *_metadata, int fd, unsigned long request)
{
	ASSERT_EQ(0, ioctl(fd, request, 0));
}

static inline void set_period(struct __test_metadata *_metadata, int fd, __u64 period)
{
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
}

static inline void read_event(struct __test_metadata *_metadata, int fd, void *buf, size_t size)
{
	ASSERT_GT(read(fd, buf, size), 0)
		TH_LOG("wrong: read: %s", strerror(errno));
}

static inline struct reading read_one(struct __test_metadata *_metadata, int fd)
{
	struct reading r;

	read_event(_metadata, fd, &r, sizeof(r));
	return r;
}

/* The times and the leader's count, whether or not @format is a group's. */
static inline struct reading read_leader(struct __test_metadata *_metadata, int fd, __u64 format)
{
	struct group_reading g;

	if (!(format & PERF_FORMAT_GROUP))
		return read_one(_metadata, fd);

	read_event(_metadata, fd, &g, sizeof(g));
	return (struct reading){ g.value[0], g.enabled, g.running };
}

/* For tests that change settings, or whose interrupts make the kernel do so. */
static inline void need_writable_system(struct __test_metadata *_metadata, const char *what)
{
	if (getenv("PERF_SELFTEST_READONLY"))
		SKIP_TEST("would change %s", what);
}

#endif /* PERF_EVENTS_EVENT_H */
