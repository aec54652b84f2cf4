/*
 * Where the tool's own files and the user's cache are.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_PATHS_H
#define RDMASIM_PATHS_H

#include <glib.h>

/* The running executable. */
const char *path_of_self(void);

/* @name in $RDMASIM_HOME, which defaults to the executable's folder. */
char *path_in_home(const char *name);

/* Removes a file, or a folder with all that is in it.  Follows no link. */
void path_remove_tree(const char *path);

#endif
