/*
 * The private folder of sockets and logs that each running instance has.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_RUN_DIR_H
#define RDMASIM_RUN_DIR_H

#include <gio/gio.h>

typedef struct RunDir {
    char *path;
    GSubprocess *janitor;
} RunDir;

/*
 * The user's folder of instances, each under its name.  An instance is alive
 * while its folder is locked with flock().
 */
char *run_dir_parent(GError **error);

/* The folder is removed however this process ends. */
RunDir *run_dir_new(const char *name, GError **error);
void run_dir_free(RunDir *dir);

char *run_dir_file(const RunDir *dir, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

#endif
