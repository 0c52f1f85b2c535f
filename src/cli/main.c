#include "cli/cli.h"

int main(int argc, char **argv)
{
    return bdb_cli_main(argc, argv);
}
