/* SPDX-License-Identifier: GPL-2.0-only */
/* A scratch cgroup2 hierarchy: root, root/outer, root/outer/inner and root/other. */
#ifndef PERF_EVENTS_CGROUPS_H
#define PERF_EVENTS_CGROUPS_H

#include <limits.h>
#include <mntent.h>

#include <sys/stat.h>

#include "workload.h"

enum cgroup_id { ROOT, OUTER, INNER, OTHER, NR_CGROUPS };

struct cgroups {
	char path[NR_CGROUPS][256];
};

static inline void create_cgroups(struct __test_metadata *_metadata, struct cgroups *c)
{
	static const char * const suffix[] = { [OUTER] = "a", [INNER] = "a/b", [OTHER] = "c" };
	struct mntent *mount;
	FILE *mounts;

	need_writable_system(_metadata, "cgroups");

	mounts = setmntent("/proc/self/mounts", "r");
	ASSERT_NE(NULL, mounts);
	do {
		mount = getmntent(mounts);
	} while (mount && strcmp(mount->mnt_type, "cgroup2"));
	if (!mount || access(mount->mnt_dir, W_OK))
		SKIP_TEST("needs a writable cgroup2 mount");

	snprintf(c->path[ROOT], sizeof(c->path[ROOT]), "%s", mount->mnt_dir);
	for (int i = OUTER; i < NR_CGROUPS; i++) {
		snprintf(c->path[i], sizeof(c->path[i]), "%s/perf_events.%d.%s",
			 mount->mnt_dir, getpid(), suffix[i]);
		ASSERT_EQ(0, mkdir(c->path[i], 0755));
	}
	endmntent(mounts);
}

static inline void remove_cgroups(struct cgroups *c)
{
	for (int i = NR_CGROUPS - 1; i > ROOT; i--) {
		/* The children of a failed test take a moment to die. */
		for (int tries = 0; tries < 100 && rmdir(c->path[i]) && errno == EBUSY; tries++)
			usleep(10000);
	}
}

static inline void move_to(struct __test_metadata *_metadata, struct cgroups *c,
			   enum cgroup_id id, pid_t pid)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/cgroup.procs", c->path[id]);
	ASSERT_TRUE(write_number(path, pid));
}

static inline int open_cgroup(struct __test_metadata *_metadata, struct perf_event_attr attr,
			      struct cgroups *c, enum cgroup_id id, int cpu, int leader)
{
	int dir = open(c->path[id], O_RDONLY), fd;

	ASSERT_GE(dir, 0);
	fd = open_with_flags(_metadata, attr, dir, cpu, leader, PERF_FLAG_PID_CGROUP);
	close(dir);
	return fd;
}

#endif /* PERF_EVENTS_CGROUPS_H */
