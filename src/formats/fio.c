/* fio's --output-format=json and json+. Version 2 has its latencies in microseconds under "lat",
 * and version 3 in nanoseconds under "lat_ns". */
#include "formats/harness.h"

/* The options that make a job another case. */
static const char *const workload[] = {
    "rw",      "readwrite", "bs",     "blocksize", "iodepth",
    "numjobs", "ioengine",  "direct", "rwmixread", "rwmixwrite"
};

static const char *named(bdb_harvest *h, const char *direction, const char *what)
{
    return bdb_arena_printf(&h->arena, "%s_%s", direction, what);
}

static const cJSON *latency_at(bdb_harvest *h, const cJSON *io, const char *key, const char **unit)
{
    const cJSON *nanoseconds = bdb_at(io, named(h, key, "ns"));

    *unit = nanoseconds ? "ns" : "us";
    return nanoseconds ? nanoseconds : bdb_at(io, key);
}

static void read_latency(bdb_harvest *h, const cJSON *io, const char *direction, const char *key)
{
    static const struct {
        double percent;
        const char *name;
    } kept[] = { { 50, "p50" }, { 95, "p95" }, { 99, "p99" }, { 99.9, "p99.9" } };
    const char *unit, *name = named(h, direction, key);
    const cJSON *latency = latency_at(h, io, key, &unit), *item;
    double percent;

    /* It is 0 where it was switched off. */
    if (!(bdb_number_at(latency, "mean") > 0))
        return;
    bdb_add_at(h, BDB_LOWER(named(h, name, "mean"), unit), latency, "mean");
    cJSON_ArrayForEach(item, bdb_at(latency, "percentile"))
        for (size_t i = 0; i < BDB_COUNT(kept); i++)
            if (bdb_number_parse(bdb_str_of(item->string), &percent) &&
                percent == kept[i].percent && bdb_json_double(item) > 0)
                bdb_add_json(h, BDB_LOWER(named(h, name, kept[i].name), unit), item, "percentile");
}

/* False if the job did nothing in that direction. */
static bool read_direction(bdb_harvest *h, const cJSON *job, const char *direction)
{
    const cJSON *io = bdb_at(job, direction);

    if (!(bdb_number_at(io, "io_bytes") > 0) && !(bdb_number_at(io, "total_ios") > 0) &&
        !(bdb_number_at(io, "iops") > 0))
        return false;
    bdb_go_to(h, io);
    if (!bdb_same(direction, "sync")) {
        bdb_need_at(h, BDB_HIGHER(named(h, direction, "iops"), "IOPS"), io, "iops");
        bdb_need_at(h, BDB_HIGHER(named(h, direction, "bw"), "KiB/s"), io, "bw");
    }
    read_latency(h, io, direction, "lat");
    read_latency(h, io, direction, "clat");
    return true;
}

static void begin_job(bdb_harvest *h, const char *name, const cJSON *job, const cJSON *global)
{
    const cJSON *own = bdb_at(job, "job options");

    bdb_begin(h, "fio", name);
    for (size_t i = 0; i < BDB_COUNT(workload); i++)
        bdb_setting(h, workload[i],
                    bdb_text_at(h, bdb_at(own, workload[i]) ? own : global, workload[i]));
    /* Each clone of a job with numjobs reports on its own, under the same name. */
    bdb_set_apart(h);
}

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    static const char *const directions[] = { "read", "write", "trim", "mixed", "sync" };
    const cJSON *jobs = bdb_at(root, bdb_at(root, "jobs") ? "jobs" : "client_stats"), *job;
    const cJSON *global = bdb_at(root, "global options");

    (void)in;
    if (!bdb_at(root, "fio version"))
        return false;
    h->origin.time = bdb_moment(bdb_text_at(h, root, "timestamp"), false);
    cJSON_ArrayForEach(job, jobs) {
        const char *name = bdb_name_at(h, job, "jobname");
        uint64_t error = bdb_count_at(job, "error");
        bool any = false;

        if (!name)
            continue;
        begin_job(h, name, job, global);
        h->origin.host = bdb_text_at(h, job, "hostname"); /* of a client, which ran elsewhere */
        for (size_t i = 0; !error && i < BDB_COUNT(directions); i++)
            any |= read_direction(h, job, directions[i]);
        if (!any)
            bdb_case_failed(
                h, error ? bdb_arena_printf(&h->arena, "error %llu", (unsigned long long)error)
                         : "it did no I/O");
    }
    return true;
}

const bdb_harness bdb_harness_fio = {
    .name = "fio",
    .summary = "what fio writes with --output-format=json",
    .read_json = read_json,
    .telltales = "\"fio version\"",
};
