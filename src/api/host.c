#include "api/host.h"

#include <signal.h>
#include <stddef.h>

static void use_ours(bdb_host *host)
{
    host->theirs = uselocale(host->ours);
    fegetenv(&host->floating);
    fesetenv(FE_DFL_ENV);
}

static void use_theirs(const bdb_host *host)
{
    fesetenv(&host->floating);
    uselocale(host->theirs);
}

bool bdb_host_enter(bdb_host *host, bdb_error *err)
{
    host->ours = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!host->ours)
        return bdb_no_memory(err);
    use_ours(host);
    return true;
}

void bdb_host_leave(bdb_host *host)
{
    use_theirs(host);
    freelocale(host->ours);
}

void bdb_host_call(bdb_host *host, const bdb_notes *notes, const char *text)
{
    if (!notes->say)
        return;
    use_theirs(host);
    notes->say(notes->user, text);
    use_ours(host);
}

bool bdb_host_allows_children(bdb_error *err)
{
    struct sigaction action = { 0 };

    sigaction(SIGCHLD, NULL, &action);
    return (action.sa_handler != SIG_IGN && !(action.sa_flags & SA_NOCLDWAIT)) ||
           bdb_fail(err, BDB_SYSTEM,
                    "this program ignores SIGCHLD, so git and the GPU's driver cannot be asked; "
                    "restore its default action around this call");
}
