#include "upload/clickhouse/server.h"

#include <stdlib.h>

enum { UNKNOWN_TABLE = 60, UNKNOWN_DATABASE = 81, SAME_QUERY_RUNNING = 216 };

const char *bdb_clickhouse_quote(const char *text, bdb_arena *arena)
{
    bdb_buf out = { 0 };

    bdb_buf_char(&out, '\'');
    for (; *text; text++) {
        if (strchr("'\\", *text) || (unsigned char)*text < ' ')
            bdb_buf_printf(&out, "\\x%02X", (unsigned char)*text);
        else
            bdb_buf_char(&out, *text);
    }
    bdb_buf_char(&out, '\'');
    return bdb_arena_take(arena, &out);
}

/* ClickHouse's own number for an error; 0 if the reply is a proxy's, or none came. */
static long code_of(const bdb_reply *reply)
{
    const char *code = strstr(bdb_buf_text(&reply->body), "Code: ");

    return code ? strtol(code + strlen("Code: "), NULL, 10) : 0;
}

/* The status is 500 for a busy server and for a wrong statement alike. */
static bool is_passing(long code)
{
    /* Timeouts, too many queries or parts, memory, and a replica that has lost its Keeper. */
    static const long codes[] = { 159, 202, 203, 209, 210, SAME_QUERY_RUNNING, 241, 242, 252,
                                  285, 286, 319, 425, 999 };

    for (size_t i = 0; i < BDB_COUNT(codes); i++)
        if (codes[i] == code)
            return true;
    return false;
}

static const char *advice_for(const bdb_reply *reply)
{
    long code = code_of(reply);

    if (code == UNKNOWN_TABLE || code == UNKNOWN_DATABASE)
        return "; create the table with the statements that 'benchdb init clickhouse' prints";
    return reply->status == 401 || reply->status == 403
               ? "; check CLICKHOUSE_USER and CLICKHOUSE_PASSWORD, and that user's grants"
               : "";
}

static bool post(bdb_link *link, const char *query, bdb_str body, bdb_buf *answer, bool *may_pass,
                 bdb_error *err)
{
    const char *user = bdb_env("CLICKHOUSE_USER"), *password = bdb_env("CLICKHOUSE_PASSWORD");
    bdb_arena arena = { 0 };
    /* Otherwise an error that comes after the first rows comes with the status 200. */
    bdb_request request = {
        .method = "POST",
        .url = bdb_arena_printf(&arena, "%s?wait_end_of_query=1%s", link->to->url, query),
        .body = body,
        .reply_limit = BDB_MAX_PULLED,
        .once = true,
    };
    bdb_reply reply = { 0 };

    bdb_strings_add(&request.headers, &arena, "Content-Type: text/plain; charset=utf-8");
    if (user || password)
        bdb_strings_add(&request.headers, &arena,
                        bdb_arena_printf(&arena, "X-ClickHouse-User: %s", user ? user : "default"));
    if (password) {
        bdb_strings_add(&request.headers, &arena,
                        bdb_arena_printf(&arena, "X-ClickHouse-Key: %s", password));
        bdb_strings_add(&request.secrets, &arena, password);
    }

    bool ok = bdb_arena_check(&arena, err) && bdb_http_send(link->http, &request, &reply, err) &&
              bdb_buf_check(&reply.body, err) &&
              (reply.status == 200 ||
               bdb_fail(err, BDB_NETWORK, "%s%s", bdb_http_describe(&request, &reply, &arena),
                        advice_for(&reply)));
    *may_pass =
        !ok && (code_of(&reply) ? is_passing(code_of(&reply)) : bdb_http_may_pass(link->http));
    bdb_buf_release(answer);
    *answer = reply.body;
    bdb_arena_release(&arena);
    return ok;
}

bool bdb_clickhouse_select(bdb_link *link, const char *statement, bdb_buf *answer, bdb_error *err)
{
    bool may_pass;

    if (!bdb_arena_check(&link->arena, err))
        return false;
    for (unsigned tries = 0; !post(link, "", bdb_str_of(statement), answer, &may_pass, err);
         tries++)
        if (!may_pass || !bdb_http_pause(link->http, tries))
            return false;
    return true;
}

bool bdb_clickhouse_insert(bdb_link *link, const char *id, bdb_str rows, bool *may_pass,
                           bdb_error *err)
{
    bdb_arena *arena = &link->arena;
    const char *statement =
        bdb_arena_printf(arena, "INSERT INTO %s FORMAT JSONEachRow", link->to->name);
    const char *query =
        bdb_arena_printf(arena, "&query_id=%s&query=%s", bdb_http_encode_value(id, arena),
                         bdb_http_encode_value(statement, arena));
    bdb_buf answer = { 0 };

    *may_pass = false;

    bool ok = bdb_arena_check(arena, err) && post(link, query, rows, &answer, may_pass, err) &&
              (!answer.len || bdb_fail(err, BDB_NETWORK,
                                       "the reply to an insert is not ClickHouse's: it has text"));
    bdb_buf_release(&answer);
    return ok;
}
