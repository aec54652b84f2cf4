/*
 * A guest's root disk, from an image, a folder or a tarball.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cache.h"
#include "cli.h"
#include "paths.h"
#include "root.h"

static char *prepare(const char *source, GError **error)
{
    const char *inputs[] = { source, NULL };

    if (path_has(source, "root.img") && path_has(source, "programs")) {
        return g_strdup(source);
    }
    if (!g_file_test(source, G_FILE_TEST_EXISTS)) {
        cli_fail(error, "there is no image at %s; 'rdmasim image' builds one",
                 source);
        return NULL;
    }
    return cache_prepare("root", source, inputs, error);
}

const Root *root_open(const char *path, GError **error)
{
    static GSList *opened;
    g_autofree char *source =
        path ? g_canonicalize_filename(path, NULL) : path_in_home("guest");
    g_autofree char *folder = NULL;
    Root *root;

    for (GSList *item = opened; item; item = item->next) {
        root = item->data;
        if (g_str_equal(root->source, source)) {
            return root;
        }
    }
    folder = prepare(source, error);
    if (!folder) {
        return NULL;
    }
    root = g_new0(Root, 1);
    root->source = g_steal_pointer(&source);
    root->disk = g_build_filename(folder, "root.img", NULL);
    root->programs = path_read_lines(folder, "programs");
    if (path_has(folder, "kernel")) {
        root->kernel = g_build_filename(folder, "kernel", NULL);
    }
    opened = g_slist_prepend(opened, root);
    return root;
}

bool root_has_program(const Root *root, const char *name)
{
    return root->programs &&
           g_strv_contains((const char *const *)root->programs, name);
}
