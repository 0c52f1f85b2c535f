#include "query/fleet.h"

#include "base/file.h"
#include "cli/keeper.h"
#include "cli/workspace.h"
#include "dashboard/files.h"
#include "query/nodes.h"
#include "report/fleet.h"

static bool find_node(bdb_cli *cli, const bdb_fleet *fleet, const char *name,
                      const bdb_fleet_node **node, bdb_error *err)
{
    return (*node = bdb_fleet_find(fleet, name)) ||
           bdb_fail(err, BDB_NO_EVIDENCE,
                    "no results of the node '%s'%s; 'benchdb list runs' shows the nodes, and "
                    "--node names one when it is measured",
                    name, bdb_cli_flag(cli, "since") ? " in that time" : "");
}

static bool check(bdb_cli *cli, const bdb_fleet *fleet, const bdb_fleet_node *node,
                  const bdb_fleet_node *like, bdb_error *err)
{
    const char *path = bdb_cli_value(cli, "reference");
    bdb_reference reference =
        path ? (bdb_reference){ 0 } : bdb_peers_of(fleet, node, like, &cli->arena);
    bdb_verdict verdict;

    if ((path && !bdb_reference_read(path, &cli->arena, &reference, err)) ||
        !bdb_fleet_judge(fleet, node, &reference, cli->config, &cli->arena, &verdict, err))
        return false;
    if (cli->page.style == BDB_HTML)
        bdb_write_node_page(node, &reference, &verdict, &cli->arena, &cli->page.out);
    else
        bdb_report_fleet(&cli->page, &verdict, bdb_cli_flag(cli, "all"));
    cli->status = verdict.outcome == BDB_PASS   ? BDB_EXIT_OK
                  : verdict.outcome == BDB_FAIL ? BDB_EXIT_FAILED
                                                : BDB_EXIT_NO_EVIDENCE;
    return true;
}

static bool freeze(bdb_cli *cli, const bdb_fleet *fleet, const bdb_fleet_node *like, bdb_error *err)
{
    bdb_reference reference =
        bdb_fleet_reference(fleet, like ? &like->inventory : bdb_fleet_commonest(fleet),
                            like != NULL, NULL, &cli->arena);

    if (!bdb_arena_check(&cli->arena, err))
        return false;
    if (!reference.norm_count)
        return bdb_fail(err, BDB_NO_EVIDENCE, "too few peers: no check was run by %d of %s",
                        BDB_LEAST_NODES, reference.peers);
    bdb_reference_write(&reference, &cli->page.out);
    bdb_cli_say(cli, "froze %s of %s", bdb_show_count(&cli->arena, reference.norm_count, "check"),
                reference.peers);
    return true;
}

/* As a record of the node's own, so that it is exported and uploaded with the rest. */
static bool accept(bdb_cli *cli, const bdb_fleet_node *node, bdb_error *err)
{
    bdb_result result = { .benchmark = BDB_FLEET_BENCHMARK,
                          .model = "node",
                          .metric = BDB_FLEET_ACCEPTED,
                          .text = "yes",
                          .better = "none" };
    bdb_keeper keeper = { .cli = cli };
    bdb_buf line = { 0 };

    bdb_facts_add(&result.observed, &cli->arena, "reason", bdb_cli_value(cli, "reason"));
    bdb_result_write(&result, &line);
    bdb_buf_cut(&line, line.len - strlen("}\n"));
    bdb_buf_printf(&line, ",\"runners\":%s}\n", node->runners);
    bdb_store_close(cli->store); /* it was open for reading */
    cli->store = NULL;

    bool ok = bdb_buf_check(&line, err) && bdb_keeper_open(&keeper, cli, err) &&
              bdb_keeper_keep(&keeper, bdb_buf_view(&line), err);
    if (ok)
        bdb_cli_say(cli, "accepted %s", node->name);
    bdb_keeper_close(&keeper);
    bdb_buf_release(&line);
    return ok;
}

