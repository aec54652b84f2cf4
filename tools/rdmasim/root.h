/*
 * A guest's root disk, from an image, a folder or a tarball.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_ROOT_H
#define RDMASIM_ROOT_H

#include <glib.h>

typedef struct Root {
    char *source;
    char *disk;
    char *kernel; /* the image's own, or NULL */
    GStrv programs;
} Root;

/* NULL is the default image.  The result lives as long as the process. */
const Root *root_open(const char *path, GError **error);
bool root_has_program(const Root *root, const char *name);

#endif
