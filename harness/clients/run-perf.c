// SPDX-License-Identifier: GPL-2.0
/*
 * run-perf OPTION: runs the perf commands in the guest, which has no shell. The
 * output of each follows a line "=== NAME", and ends with its CPU time and page
 * faults. OPTION makes "perf stat" show cpu-clock with the CPUs utilized.
 *
 * run-perf profiles: the commands that count samples, and so need punctual timers.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "workload.h"

#define QUOTE(x)	#x
#define STRING(x)	QUOTE(x)
#define WRITES		"mem:" STRING(WATCHED) "/4:w/name=writes/u"
/*
 * perf keeps a breakpoint in a group only with other breakpoints. This one is
 * never hit: with two that are, a guest now and then counts one hit too many.
 */
#define IDLE		"mem:0x20000000/4:w/name=idle/u"
#define CGROUP		"measured"

#define ARGV(...)	((char *[]){ __VA_ARGS__, NULL })
#define RUN(name, ...)	run(name, ARGV(__VA_ARGS__))

static long nanoseconds(struct timeval time)
{
	return (time.tv_sec * 1000000 + time.tv_usec) * 1000;
}

static void print_and_close(int fd)
{
	char buffer[4096];
	ssize_t size;

	lseek(fd, 0, SEEK_SET);
	while ((size = read(fd, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, size, stdout);
	close(fd);
}

/* Output is held back, so that lines do not mix and the port does not slow perf. */
static int try_run(const char *name, char **argv)
{
	int out = memfd_create("stdout", 0), log = memfd_create("stderr", 0), status;
	struct rusage usage;
	pid_t pid;

	if (out < 0 || log < 0)
		err(1, "memfd_create");
	pid = fork();
	if (!pid) {
		dup2(out, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		write_file(CGROUP_ROOT "/" CGROUP "/cgroup.procs", "0");
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) != pid)
		err(1, "%s", name);

	printf("=== %s\n", name);
	print_and_close(log);
	print_and_close(out);
	printf("fact command_ns %ld\n", nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime));
	printf("fact command_faults %ld\n", usage.ru_minflt + usage.ru_majflt);
	fflush(stdout);
	return status;
}

static void run(const char *name, char **argv)
{
	int status = try_run(name, argv);

	if (status)
		errx(1, "%s: perf failed with wait status %#x", name, status);
}

/* Attaches a group, again and again, to a process that makes threads. */
static void attach(void)
{
	char name[32], target[16];
	pid_t pid = fork();

	if (!pid) {
		execlp("workload", "workload", "spawn", NULL);
		err(127, "workload");
	}
	if (pid < 0)
		err(1, "fork");

	snprintf(target, sizeof(target), "%d", pid);
	for (int i = 0; i < 12; i++) {
		snprintf(name, sizeof(name), "attach_%d", i);
		try_run(name, ARGV("perf", "stat", "-x,", "-p", target, "--timeout", "200",
				   "-e", "{task-clock,context-switches}"));
	}
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void profile(const char *name, char *event, char *option, char *more)
{
	char title[64];

	snprintf(title, sizeof(title), "record_%s", name);
	RUN(title, "perf", "record", "--no-bpf-event", "-e", event, option, more, "shares");
	snprintf(title, sizeof(title), "report_%s", name);
	RUN(title, "perf", "report", "--stdio", "-F", "period,comm", "-t", ",");
}

static void profiles(void)
{
	profile("period", "cpu-clock", "-c250000", "--");
	profile("frequency", "cpu-clock", "-F3000", "--");
	/* QEMU's CPUs take turns here, so the other's timer would steal this one's time. */
	profile("all", "cpu-clock", "-F4000", "-aC0");
	profile("faults", "page-faults", "-F1000", "--");
	profile("all_faults", "page-faults", "-F1000", "-a");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: run-perf OPTION|profiles");
	if (mkdir(CGROUP_ROOT "/" CGROUP, 0755))
		err(1, "mkdir " CGROUP);
	/* Until it has a controller, a cgroup has no perf_event state either. */
	write_file(CGROUP_ROOT "/cgroup.subtree_control", "+pids");

	if (!strcmp(argv[1], "profiles")) {
		profiles();
		return 0;
	}

	/* -v tells a failed read from an interval in which nothing ran. */
	RUN("interval", "perf", "stat", "-v", "-x,", "-I", "10", "--summary", "--no-scale",
	    "-e", "{" IDLE "," WRITES "}", "workload", "churn");
	attach();
	try_run("test", ARGV("perf", "test", "-F", "missing thread"));
	RUN("injected", "fail-reads", "perf", "stat", "-x,", "-I", "50", "--summary",
	    "--interval-count", "13", "-C", "0", argv[1]);
	RUN("cgroup", "perf", "stat", "-x,", "-a", "-e", "cpu-clock," WRITES,
	    "-G", CGROUP "," CGROUP, "workload", "cgroup");
	RUN("record", "perf", "record", "-s", "-c", "1000000", "--no-bpf-event",
	    "-e", "task-clock," WRITES ",page-faults", "workload", "threads");
	RUN("report", "perf", "report", "-T", "--stdio", "--sort", "comm");
	/* Scaled, which would show any time that is enabled on the offline CPU. */
	RUN("hotplug", "perf", "stat", "-x,", "-a", "-I", "100", "--summary",
	    "-e", "{" IDLE "," WRITES "},cpu-clock", "workload", "hotplug");
	return 0;
}
