#include "snapshot.h"

#include "base/file.h"
#include "base/hash.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void read_whole(int fd, bdb_buf *bytes)
{
    off_t size = lseek(fd, 0, SEEK_END);

    bytes->len = 0;
    if (size < 0 || !bdb_buf_reserve(bytes, (size_t)size) ||
        pread(fd, bytes->data, (size_t)size, 0) != size)
        err(1, "cannot read a file");
    bytes->len = (size_t)size;
    bytes->data[size] = '\0';
}

static void list_files(const char *path, bdb_arena *arena, bdb_strings *names)
{
    DIR *folder = opendir(*path ? path : ".");

    if (!folder)
        err(1, "cannot list the folder");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        bool is_folder = entry->d_type == DT_DIR;
        const char *name =
            bdb_arena_printf(arena, "%s%s%s", path, entry->d_name, is_folder ? "/" : "");

        if (bdb_is_one_of(entry->d_name, ". .."))
            continue;
        bdb_strings_add(names, arena, name);
        if (is_folder)
            list_files(name, arena, names);
    }
    closedir(folder);
}

snapshot snapshot_take(void)
{
    snapshot taken = { 0 };
    bdb_strings names = { 0 };

    list_files("", &taken.arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        int fd = open(names.items[i], O_RDONLY);

        if (fd < 0 || !BDB_PUSH(&taken.arena, taken.files, taken.count))
            err(1, "%s", names.items[i]);
        taken.files[i].name = names.items[i];
        if (!bdb_ends_with(names.items[i], "/"))
            read_whole(fd, &taken.files[i].bytes);
        close(fd);
        taken.hash +=
            bdb_hash(bdb_buf_view(&taken.files[i].bytes), bdb_hash(bdb_str_of(names.items[i]), 0));
    }
    return taken;
}

static bool put_back(const char *name, const bdb_buf *bytes)
{
    if (bdb_ends_with(name, "/"))
        return mkdir(name, 0777) == 0;

    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
    return fd >= 0 && bdb_write_all(fd, bytes->data, bytes->len) && close(fd) == 0;
}

void snapshot_restore(const snapshot *wanted)
{
    bdb_arena arena = { 0 };
    bdb_strings names = { 0 };

    list_files("", &arena, &names);
    for (size_t i = names.count; i--;)
        remove(names.items[i]);
    bdb_arena_release(&arena);
    for (size_t i = 0; i < wanted->count; i++)
        if (!put_back(wanted->files[i].name, &wanted->files[i].bytes))
            err(1, "%s", wanted->files[i].name);
}

void snapshot_release(snapshot *taken)
{
    for (size_t i = 0; i < taken->count; i++)
        bdb_buf_release(&taken->files[i].bytes);
    bdb_arena_release(&taken->arena);
}
