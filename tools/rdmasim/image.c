/*
 * rdmasim image: builds a root disk and kernel from Debian's packages.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "paths.h"
#include "process.h"

#define DEFAULT_SUITE "trixie"
#define RECIPE_FILE   "recipe"
/* Raise this when the helper scripts come to make something different. */
#define IMAGE_FORMAT "1"

static const char standard_packages[] =
    "kmod,rdma-core,ibverbs-providers,ibverbs-utils,rdmacm-utils,perftest,"
    "opensm,infiniband-diags,python3-pyverbs,iperf3,ethtool,pciutils,"
    "openssh-server,openssh-client,iproute2,iputils-ping,procps,netbase,"
    "strace,tcpdump,less,curl,udhcpc,fio,nvme-cli,nfs-kernel-server,srptools,"
    "open-iscsi,openmpi-bin,python3-mpi4py,libfabric-bin,qperf,ucx-utils";

typedef struct Recipe {
    const char *suite;
    const char *packages;
    const char *mirror;
    const char *text; /* all of it, as the image records it */
} Recipe;

static bool is_current(const char *output, const Recipe *recipe)
{
    g_auto(GStrv) lines = path_read_lines(output, RECIPE_FILE);

    return lines && g_strcmp0(lines[0], recipe->text) == 0 &&
           path_has(output, "root.img") && path_has(output, "kernel/vmlinuz");
}

static bool may_replace(const char *output, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(output, 0, NULL);

    if (!g_file_test(output, G_FILE_TEST_EXISTS) ||
        (folder && !g_dir_read_name(folder)) ||
        (path_has(output, RECIPE_FILE) && path_has(output, "programs"))) {
        return true;
    }
    return cli_fail(error, "%s exists and is not an image, so it is left alone",
                    output);
}

static bool build_in(const char *partial, const Recipe *recipe, GError **error)
{
    const char *arguments[] = { recipe->suite, recipe->packages, recipe->mirror,
                                partial, NULL };
    g_autofree char *stamp = g_build_filename(partial, RECIPE_FILE, NULL);

    if (!process_run_helper("bootstrap.sh", arguments, error)) {
        g_prefix_error(error, "cannot build the image: ");
        return false;
    }
    return g_file_set_contents(stamp, recipe->text, -1, error);
}

/* The old image stays in place until the new one is whole. */
static bool build(const char *output, const Recipe *recipe, GError **error)
{
    g_autofree char *work = g_strconcat(output, ".rdmasim-partial", NULL);
    g_autofree char *partial = g_build_filename(work, "new", NULL);
    g_autofree char *old = g_build_filename(work, "old", NULL);
    bool built;

    if (g_mkdir_with_parents(work, 0755) < 0) {
        return cli_fail(error, "cannot make %s: %s", work, g_strerror(errno));
    }
    if (path_lock(work, LOCK_EX | LOCK_NB) < 0) {
        return cli_fail(error, "another process is building %s", output);
    }
    path_remove_tree(partial);
    path_remove_tree(old);
    mkdir(partial, 0755);
    built = build_in(partial, recipe, error) && may_replace(output, error);
    if (built) {
        rename(output, old);
        if (rename(partial, output) < 0) {
            built = cli_fail(error, "cannot write %s: %s", output,
                             g_strerror(errno));
            rename(old, output);
        }
    }
    path_remove_tree(work);
    return built;
}

int image_main(int argc, char **argv)
{
    g_autofree char *suite = NULL;
    g_autofree char *mirror = NULL;
    g_autofree char *given = NULL;
    g_auto(GStrv) more = NULL;
    gboolean force = false;
    const GOptionEntry entries[] = {
        { "suite", 0, 0, G_OPTION_ARG_FILENAME, &suite,
          "Debian release (default " DEFAULT_SUITE ")", "SUITE" },
        { "mirror", 0, 0, G_OPTION_ARG_FILENAME, &mirror,
          "Debian mirror (default: the one apt uses here)", "URL" },
        { "package", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &more,
          "Also install this package; repeatable", "NAME" },
        { "output", 0, 0, G_OPTION_ARG_FILENAME, &given,
          "Folder to make (default: the image that 'run' boots)", "PATH" },
        { "force", 0, 0, G_OPTION_ARG_NONE, &force,
          "Build even if the image is up to date", NULL },
        { 0 },
    };
    g_autoptr(GString) packages = g_string_new(standard_packages);
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    g_autofree char *text = NULL;
    Recipe recipe;

    cli_parse(&argc, &argv, NULL,
              "Builds a guest image: Debian with its stock kernel and RDMA "
              "programs.",
              entries, NULL);
    if (argc > 1) {
        cli_message("image takes no operand, but got '%s'", argv[1]);
        return EXIT_USAGE;
    }
    for (size_t i = 0; more && more[i]; i++) {
        g_string_append_printf(packages, ",%s", more[i]);
    }
    output =
        given ? g_canonicalize_filename(given, NULL) : path_in_home("guest");
    recipe =
        (Recipe){ suite ?: DEFAULT_SUITE, packages->str, mirror ?: "", NULL };
    recipe.text = text = g_strchomp(g_strjoin(
        " ", IMAGE_FORMAT, recipe.suite, recipe.packages, recipe.mirror, NULL));

    if (!force && is_current(output, &recipe)) {
        cli_message("the image %s is up to date", output);
        return EXIT_SUCCESS;
    }
    if (!may_replace(output, &error) || !build(output, &recipe, &error)) {
        cli_message("%s", error->message);
        return EXIT_FAILURE;
    }
    cli_message("built the image %s", output);
    return EXIT_SUCCESS;
}
