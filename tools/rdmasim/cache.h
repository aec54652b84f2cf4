/*
 * Keeps the guest-ready form of users' kernels and roots.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CACHE_H
#define RDMASIM_CACHE_H

#include <glib.h>

/*
 * Returns the folder that the helper script @kind made from @source, making it
 * first if any of the files and trees in @inputs has changed.  The folder
 * stays until this process ends.
 */
char *cache_prepare(const char *kind, const char *source,
                    const char *const *inputs, GError **error);

#endif
