/*
 * Runs a fuzz target on its corpus, a file with one input in Base64 on each
 * line, as a test that needs no libFuzzer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fuzz.h"

/* The linker makes these. A target without goals does not link. */
extern FuzzGoal __start_fuzz_goals[], __stop_fuzz_goals[];

static void test_corpus(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = NULL;

    g_file_get_contents(FUZZ_CORPUS, &text, NULL, &error);
    g_assert_no_error(error);
    lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (unsigned i = 0; lines[i]; i++) {
        size_t size;
        g_autofree uint8_t *input = g_base64_decode(lines[i], &size);

        g_test_message("line %u", i + 1);
        LLVMFuzzerTestOneInput(input, size);
    }
    for (FuzzGoal *goal = __start_fuzz_goals; goal < __stop_fuzz_goals;
         goal++) {
        if (!goal->reached) {
            g_test_fail_printf("no input reaches %s", goal->text);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fuzz/corpus", test_corpus);
    return g_test_run();
}
