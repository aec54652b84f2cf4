/*
 * Keeps the guest-ready form of users' kernels and roots.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache.h"
#include "cli.h"
#include "paths.h"
#include "process.h"

#define PARTIAL "partial"

enum {
    HASH_DIGITS = 16,
    UNUSED_LIFETIME_SECONDS = 14 * 24 * 60 * 60,
};

static void hash_tree(GChecksum *sum, const char *path)
{
    char *const roots[] = { (char *)path, NULL };
    FTS *walk =
        fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    const FTSENT *entry;

    while (walk && (entry = fts_read(walk))) {
        const struct stat *info = entry->fts_statp;

        if (entry->fts_info != FTS_NS) {
            const int64_t facts[] = { (int64_t)info->st_ino, info->st_size,
                                      info->st_ctim.tv_sec,
                                      info->st_ctim.tv_nsec };

            g_checksum_update(sum, (const guchar *)facts, sizeof(facts));
        }
    }
    if (walk) {
        fts_close(walk);
    }
}

/* Removes older forms of the same source, and whatever has long been idle. */
static void prune(const char *cache, const char *same_source)
{
    g_autoptr(GDir) folder = g_dir_open(cache, 0, NULL);
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        g_autofree char *path = g_build_filename(cache, name, NULL);
        int lock = path_lock(path, LOCK_EX | LOCK_NB);
        struct stat info;

        if (lock < 0) {
            continue;
        }
        if (g_str_has_prefix(name, same_source) || g_str_equal(name, PARTIAL) ||
            (fstat(lock, &info) == 0 &&
             time(NULL) - info.st_mtime > UNUSED_LIFETIME_SECONDS)) {
            path_remove_tree(path);
        }
        close(lock);
    }
}

static bool build(const char *kind, const char *source, const char *cache,
                  const char *entry, GError **error)
{
    g_autofree char *partial = g_build_filename(cache, PARTIAL, NULL);
    g_autofree char *script = g_strconcat(kind, ".sh", NULL);
    const char *arguments[] = { source, partial, NULL };

    cli_message("preparing the %s %s", kind, source);
    mkdir(partial, 0755);
    if (!process_run_helper(script, arguments, error)) {
        g_prefix_error(error, "cannot use the %s %s: ", kind, source);
        path_remove_tree(partial);
        return false;
    }
    return rename(partial, entry) == 0 ||
           cli_fail(error, "cannot write %s: %s", entry, g_strerror(errno));
}

char *cache_prepare(const char *kind, const char *source,
                    const char *const *inputs, GError **error)
{
    g_autofree char *cache =
        g_build_filename(g_get_user_cache_dir(), "rdmasim", NULL);
    g_autofree char *source_hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
    g_autofree char *prefix =
        g_strdup_printf("%s-%.*s-", kind, HASH_DIGITS, source_hash);
    g_autoptr(GChecksum) state = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *entry = NULL;
    bool ready;
    int lock;

    g_checksum_update(state, (const guchar *)RDMASIM_VERSION, -1);
    for (; *inputs; inputs++) {
        hash_tree(state, *inputs);
    }
    entry = g_strdup_printf("%s/%s%.*s", cache, prefix, HASH_DIGITS,
                            g_checksum_get_string(state));

    g_mkdir_with_parents(cache, 0700);
    lock = path_lock(cache, LOCK_EX);
    if (lock < 0) {
        cli_fail(error, "cannot use the cache %s (%s); set XDG_CACHE_HOME",
                 cache, g_strerror(errno));
        return NULL;
    }
    ready = utimensat(AT_FDCWD, entry, NULL, 0) == 0;
    if (!ready) {
        prune(cache, prefix);
        ready = build(kind, source, cache, entry, error);
    }
    if (ready) {
        path_lock(entry, LOCK_SH); /* never released: no one may prune it */
    }
    close(lock);
    return ready ? g_steal_pointer(&entry) : NULL;
}
