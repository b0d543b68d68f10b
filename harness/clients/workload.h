/* SPDX-License-Identifier: GPL-2.0 */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/*
 * The workload writes to this address, and perf watches it with a breakpoint.
 * Nothing else does, so unlike with page faults the right count is exact.
 */
#define WATCHED		0x10000000
#define CGROUP_ROOT	"/sys/fs/cgroup"

static inline void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

#endif
