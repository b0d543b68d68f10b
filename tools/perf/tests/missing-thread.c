// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <internal/xyarray.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>

#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "tests.h"
#include "thread_map.h"

/* Opens a group on two threads, as 'perf stat -p' does. One of them has gone. */
static int open_group(struct evlist *evlist, struct perf_thread_map *threads)
{
	struct evsel *evsel;
	int err;

	evlist__for_each_entry(evlist, evsel) {
		evsel->core.attr.read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP;
		evsel->ignore_missing_thread = true;
	}

	err = evlist__open(evlist);
	if (err == -EACCES || err == -EPERM)
		return TEST_SKIP;
	TEST_ASSERT_VAL("the group is not opened", !err);
	TEST_ASSERT_EQUAL("wrong number of threads", perf_thread_map__nr(threads), 1);

	evlist__for_each_entry(evlist, evsel) {
		int *fd = xyarray__entry(evsel->core.fd, 0, 0);
		u64 id;

		TEST_ASSERT_VAL("the ids are not stored", !evsel__store_ids(evsel, evlist));
		TEST_ASSERT_VAL("the caller has no event", !ioctl(*fd, PERF_EVENT_IOC_ID, &id));
		TEST_ASSERT_VAL("wrong id", evlist__id2evsel_strict(evlist, id) == evsel);
	}
	return TEST_OK;
}

static int open_on(pid_t first, pid_t second)
{
	struct perf_thread_map *threads = perf_thread_map__new_array(2, (pid_t[]){ first, second });
	struct perf_cpu_map *cpus = perf_cpu_map__new_any_cpu();
	struct evlist *evlist = evlist__new();
	int ret = TEST_FAIL;

	if (threads && cpus && evlist && !parse_event(evlist, "{task-clock,page-faults}:u")) {
		perf_evlist__set_maps(evlist__core(evlist), cpus, threads);
		ret = open_group(evlist, threads);
	}

	evlist__put(evlist);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	return ret;
}

static int test__missing_thread(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	pid_t gone = fork();
	siginfo_t info;
	int ret;

	if (!gone)
		_exit(0);
	TEST_ASSERT_VAL("fork() fails", gone > 0);

	/* A zombie takes no events, and keeps its id from being used again. */
	TEST_ASSERT_VAL("waitid() fails", !waitid(P_PID, gone, &info, WEXITED | WNOWAIT));
	ret = open_on(gone, getpid());
	if (ret == TEST_OK)
		ret = open_on(getpid(), gone);

	waitpid(gone, NULL, 0);
	return ret;
}

DEFINE_SUITE("Open a group with a missing thread", missing_thread);
