// SPDX-License-Identifier: GPL-2.0
/*
 * fail-reads COMMAND...: runs the command, and makes every fifth read() of a
 * perf event fail with ECHILD. It prints which reads those were. For x86-64.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_perf_event(pid_t pid, int fd)
{
	char path[64], target[64] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "[perf_event]");
}

static void on_syscall_stop(pid_t pid)
{
	struct __ptrace_syscall_info info;
	struct user_regs_struct regs;
	static int reads;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), &info) < 0)
		err(1, "PTRACE_GET_SYSCALL_INFO");
	if (info.op != PTRACE_SYSCALL_INFO_ENTRY || info.entry.nr != SYS_read ||
	    !is_perf_event(pid, info.entry.args[0]) || ++reads % 5)
		return;

	if (ptrace(PTRACE_GETREGS, pid, NULL, &regs))
		err(1, "PTRACE_GETREGS");
	regs.orig_rax = -1;
	regs.rax = -ECHILD;
	if (ptrace(PTRACE_SETREGS, pid, NULL, &regs))
		err(1, "PTRACE_SETREGS");
	printf("fact failed_read_%d %d\n", reads / 5, reads);
}

int main(int argc, char **argv)
{
	long pending = 0;
	int status;
	pid_t pid;

	if (argc < 2)
		errx(2, "usage: fail-reads COMMAND...");
	pid = fork();
	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) != pid ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD))
		err(1, "cannot trace %s", argv[1]);

	for (;;) {
		if (ptrace(PTRACE_SYSCALL, pid, NULL, pending) || waitpid(pid, &status, 0) != pid)
			err(1, "PTRACE_SYSCALL");
		if (!WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		pending = WSTOPSIG(status);
		if (pending == (SIGTRAP | 0x80)) {
			on_syscall_stop(pid);
			pending = 0;
		}
	}
}
