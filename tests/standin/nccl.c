/* libnccl.so.2, from its documentation. Calls take effect when their group ends, and one outside a
 * group is refused, as with several ranks in one thread it would never return. */
#include "standin.h"

enum { INVALID_ARGUMENT = 4, INVALID_USAGE = 5, FLOAT = 7, MOST_RANKS = 8 };

typedef enum { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, BROADCAST, REDUCE, SEND, RECEIVE } kind;

typedef struct {
    kind kind;
    int other; /* the root or the peer */
    const float *send;
    float *receive;
    size_t count;
    const int *rank;
    struct CUstream_st *stream;
} call;

static const int numbers[MOST_RANKS] = { 0, 1, 2, 3, 4, 5, 6, 7 };
static call calls[2 * MOST_RANKS * MOST_RANKS];
static size_t call_count, ranks;
static bool grouped, started;
static char algorithm[32];

int ncclCommInitAll(const int **comms, int count, const int *devices)
{
    if (!started)
        snprintf(algorithm, sizeof algorithm, "%s", getenv("NCCL_ALGO") ? getenv("NCCL_ALGO") : "");
    started = true;
    ranks = (size_t)count;
    for (int i = 0; i < count; i++)
        comms[i] = &numbers[i];
    return count > 1 && devices[0] == devices[1] ? INVALID_USAGE : standin_errs("communicator", 0);
}

int ncclCommDestroy(const int *rank)
{
    return !rank;
}

const char *ncclGetErrorString(int code)
{
    return code == INVALID_USAGE ? "invalid usage" : "unhandled cuda error";
}

int ncclGetVersion(int *version)
{
    *version = 22800;
    return 0;
}

int ncclGroupStart(void)
{
    grouped = true;
    call_count = 0;
    return 0;
}

static int add(call c, int type, int operation)
{
    calls[call_count++] = c;
    return !grouped ? INVALID_USAGE : type != FLOAT || operation != 0 ? INVALID_ARGUMENT : 0;
}

int ncclAllReduce(const float *send, float *receive, size_t count, int type, int op,
                  const int *rank, struct CUstream_st *stream)
{
    return strcmp(algorithm, "NVLSTree") == 0
               ? INVALID_USAGE
               : add((call){ ALL_REDUCE, 0, send, receive, count, rank, stream }, type, op);
}

int ncclAllGather(const float *send, float *receive, size_t count, int type, const int *rank,
                  struct CUstream_st *stream)
{
    return add((call){ ALL_GATHER, 0, send, receive, count, rank, stream }, type, 0);
}

int ncclReduceScatter(const float *send, float *receive, size_t count, int type, int op,
                      const int *rank, struct CUstream_st *stream)
{
    return add((call){ REDUCE_SCATTER, 0, send, receive, count, rank, stream }, type, op);
}

int ncclBroadcast(const float *send, float *receive, size_t count, int type, int root,
                  const int *rank, struct CUstream_st *stream)
{
    return add((call){ BROADCAST, root, send, receive, count, rank, stream }, type, 0);
}

int ncclReduce(const float *send, float *receive, size_t count, int type, int op, int root,
               const int *rank, struct CUstream_st *stream)
{
    return add((call){ REDUCE, root, send, receive, count, rank, stream }, type, op);
}

int ncclSend(const float *send, size_t count, int type, int peer, const int *rank,
             struct CUstream_st *stream)
{
    return add((call){ SEND, peer, send, NULL, count, rank, stream }, type, 0);
}

int ncclRecv(float *receive, size_t count, int type, int peer, const int *rank,
             struct CUstream_st *stream)
{
    return add((call){ RECEIVE, peer, NULL, receive, count, rank, stream }, type, 0);
}

static size_t received_by(const call *c)
{
    return c->kind == SEND || (c->kind == REDUCE && *c->rank != c->other)
               ? 0
               : c->count * (c->kind == ALL_GATHER ? ranks : 1);
}

static float element_for(const call *c, size_t i)
{
    float sum = 0;

    for (const call *from = calls; from < calls + call_count; from++) {
        if (c->kind == RECEIVE)
            sum += from->kind == SEND && *from->rank == c->other && from->other == *c->rank
                       ? from->send[i]
                       : 0;
        else if (c->kind == ALL_GATHER)
            sum += (size_t)*from->rank == i / c->count ? from->send[i % c->count] : 0;
        else if (c->kind == BROADCAST)
            sum += *from->rank == c->other ? from->send[i] : 0;
        else
            sum += from->send[i + (c->kind == REDUCE_SCATTER ? (size_t)*c->rank * c->count : 0)];
    }
    return sum;
}

/* Rank r takes r + 1 microseconds for each call, and twice that under Tree. */
int ncclGroupEnd(void)
{
    static float *results[sizeof calls / sizeof *calls];
    struct CUstream_st *last = NULL;

    if (standin_fault("idle", "everything", 0)) /* so that it can stand in on a real GPU */
        return 0;

    for (size_t n = 0; n < call_count; n++) {
        results[n] = calloc(received_by(&calls[n]) + 1, sizeof(float));
        for (size_t i = 0; i < received_by(&calls[n]); i++)
            results[n][i] = element_for(&calls[n], i);
    }
    for (size_t n = 0; n < call_count; n++) {
        const call *c = &calls[n];
        size_t count = received_by(c);

        if (count && !standin_errs(count > 100 ? "large" : "small", c->stream->device) &&
            !standin_fault("idle", "collective", c->stream->device))
            memcpy(c->receive, results[n], count * sizeof(float));
        if (count && standin_fault("wrong", "collective", c->stream->device))
            c->receive[count - 1]++;
        if (c->stream != last)
            c->stream->now += (*c->rank + 1) * (strcmp(algorithm, "Tree") == 0 ? 2e-6 : 1e-6);
        last = c->stream;
        free(results[n]);
    }
    grouped = false;
    return 0;
}
