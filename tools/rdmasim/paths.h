/*
 * Where the tool's own files are, and small file operations.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_PATHS_H
#define RDMASIM_PATHS_H

#include <glib.h>

/* The running executable. */
const char *path_of_self(void);

/* @name in $RDMASIM_HOME, which defaults to the executable's folder. */
char *path_in_home(const char *name);

/* Whether @folder holds something called @name. */
bool path_has(const char *folder, const char *name);

/* The lines of @folder's file @name, or NULL if it cannot be read. */
GStrv path_read_lines(const char *folder, const char *name);

/* Opens @path and applies flock(); returns the descriptor, or -1 and errno. */
int path_lock(const char *path, int operation);

/* Removes a file, or a folder with all that is in it.  Follows no link. */
void path_remove_tree(const char *path);

#endif
