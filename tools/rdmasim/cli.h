/*
 * The subcommands' entry points, and their options and messages.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CLI_H
#define RDMASIM_CLI_H

#include <glib.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2,
    /* Nothing was tested; "git bisect run" skips the commit. */
    EXIT_UNTESTED = 125,
};

typedef struct Subcommand {
    const char *name;
    int (*main)(int argc, char **argv); /* argv[0] is the subcommand's name */
    const char *summary;
} Subcommand;

int capture_main(int argc, char **argv);
int check_main(int argc, char **argv);
int command_main(int argc, char **argv);
int fabric_main(int argc, char **argv);
int image_main(int argc, char **argv);
int inject_main(int argc, char **argv);
int inspect_main(int argc, char **argv);
int qemu_main(int argc, char **argv);
int run_main(int argc, char **argv);
int sweep_main(int argc, char **argv);
int trace_main(int argc, char **argv);

/* Prints one line on standard error, after "rdmasim: ". */
void cli_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Sets @error and returns false. */
bool cli_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Parses the options, leaving the operands in (*argv)[1...].  Exits after
 * --help or a bad option.  @more is a second table, or NULL.
 */
void cli_parse(int *argc, char ***argv, const char *operands,
               const char *summary, const GOptionEntry *entries,
               const GOptionEntry *more);

#endif
