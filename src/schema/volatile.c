#include "schema/volatile.h"

#include "base/file.h"
#include "schema/words.h"

static const char *word_from_end(const bdb_words *words, size_t back)
{
    return back < words->count ? words->items[words->count - 1 - back].text : "";
}

static bool is_hex(const char *text, size_t least)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF");

    return length >= least && !text[length];
}

static bool is_uuid(const char *text)
{
    return strspn(text, "0123456789abcdefABCDEF-") == 36 && !text[36] && text[8] == '-' &&
           text[13] == '-' && text[18] == '-' && text[23] == '-';
}

static bool names_the_run(const bdb_words *words, const char *value)
{
    const char *last = word_from_end(words, 0), *before = word_from_end(words, 1);

    if (bdb_is_one_of(last, "hostname arn uuid timestamp datetime pid attempt port"))
        return true;
    if (bdb_is_one_of(last, "id number url"))
        return bdb_is_one_of(before, "run job workflow build pipeline instance container session "
                                     "execution partition log pr");
    if (bdb_is_one_of(last, "sha commit hash revision"))
        return is_hex(value, 7);
    if (bdb_same(last, "name"))
        return bdb_is_one_of(before, "host node pod runner");
    if (bdb_is_one_of(last, "time at"))
        return bdb_is_one_of(before, "start end started ended finished created");
    if (bdb_same(last, "branch"))
        return bdb_is_one_of(before, "head git");
    return bdb_same(last, "date") || (words->count == 1 && bdb_same(last, "host"));
}

/* Not every value that starts with a slash is a file: "/api/users" tells two cases apart. */
static bool is_in_file_system(const char *value)
{
    static const char *const roots[] = {
        "/tmp/", "/var/", "/home/",      "/root/",    "/Users/",   "/private/", "/mnt/",
        "/opt/", "/__w/", "/workspace/", "/scratch/", "/dev/shm/", "/builds/",  "/github/",
    };

    for (size_t i = 0; i < BDB_COUNT(roots); i++)
        if (bdb_starts_with(value, roots[i]))
            return true;
    return value[0] && value[1] == ':' && value[2] == '\\';
}

/* The file's name; with its folder, if that is what tells 7b/model.pth from 70b/model.pth. */
static const char *name_of_input(const char *path)
{
    const char *name = bdb_path_name(path);
    bdb_words words;

    bdb_words_split(name, &words);
    if (name == path ||
        (*name && !bdb_words_have(&words, "model config weights checkpoint consolidated")))
        return name;

    const char *slash = memrchr(path, '/', (size_t)(name - path) - 1);
    return slash ? slash + 1 : path;
}

static const char *lasting_path(const bdb_fact *fact, const bdb_words *words)
{
    const char *last = word_from_end(words, 0), *value = fact->value;
    bool is_file = bdb_is_one_of(last, "path file filename");
    /* With no slash in it, a "dir" may well be a direction. */
    bool is_folder = bdb_is_one_of(last, "dir directory folder cwd workdir") && strchr(value, '/');
    bool is_written = bdb_words_have(words, "output out log result results tmp temp cache trace");
    bool is_input =
        !is_written &&
        (bdb_starts_with(fact->key, "inputs.") ||
         bdb_words_have(words, "input model data dataset file config checkpoint weights"));

    if (!is_in_file_system(value) && !is_folder &&
        !(is_file && (is_written || (*value == '/' && words->count > 1))))
        return value;
    if (!is_input)
        return NULL;
    return name_of_input(value);
}

static bool is_statistic(const bdb_fact *fact, const char *leaf)
{
    return bdb_starts_with(fact->key, "metric.") &&
           (bdb_is_one_of(leaf, "mean median std stddev stdev variance") ||
            (bdb_is_one_of(leaf, "min max") && strchr(fact->value, '.')));
}

const char *bdb_lasting_value(const bdb_fact *fact)
{
    const char *first_dot = strchr(fact->key, '.'), *last_dot = strrchr(fact->key, '.');
    bdb_words words;

    /* v3's own fields, such as model.name, always count; so does a switch. */
    if ((first_dot == last_dot && !bdb_starts_with(fact->key, "metric.")) || !last_dot ||
        bdb_same(fact->key, "metric.name") || bdb_same(fact->value, "true"))
        return fact->value;
    bdb_words_split(last_dot + 1, &words);
    if (bdb_starts_with(fact->value, "arn:") || is_uuid(fact->value) ||
        names_the_run(&words, fact->value) || is_statistic(fact, last_dot + 1))
        return NULL;
    return lasting_path(fact, &words);
}
