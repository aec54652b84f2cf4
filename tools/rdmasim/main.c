/*
 * The rdmasim command: picks a subcommand from the table.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <locale.h>
#include <stdio.h>

#include "cli.h"

static const Subcommand subcommands[] = {
    { "run", run_main, "boot guests on a private fabric and run a command" },
    { "check", check_main, "run the guest scenarios and give one verdict" },
    { "fabric", fabric_main, "run a switch for QEMUs that you start" },
    { "image", image_main, "build the guests' Debian image" },
    { "capture", capture_main, "write packets to a file for Wireshark" },
    { "qemu", qemu_main, "run the QEMU that has the devices" },
    { "trace", trace_main, "print what running adapters do" },
    { "inspect", inspect_main, "show running adapters' queues and fabric" },
    { "inject", inject_main, "make running adapters fail on purpose" },
    { "command", command_main, "issue one firmware command" },
    { "sweep", sweep_main, "fail each command of a driver load in turn" },
};

static void usage(FILE *out)
{
    fputs("Usage: rdmasim SUBCOMMAND [OPTIONS]\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        fprintf(out, "  %-9s%s\n", subcommands[i].name, subcommands[i].summary);
    }
    fputs("\n'rdmasim SUBCOMMAND --help' lists a subcommand's options.\n", out);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        usage(stderr);
        return EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") ||
        g_str_equal(argv[1], "help")) {
        usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("rdmasim " RDMASIM_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        if (g_str_equal(argv[1], subcommands[i].name)) {
            g_autofree char *name = g_strconcat("rdmasim ", argv[1], NULL);

            g_set_prgname(name);
            return subcommands[i].main(argc - 1, argv + 1);
        }
    }
    cli_message("there is no subcommand '%s'; see 'rdmasim --help'", argv[1]);
    return EXIT_USAGE;
}
