/*
 * Where the tool's own files are, and small file operations.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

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

bool path_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

GStrv path_read_lines(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        return NULL;
    }
    return g_strsplit(g_strchomp(text), "\n", -1);
}

int path_lock(const char *path, int operation)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd >= 0 && flock(fd, operation) < 0) {
        close(fd);
        return -1;
    }
    return fd;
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
