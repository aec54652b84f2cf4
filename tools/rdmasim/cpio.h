/*
 * Builds an initramfs archive in memory.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef RDMASIM_CPIO_H
#define RDMASIM_CPIO_H

#include <glib.h>

typedef struct Cpio Cpio;

Cpio *cpio_new(void);
void cpio_free(Cpio *cpio);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cpio, cpio_free)

/* @path is absolute and @mode includes the type.  Folders are implied. */
void cpio_add(Cpio *cpio, const char *path, unsigned mode, const void *data,
              size_t length);
bool cpio_add_file(Cpio *cpio, const char *path, unsigned permissions,
                   const char *source, GError **error);
bool cpio_save(Cpio *cpio, const char *path, GError **error);

#endif
