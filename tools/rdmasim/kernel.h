/*
 * A guest's kernel: its image, its modules and what it was built with.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_KERNEL_H
#define RDMASIM_KERNEL_H

#include "adapters.h"

typedef struct Kernel {
    char *source;
    char *release;
    char *image;
    char *modules_root;  /* appears as /lib/modules */
    GHashTable *config;  /* the options that are on; NULL if unknown */
    GHashTable *modules; /* name -> its file, then the files it needs */
} Kernel;

/*
 * @path is a built tree, a kernel image, a Debian package or an image's
 * kernel folder.  The result lives as long as the process.
 */
const Kernel *kernel_open(const char *path, GError **error);

bool kernel_has_module(const Kernel *kernel, const char *name);

/* Fails, naming them, if any of @parts is known to be missing. */
bool kernel_require(const Kernel *kernel, const GPtrArray *parts,
                    GError **error);
bool kernel_require_boot(const Kernel *kernel, GError **error);

/* The module files needed to reach the root disk, in loading order. */
GPtrArray *kernel_boot_modules(const Kernel *kernel);

#endif