static bool check_usage(const bdb_cli *cli, const char *action, bdb_error *err)
{
    static const struct {
        const char *option, *actions;
    } takers[] = {
        { "like", "check freeze" },   { "reference", "check" }, { "reason", "accept" },
        { "output", "check freeze" }, { "all", "check" },
    };

    if (!bdb_is_one_of(action, "check freeze accept"))
        return bdb_fail(err, BDB_USAGE, "unknown action '%s'; expected check, freeze or accept",
                        action);
    for (size_t i = 0; i < BDB_COUNT(takers); i++)
        if (bdb_cli_flag(cli, takers[i].option) && !bdb_is_one_of(action, takers[i].actions))
            return bdb_fail(err, BDB_USAGE, "'fleet %s' takes no --%s; see 'benchdb fleet --help'",
                            action, takers[i].option);
    if (cli->page.style == BDB_HTML && !bdb_same(action, "check"))
        return bdb_fail(err, BDB_USAGE, "--format: only 'fleet check' writes html");
    if (cli->operands.count < 2 && !bdb_same(action, "freeze"))
        return bdb_fail(err, BDB_USAGE, "usage: benchdb fleet %s NODE", action);
    return !bdb_same(action, "accept") || bdb_cli_flag(cli, "reason") ||
           bdb_fail(err, BDB_USAGE, "usage: benchdb fleet accept NODE --reason TEXT");
}

static bool run(bdb_cli *cli, bdb_error *err)
{
    const char *action = cli->operands.items[0], *output = bdb_cli_value(cli, "output");
    const bdb_fleet_node *node = NULL, *like = NULL;
    bdb_catalog catalog;
    bdb_picks picks;
    bdb_fleet fleet;

    if (!check_usage(cli, action, err) || !bdb_cli_select(cli, &catalog, &picks, err) ||
        !bdb_fleet_load(&catalog, &picks, &fleet, err) ||
        (cli->operands.count > 1 && !find_node(cli, &fleet, cli->operands.items[1], &node, err)) ||
        (bdb_cli_flag(cli, "like") &&
         !find_node(cli, &fleet, bdb_cli_value(cli, "like"), &like, err)))
        return false;
    if (!fleet.node_count)
        return bdb_fail(err, BDB_NO_EVIDENCE, "no stored result names its node");
    if (node && bdb_same(action, "accept"))
        return accept(cli, node, err);

    cli->page.colour &= !output;
    if (!(node && bdb_same(action, "check") ? check(cli, &fleet, node, like, err)
                                            : freeze(cli, &fleet, like ? like : node, err)))
        return false;
    if (!output)
        return true;

    bool ok = bdb_buf_check(&cli->page.out, err) &&
              bdb_file_write(output, bdb_buf_view(&cli->page.out), err);
    bdb_buf_cut(&cli->page.out, 0);
    return ok;
}

static const bdb_option options[] = {
    { "since", "TIME", "only runs from then on: 30d, 12h, or a date", 0 },
    { "like", "NODE", "the class that is meant (default: the node's own; for freeze, the largest)",
      0 },
    { "reference", "FILE", "check: judge against a frozen reference, in place of the stored peers",
      0 },
    { "reason", "TEXT", "accept: why", 0 },
    { "output", "FILE", "check, freeze: write the report or the reference there", 'o' },
    { "all", NULL, "check: show the checks that are within range too", 0 },
    { 0 },
};

const bdb_command bdb_command_fleet = {
    .name = "fleet",
    .operands = "check NODE | accept NODE | freeze",
    .summary = "judge one machine against its peers",
    .details =
        "check holds each of a node's results, device by device, and its inventory against the "
        "other\n"
        "nodes of its class. It exits 1 to reject it, and 3 if a test or the peers are lacking.\n"
        "accept marks a node as sound. freeze writes what the class agrees on, for --reference.",
    .example = "benchdb fleet check gpu-117 --since 30d",
    .least_operands = 1,
    .most_operands = 2,
    .options = options,
    .styles = BDB_TABLE_STYLES | BDB_STYLE(BDB_JUNIT) | BDB_STYLE(BDB_HTML),
    .run = run,
};
