/*
 * rdmasim qemu: runs the QEMU that has the devices, with its firmware.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <unistd.h>

#include "cli.h"
#include "paths.h"
#include "qemu.h"

GPtrArray *qemu_command(GError **error)
{
    g_autofree char *own = path_in_home("qemu/qemu-system-x86_64");
    const char *wanted = g_getenv("RDMASIM_QEMU") ?: own;
    char *program = g_find_program_in_path(wanted);
    GPtrArray *command;

    if (!program) {
        cli_fail(error, "there is no QEMU at %s; scripts/setup builds it",
                 wanted);
        return NULL;
    }
    command = g_ptr_array_new_null_terminated(0, g_free, true);
    g_ptr_array_add(command, program);
    g_ptr_array_add(command, g_strdup("-L"));
    g_ptr_array_add(command, path_in_home("firmware"));
    return command;
}

char *qemu_escape(const char *value)
{
    GString *escaped = g_string_new(value);

    g_string_replace(escaped, ",", ",,", 0);
    return g_string_free(escaped, false);
}

int qemu_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) command = qemu_command(&error);

    if (!command) {
        cli_message("%s", error->message);
        return EXIT_FAILURE;
    }
    for (int i = 1; i < argc; i++) {
        g_ptr_array_add(command, g_strdup(argv[i]));
    }
    execv(command->pdata[0], (char **)command->pdata);
    cli_message("cannot run %s: %s", (char *)command->pdata[0],
                g_strerror(errno));
    return EXIT_FAILURE;
}
