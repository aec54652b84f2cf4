/*
 * Builds an initramfs archive (cpio's "newc" format) in memory.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>

#include "cpio.h"

enum {
    ALIGNMENT = 4,
};

struct Cpio {
    GString *data;
    GHashTable *folders;
};

Cpio *cpio_new(void)
{
    Cpio *cpio = g_new(Cpio, 1);

    cpio->data = g_string_new(NULL);
    cpio->folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return cpio;
}

void cpio_free(Cpio *cpio)
{
    g_string_free(cpio->data, true);
    g_hash_table_unref(cpio->folders);
    g_free(cpio);
}

static void append_padded(GString *archive, const void *data, size_t length)
{
    g_string_append_len(archive, data, (gssize)length);
    while (archive->len % ALIGNMENT) {
        g_string_append_c(archive, '\0');
    }
}

static void add_entry(Cpio *cpio, const char *name, unsigned mode,
                      const void *data, size_t length)
{
    enum {
        MODE = 1,
        LINKS = 4,
        SIZE = 6,
        NAME_SIZE = 11,
        FIELDS = 13
    };
    const size_t fields[FIELDS] = {
        [MODE] = mode,
        [LINKS] = 1,
        [SIZE] = length,
        [NAME_SIZE] = strlen(name) + 1,
    };

    g_string_append(cpio->data, "070701");
    for (size_t i = 0; i < FIELDS; i++) {
        g_string_append_printf(cpio->data, "%08zx", fields[i]);
    }
    append_padded(cpio->data, name, fields[NAME_SIZE]);
    append_padded(cpio->data, data, length);
}

void cpio_add(Cpio *cpio, const char *path, unsigned mode, const void *data,
              size_t length)
{
    const char *name = path + 1;

    for (const char *end = name; (end = strchr(end + 1, '/'));) {
        char *folder = g_strndup(name, end - name);

        if (g_hash_table_add(cpio->folders, folder)) {
            add_entry(cpio, folder, S_IFDIR | 0755, "", 0);
        }
    }
    add_entry(cpio, name, mode, data, length);
}

bool cpio_add_file(Cpio *cpio, const char *path, unsigned permissions,
                   const char *source, GError **error)
{
    g_autofree char *data = NULL;
    size_t length;

    if (!g_file_get_contents(source, &data, &length, error)) {
        return false;
    }
    cpio_add(cpio, path, S_IFREG | permissions, data, length);
    return true;
}

bool cpio_save(Cpio *cpio, const char *path, GError **error)
{
    add_entry(cpio, "TRAILER!!!", 0, "", 0);
    return g_file_set_contents_full(path, cpio->data->str,
                                    (gssize)cpio->data->len,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}
