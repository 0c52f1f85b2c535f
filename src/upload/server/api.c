#include "upload/server/api.h"

#include "base/gunzip.h"

bool bdb_server_is_foreign(bdb_error *err)
{
    return bdb_fail(err, BDB_NETWORK,
                    "the reply is not what 'benchdb serve' would send; check the address");
}

static const char *advice_for(const bdb_request *request, long status)
{
    if (status == 401)
        return request->secrets.count ? "; check BENCHDB_TOKEN" : "; set BENCHDB_TOKEN";
    if (status == 413)
        return "; raise the server's --max-body, or the limit of a proxy in front of it";
    return status / 100 == 3 || status == 404 || status == 405
               ? "; is that the address of 'benchdb serve'?"
               : "";
}

static bool explain(const bdb_request *request, const bdb_reply *reply, bdb_arena *arena,
                    bdb_error *err)
{
    cJSON *root = bdb_json_parse(bdb_buf_view(&reply->body), "reply", err);
    const char *error = bdb_json_string(root, "error");

    bdb_fail(err, BDB_NETWORK, "%s%s",
             bdb_http_describe_text(request, reply->status,
                                    error ? error : bdb_buf_text(&reply->body), arena),
             advice_for(request, reply->status));
    cJSON_Delete(root);
    return false;
}

static bool unzip(bdb_buf *body, bdb_error *err)
{
    bdb_str zipped = bdb_buf_view(body);
    bdb_buf text = { 0 };

    if (!bdb_is_gzip(zipped))
        return true;

    bool ok = bdb_gunzip(&zipped, BDB_MAX_PULLED, &text, err);
    bdb_buf_release(body);
    *body = text;
    return ok || bdb_wrap(err, "the server's reply");
}

bool bdb_server_ask(bdb_link *link, const char *route, bdb_request request, bdb_reply *reply,
                    bdb_error *err)
{
    const char *token = bdb_env("BENCHDB_TOKEN");
    bdb_arena *arena = &link->arena;

    *reply = (bdb_reply){ 0 };
    token = token || request.body.ptr ? token : bdb_env("BENCHDB_READ_TOKEN");
    request.method = request.body.ptr ? "POST" : "GET";
    request.url = bdb_arena_printf(arena, "%s" BDB_SERVER_API "%s", link->to->url, route);
    request.reply_limit = BDB_MAX_PULLED;
    bdb_strings_add(&request.headers, arena, "Accept-Encoding: gzip");
    if (token) {
        bdb_strings_add(&request.headers, arena,
                        bdb_arena_printf(arena, "Authorization: Bearer %s", token));
        bdb_strings_add(&request.secrets, arena, token);
    }
    return bdb_arena_check(arena, err) && bdb_http_send(link->http, &request, reply, err) &&
           unzip(&reply->body, err) &&
           (reply->status == 200 || explain(&request, reply, arena, err));
}

cJSON *bdb_server_ask_json(bdb_link *link, const char *route, bdb_request request, const char *key,
                           long *status, bdb_error *err)
{
    bdb_reply reply;
    bool ok = bdb_server_ask(link, route, request, &reply, err);
    cJSON *root = ok ? bdb_json_parse(bdb_buf_view(&reply.body), "reply", err) : NULL;

    if (status)
        *status = reply.status;
    bdb_buf_release(&reply.body);
    if (!ok || bdb_json_get(root, key))
        return root;
    if (root || err->code == BDB_INPUT)
        bdb_server_is_foreign(err);
    cJSON_Delete(root);
    return NULL;
}
