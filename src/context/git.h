/* context/git.h: questions to the git checkout around the working folder.
 *
 * Nothing here writes to the repository or uses the network. Where git cannot answer (it is not
 * installed, the clone is shallow, the name is unknown) the result is "" or empty. */
#ifndef BDB_CONTEXT_GIT_H
#define BDB_CONTEXT_GIT_H
#include "base/arena.h"

/* The top of the checkout, found without running git; NULL outside one. */
const char *bdb_git_root(bdb_arena *arena);

const char *bdb_git_commit(bdb_arena *arena, const char *name); /* its full sha */
const char *bdb_git_branch(bdb_arena *arena);                   /* "" when detached */
const char *bdb_git_merge_base(bdb_arena *arena, const char *a, const char *b);

/* "owner/name" from the origin's address, else "local/" and the repository's folder. */
const char *bdb_git_repo_name(bdb_arena *arena);

/* A hash of the changes to tracked files; "" for a clean tree. */
const char *bdb_git_changes(bdb_arena *arena);

/* Read from the commit object, so a clone of depth 1 has them too. */
bdb_strings bdb_git_parents(bdb_arena *arena, const char *sha);
int64_t bdb_git_commit_time(bdb_arena *arena, const char *sha); /* 0 if unknown */

/* Does the commit have this file? `path` is as the working folder sees it. */
bool bdb_git_has_file(bdb_arena *arena, const char *sha, const char *path);

/* The commit and its first parents, newest first, as far as the clone has them. */
bdb_strings bdb_git_chain(bdb_arena *arena, const char *sha, size_t most);

#endif
