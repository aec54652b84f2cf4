/*
 * Where the tool's own files and the user's cache are.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <ftw.h>
#include <stdio.h>

#include "paths.h"

enum {
    WALK_DESCRIPTORS = 32,
};

const char *path_of_self(void)
{
    static char *self;

    if (!self) {
        self = g_file_read_link("/proc/self/exe", NULL);
    }
    return self;
}

char *path_in_home(const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path_of_self());
    g_autofree char *home =
        g_canonicalize_filename(g_getenv("RDMASIM_HOME") ?: folder, NULL);

    return g_build_filename(home, name, NULL);
}

static int remove_entry(const char *path, const struct stat *info, int type,
                        struct FTW *walk)
{
    remove(path);
    return 0;
}

void path_remove_tree(const char *path)
{
    nftw(path, remove_entry, WALK_DESCRIPTORS,
         FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
