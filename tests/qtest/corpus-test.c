/*
 * Plays the saved inputs of each adapter's fuzzer. Run it from the top folder.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "fuzz/player.h"

static void unpack(const char *adapter, const char *folder)
{
    g_autofree char *archive =
        g_strdup_printf("tests/qtest/fuzz/corpus/%s.tar.xz", adapter);
    const char *command[] = { "tar", "-C", folder, "-xf", archive, nullptr };
    int status;

    g_assert_true(g_spawn_sync(nullptr, (char **)command, nullptr,
                               G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr,
                               nullptr, &status, nullptr));
    g_assert_cmpint(status, ==, 0);
}

static unsigned play_and_remove(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    g_autofree char *bytes = nullptr;
    g_autoptr(Script) script = nullptr;
    size_t size;
    unsigned successes;

    g_assert_true(g_file_get_contents(path, &bytes, &size, nullptr));
    script = script_parse((const uint8_t *)bytes, size);
    g_assert_nonnull(script);
    successes = player_play(script);
    /* After a crash, the file is still there. */
    g_assert_no_errno(unlink(path));
    return successes;
}

static void test_corpus(const void *adapter)
{
    g_autofree char *folder = g_dir_make_tmp("rdmasim-corpus-XXXXXX", nullptr);
    g_autoptr(GDir) inputs = nullptr;
    unsigned played = 0, with_traffic = 0;

    unpack(adapter, folder);
    inputs = g_dir_open(folder, 0, nullptr);
    for (const char *name; (name = g_dir_read_name(inputs)); played++) {
        with_traffic += play_and_remove(folder, name) > 0;
    }
    g_assert_no_errno(rmdir(folder));
    g_test_message("%u of %u inputs completed work", with_traffic, played);
    /* A corpus that no longer starts the adapter would test nothing. */
    g_assert_cmpuint(with_traffic, >, played / 10);
}

int main(int argc, char **argv)
{
    static const char *const adapters[] = { "bnxt", "mlx4", "mlx5", "mthca",
                                            "nes" };

    g_test_init(&argc, &argv, nullptr);
    player_start();
    for (size_t i = 0; i < ARRAY_SIZE(adapters); i++) {
        g_autofree char *path = g_strconcat("/corpus/", adapters[i], nullptr);

        g_test_add_data_func(path, adapters[i], test_corpus);
    }
    return g_test_run();
}
