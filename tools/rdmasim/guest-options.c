/*
 * The options that describe guests, shared by run and check.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <unistd.h>

#include "cli.h"
#include "guest-options.h"

enum {
    ANY_NODE = -1,
    LEAST_MEMORY_MIB = 32,
    MAX_TIMEOUT_SECONDS = 30 * 24 * 60 * 60,
};

/* The guest cannot work with the host's in their place. */
static const char *const unshareable[] = {
    "/", "/dev", "/proc", "/sys", "/run", NULL,
};

/* Splits "NODE:VALUE", where NODE is 1 or node1. */
static const char *split_node(const char *value, gint64 *node)
{
    const char *digits =
        g_str_has_prefix(value, "node") ? value + strlen("node") : value;
    char *end;

    *node = g_ascii_strtoll(digits, &end, 10);
    if (g_ascii_isdigit(*digits) && *end == ':') {
        return end + 1;
    }
    *node = ANY_NODE;
    return value;
}

GPtrArray *guest_options_for_node(GStrv values, int node)
{
    GPtrArray *found = g_ptr_array_new();

    for (char **value = values; value && *value; value++) {
        gint64 named;
        const char *rest = split_node(*value, &named);

        if (named == node) {
            g_ptr_array_add(found, (gpointer)rest);
        }
    }
    for (char **value = found->len ? NULL : values; value && *value; value++) {
        gint64 named;

        if (split_node(*value, &named) == *value) {
            g_ptr_array_add(found, *value);
        }
    }
    return found;
}

/* Only an option can name a node, since a value may look like "1:2". */
static const char *split_qemu_argument(const char *argument, gint64 *node)
{
    const char *rest = split_node(argument, node);

    if (*rest != '-') {
        *node = ANY_NODE;
        return argument;
    }
    return rest;
}

/* No QEMU option has a space in its name, so "-m 2G" can only be two words. */
GStrv guest_options_qemu_words(const GuestOptions *options, int node)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    for (char **arg = options->qemu_args; arg && *arg; arg++) {
        gint64 named;
        const char *text = split_qemu_argument(*arg, &named);
        g_auto(GStrv) words = g_strsplit(text, " ", *text == '-' ? 2 : 1);

        if (named == ANY_NODE || named == node) {
            g_strv_builder_add_many(
                all, words[0] ?: "",
                words[0] && words[1] ? g_strchug(words[1]) : NULL, NULL);
        }
    }
    return g_strv_builder_end(all);
}

static bool check_node(const char *value, gint64 node, int nodes,
                       GError **error)
{
    return node < nodes ||
           cli_fail(error,
                    "'%s' names a node that does not exist; the "
                    "last is %d (see --nodes)",
                    value, nodes - 1);
}

bool guest_options_check_nodes(const GuestOptions *options, int nodes,
                               GError **error)
{
    const GStrv lists[] = { options->devices, options->kernels,
                            options->images };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (char **value = lists[i]; value && *value; value++) {
            gint64 node;

            if (!*split_node(*value, &node)) {
                return cli_fail(error, "'%s' names no device, kernel or image",
                                *value);
            }
            if (!check_node(*value, node, nodes, error)) {
                return false;
            }
        }
    }
    for (char **arg = options->qemu_args; arg && *arg; arg++) {
        gint64 node;

        split_qemu_argument(*arg, &node);
        if (!check_node(*arg, node, nodes, error)) {
            return false;
        }
    }
    return true;
}

bool guest_options_check_memory(char *size, GError **error)
{
    char *unit;
    double mib = g_ascii_strtod(size, &unit);

    if (!g_regex_match_simple("^[0-9]+(\\.[0-9]+)?([kmgt](i?b)?)?\\z", size,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        return cli_fail(error, "'%s' is not a size such as 512M or 2G", size);
    }
    switch (g_ascii_tolower(*unit)) {
    case 'k':
        mib /= 1024;
        break;
    case 'g':
        mib *= 1024;
        break;
    case 't':
        mib *= 1024 * 1024;
        break;
    default:
        break;
    }
    if (mib < LEAST_MEMORY_MIB) {
        return cli_fail(error,
                        "'%s' is only %g MiB; give a size such as 512M or 2G",
                        size, mib);
    }
    size[strcspn(size, "iIbB")] = '\0'; /* QEMU takes 2G, but not 2GB */
    return true;
}

static bool check_shares(GStrv shares, GError **error)
{
    for (char **share = shares; share && *share; share++) {
        g_autofree char *given = *share;

        *share = g_canonicalize_filename(given, NULL);
        if (!*given || !g_file_test(*share, G_FILE_TEST_IS_DIR)) {
            return cli_fail(error, "--share: '%s' is not a folder", given);
        }
        if (g_strv_contains(unshareable, *share)) {
            return cli_fail(error, "--share: the guest needs its own %s",
                            *share);
        }
    }
    return true;
}

static bool check_env(GStrv env, GError **error)
{
    for (char **entry = env; entry && *entry; entry++) {
        if (!strchr(*entry, '=') && g_getenv(*entry)) {
            g_autofree char *name = *entry;

            *entry = g_strconcat(name, "=", g_getenv(name), NULL);
        }
        if (**entry == '=' || !strchr(*entry, '=')) {
            return cli_fail(error,
                            "--env: '%s' is neither NAME=VALUE nor a variable "
                            "that is set",
                            *entry);
        }
    }
    return true;
}

static bool check_patterns(GStrv patterns, GError **error)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        g_autoptr(GRegex) regex = g_regex_new(*pattern, G_REGEX_RAW, 0, error);

        if (!regex) {
            g_prefix_error(error, "--ignore-warning: ");
            return false;
        }
        if (!**pattern) {
            return cli_fail(error, "--ignore-warning: the pattern is empty");
        }
    }
    return true;
}

