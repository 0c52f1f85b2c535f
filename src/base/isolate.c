#include "base/isolate.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RETURNED 42 /* not 0, which a library that gives up may well exit with */
#define TIME_TO_DIE 1.0

static bool ends_within(pid_t pid, double seconds, int *status)
{
    for (double deadline = bdb_monotonic() + seconds; waitpid(pid, status, WNOHANG) == 0;) {
        if (bdb_monotonic() > deadline)
            return false;
        bdb_sleep(1e-3);
    }
    return true;
}

static bool await(pid_t pid, double time_limit, bdb_error *err)
{
    int status = 0;

    if (!ends_within(pid, time_limit, &status)) {
        /* A process that is stuck in a driver cannot be reaped at all, so do not insist. */
        kill(pid, SIGKILL);
        ends_within(pid, TIME_TO_DIE, &status);
        return bdb_fail(err, BDB_SYSTEM, "no answer in %g s", time_limit);
    }
    if (WIFSIGNALED(status))
        return bdb_fail(err, BDB_SYSTEM, "crashed: %s", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == RETURNED ||
           bdb_fail(err, BDB_SYSTEM, "exited with status %d", WEXITSTATUS(status));
}

bool bdb_isolate(void (*work)(void *state), void *state, size_t size, double time_limit,
                 bdb_error *err)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        return bdb_no_memory(err);
    memcpy(shared, state, size);

    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        work(shared);
        _exit(RETURNED);
    }

    bool ok = pid < 0 ? bdb_fail(err, BDB_SYSTEM, "cannot start a process: %s", strerror(errno))
                      : await(pid, time_limit, err);
    memcpy(state, shared, size);
    munmap(shared, size);
    return ok;
}
