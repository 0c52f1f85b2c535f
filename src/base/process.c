#include "base/process.h"

#include "base/clock.h"
#include "base/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOK_EVERY_MS 100

static bool is_secret(const char *variable)
{
    static const char *const prefixes[] = {
        "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SESSION_TOKEN=", "UPLOADER_",
        "BENCHDB_TOKEN=",     "GITHUB_TOKEN=",          "CLICKHOUSE_",
    };

    for (size_t i = 0; i < BDB_COUNT(prefixes); i++)
        if (bdb_starts_with(variable, prefixes[i]))
            return true;
    return false;
}

static char **environment_for(const bdb_process *process)
{
    size_t count = 0, kept = 0;

    while (environ[count])
        count++;

    char **variables = calloc(count + 1, sizeof *variables);
    for (size_t i = 0; variables && i < count; i++)
        if (!process->hide_secrets || !is_secret(environ[i]))
            variables[kept++] = environ[i];
    return variables;
}

/* Gives 0 or an errno value. */
static int spawn(const bdb_process *process, int output, pid_t *pid)
{
    char **variables = environment_for(process);
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int problem = ENOMEM;

    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    if (variables && posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP) == 0 &&
        posix_spawn_file_actions_adddup2(&files, output, 1) == 0 &&
        posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0) == 0 &&
        (process->show_stderr ||
         posix_spawn_file_actions_addopen(&files, 2, "/dev/null", O_WRONLY, 0) == 0))
        problem = posix_spawnp(pid, process->argv[0], &files, &attributes,
                               (char *const *)process->argv, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    free(variables);
    return problem;
}

static bool hand_over_lines(const bdb_process *process, bdb_buf *out, bdb_error *err)
{
    size_t used = 0;

    for (const char *end; (end = memchr(out->data + used, '\n', out->len - used));) {
        bdb_str line = { out->data + used, (size_t)(end - out->data) - used };

        if (!process->on_line(process->user, line, err))
            return false;
        used += line.len + 1;
    }
    memmove(out->data, out->data + used, out->len - used);
    bdb_buf_cut(out, out->len - used);
    return out->len <= BDB_MAX_RECORD ||
           bdb_fail(err, BDB_INPUT, "%s printed a line of over %d MiB", process->argv[0],
                    BDB_MAX_RECORD_MIB);
}

static bool must_stop(const bdb_process *process, double started, bdb_exit *ended)
{
    ended->timed_out = process->time_limit > 0 && bdb_monotonic() - started > process->time_limit;
    return ended->timed_out || (process->cancel && *process->cancel);
}

/* Leaves the child to be reaped, so that its id cannot be reused before its group is ended. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = { 0 };

    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static bool follow(const bdb_process *process, pid_t pid, int input, bdb_buf *out, bdb_exit *ended,
                   bdb_error *err)
{
    double started = bdb_monotonic();
    char chunk[16384];

    while (!must_stop(process, started, ended)) {
        struct pollfd waiting = { .fd = input, .events = POLLIN };
        bool gone = has_ended(pid);

        if (poll(&waiting, 1, gone ? 0 : LOOK_EVERY_MS) <= 0) {
            if (gone) /* something that it started still holds the pipe */
                return true;
            continue;
        }
        ssize_t got = read(input, chunk, sizeof chunk);
        if (got == 0 || (got < 0 && errno != EINTR))
            break;
        bdb_buf_add(out, chunk, got > 0 ? (size_t)got : 0);
        if (!bdb_buf_check(out, err) ||
            (process->on_line && out->len && !hand_over_lines(process, out, err)))
            return false;
    }
    while (!has_ended(pid) && !must_stop(process, started, ended))
        bdb_sleep(100e-6);
    return true;
}

bool bdb_process_run(const bdb_process *process, bdb_buf *out, bdb_exit *ended, bdb_error *err)
{
    int ends[2], status = 0;
    pid_t pid = 0;

    *ended = (bdb_exit){ .status = -1 };
    if (pipe2(ends, O_CLOEXEC) != 0)
        return bdb_fail(err, BDB_SYSTEM, "cannot make a pipe: %s", strerror(errno));

    int problem = spawn(process, ends[1], &pid);
    close(ends[1]);
    bool ok = problem ? bdb_fail(err, BDB_SYSTEM, "cannot start %s: %s", process->argv[0],
                                 strerror(problem))
                      : follow(process, pid, ends[0], out, ended, err);
    close(ends[0]);
    if (problem)
        return false;
    kill(-pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    ended->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    ended->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return ok;
}