static bool check_count(const char *option, int value, int max, GError **error)
{
    return value == NUMBER_UNSET || (value >= 1 && value <= max) ||
           cli_fail(error, "%s must be from 1 to %d, not %d", option, max,
                    value);
}

static bool check(GuestOptions *options, GError **error)
{
    if (!(options->timeout >= 0 && options->timeout <= MAX_TIMEOUT_SECONDS)) {
        return cli_fail(error, "--timeout must be from 0 (none) to %d seconds",
                        MAX_TIMEOUT_SECONDS);
    }
    if (!g_regex_match_simple("^[[:alnum:]_][[:alnum:]_.+-]*\\z", options->name,
                              G_REGEX_RAW, 0)) {
        return cli_fail(error,
                        "--name takes letters, digits and _.+- only, not '%s'",
                        options->name);
    }
    if (options->memory &&
        !guest_options_check_memory(options->memory, error)) {
        g_prefix_error(error, "--memory: ");
        return false;
    }
    return check_count("--nodes", options->nodes, MAX_NODES, error) &&
           check_count("--cpus", options->cpus, MAX_CPUS, error) &&
           check_shares(options->shares, error) &&
           check_env(options->env, error) &&
           check_patterns(options->ignore, error);
}

void guest_options_parse(GuestOptions *options, int *argc, char ***argv,
                         const char *operands, const char *summary,
                         const GOptionEntry *more)
{
    /* GLib leaves file names as they are, but would re-encode strings. */
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        { "nodes", 0, 0, G_OPTION_ARG_INT, &options->nodes, "Number of guests",
          "N" },
        { "device", 0, 0, list, &options->devices,
          "QEMU device, or rxe (default mlx4-sim)", "[NODE:]SPEC" },
        { "kernel", 0, 0, list, &options->kernels,
          "Built Linux tree, kernel image or .deb", "[NODE:]PATH" },
        { "image", 0, 0, list, &options->images,
          "Image, root folder or root tarball", "[NODE:]PATH" },
        { "share", 0, 0, list, &options->shares,
          "Folder to share, writable, at the same path", "DIR" },
        { "env", 0, 0, list, &options->env, "Variable for the command",
          "NAME=VALUE" },
        { "net", 0, 0, G_OPTION_ARG_NONE, &options->net,
          "Let the guests reach the outside", NULL },
        { "timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->timeout,
          "Fail after this long", "SECONDS" },
        { "name", 0, 0, text, &options->name,
          "Name by which other subcommands find this run", "NAME" },
        { "memory", 0, 0, text, &options->memory,
          "Memory of each guest (default 1G)", "SIZE" },
        { "cpus", 0, 0, G_OPTION_ARG_INT, &options->cpus,
          "Processors of each guest (default 1)", "N" },
        { "append", 0, 0, list, &options->append, "Kernel arguments", "ARGS" },
        { "qemu-arg", 0, 0, list, &options->qemu_args,
          "Argument for every QEMU", "ARG" },
        { "gdb", 0, 0, G_OPTION_ARG_NONE, &options->gdb,
          "Give each guest a socket for gdb", NULL },
        { "ignore-warning", 0, 0, list, &options->ignore,
          "Do not fail on a kernel report that matches", "REGEX" },
        { 0 },
    };
    g_autoptr(GError) error = NULL;

    options->nodes = options->cpus = NUMBER_UNSET;
    cli_parse(argc, argv, operands, summary, entries, more);
    if (!options->name) {
        options->name = g_strdup_printf("run%d", getpid());
    }
    if (!check(options, &error)) {
        cli_message("%s", error->message);
        exit(EXIT_USAGE);
    }
}

void guest_options_clear(GuestOptions *options)
{
    g_strfreev(options->devices);
    g_strfreev(options->kernels);
    g_strfreev(options->images);
    g_strfreev(options->shares);
    g_strfreev(options->env);
    g_strfreev(options->append);
    g_strfreev(options->qemu_args);
    g_strfreev(options->ignore);
    g_free(options->name);
    g_free(options->memory);
    g_free(options->capture);
}
