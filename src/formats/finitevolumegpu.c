/* FiniteVolumeGPU's MPI_*_profiling.json: one flat object of timers and settings, from rank 0. */
#include "formats/harness.h"

static bool read_json(bdb_harvest *h, const cJSON *root, bdb_reader_input *in)
{
    static const char *const settings[] = { "nx",           "ny",          "dt",
                                            "n_time_steps", "n_processes", "n_cuda_devices" };
    const char *hash = bdb_text_at(h, root, "git_hash"),
               *status = bdb_text_at(h, root, "git_status");
    const cJSON *item;

    (void)in;
    if (!bdb_at(root, "t_total") || !(bdb_at(root, "t_sim_init") || bdb_at(root, "t_full_step") ||
                                      bdb_at(root, "n_cuda_devices")))
        return false;
    /* Both are git's output, line end and all. */
    hash = hash ? bdb_keep(h, (bdb_str){ hash, strcspn(hash, "\r\n") }) : NULL;
    if (bdb_is_commit_id(hash)) {
        h->origin.sha = hash;
        h->origin.dirty = status && status[strspn(status, " \r\n")] &&
                          !bdb_is_like(status, "clean") && !strstr(status, "nothing to commit");
    }
    bdb_begin(h, "FiniteVolumeGPU", "mpi");
    for (size_t i = 0; i < BDB_COUNT(settings); i++)
        bdb_setting(h, settings[i], bdb_text_at(h, root, settings[i]));
    /* A timer that never ran is 0. */
    cJSON_ArrayForEach(item, root)
        if (bdb_starts_with(item->string, "t_") && bdb_json_double(item) != 0)
            bdb_add_json(h, BDB_LOWER(bdb_key_of(h, item), "s"), item, item->string);
    if (bdb_number_at(root, "t_total") == 0)
        bdb_case_failed(h, "its total time is 0");
    return true;
}

const bdb_harness bdb_harness_finitevolumegpu = {
    .name = "finitevolumegpu",
    .summary = "FiniteVolumeGPU's MPI_..._profiling.json",
    .read_json = read_json,
    .telltales = "\"t_sim_init\"|\"t_full_step\"",
};
