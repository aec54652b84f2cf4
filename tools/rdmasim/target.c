/*
 * Finds the adapters that a TARGET operand names.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "guest-options.h"
#include "hw/rdma/decode.h"
#include "paths.h"
#include "run-dir.h"
#include "target.h"

enum {
    ANY = -1,
    MAX_DEVICES = 100,
};

/* A first operand that named no run, and the only run, which stood in. */
static const char *passed_over;
static char *implied_run;

Endpoint *endpoint_new(char *path, int node, int device)
{
    Endpoint *endpoint = g_new(Endpoint, 1);

    *endpoint = (Endpoint){ path, NULL, node, device };
    if (node != ANY) {
        endpoint->label = device ? g_strdup_printf("node%d:%d", node, device)
                                 : g_strdup_printf("node%d", node);
    }
    return endpoint;
}

static void endpoint_free(Endpoint *endpoint)
{
    g_free(endpoint->path);
    g_free(endpoint->label);
    g_free(endpoint);
}

GPtrArray *endpoints_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)endpoint_free);
}

static bool is_running(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    int lock;

    /* Those that start with a dot are the guests of managed fabrics. */
    if (!*name || *name == '.') {
        return false;
    }
    lock = path_lock(path, LOCK_SH | LOCK_NB);
    if (lock >= 0) {
        close(lock);
        return false;
    }
    return errno == EWOULDBLOCK;
}

static char *only_instance(const char *parent, const char *operand,
                           GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *hint =
        operand ? g_strdup_printf(", and '%s' is no socket", operand) : NULL;
    unsigned count = 0;
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        if (is_running(parent, name)) {
            rdma_list_add(names, name);
            count++;
        }
    }
    if (count == 1) {
        return g_strdup(names->str);
    }
    if (count) {
        cli_fail(error, "several runs are going; name one of %s", names->str);
    } else {
        cli_fail(error,
                 "no 'rdmasim run' is going%s; for your own QEMU, name the "
                 "socket of its device's control=",
                 hint ?: "");
    }
    return NULL;
}

static bool parse_index(const char *text, const char *prefix, int *index,
                        GError **error)
{
    uint64_t number;

    if (!g_ascii_strncasecmp(text, prefix, strlen(prefix))) {
        text += strlen(prefix);
    }
    if (!rdma_parse_number(text, G_MAXINT, &number, NULL)) {
        return cli_fail(error, "'%s' is not the number of a %s", text, prefix);
    }
    *index = (int)number;
    return true;
}

static void find_sockets(const char *folder, int node, int device,
                         GPtrArray *found)
{
    for (int n = 0; n < MAX_NODES; n++) {
        for (int d = 0; d < MAX_DEVICES && (node == ANY || node == n); d++) {
            g_autofree char *path =
                g_strdup_printf("%s/" CONTROL_SOCKET, folder, n, d);

            if (access(path, F_OK) < 0) {
                break;
            }
            if (device == ANY || device == d) {
                g_ptr_array_add(found,
                                endpoint_new(g_steal_pointer(&path), n, d));
            }
        }
    }
}

static bool find_in_instance(const char *parent, const char *target,
                             GPtrArray *found, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(target, ":", 3);
    g_autofree char *folder = g_build_filename(parent, parts[0], NULL);
    int node = ANY;
    int device = ANY;

    if (parts[1] &&
        (!parse_index(parts[1], "node", &node, error) ||
         (parts[2] && !parse_index(parts[2], "device", &device, error)))) {
        return false;
    }
    find_sockets(folder, node, device, found);
    return found->len ||
           cli_fail(error,
                    "'%s' has no simulated adapter, or has not started it yet",
                    target);
}

static bool names_socket(const char *operand)
{
    struct stat info;

    return strchr(operand, '/') ||
           (stat(operand, &info) == 0 && S_ISSOCK(info.st_mode));
}

static bool resolve(const char *operand, GPtrArray *found, bool *taken,
                    GError **error)
{
    g_autofree char *parent = NULL;
    g_autofree char *name =
        operand ? g_strndup(operand, strcspn(operand, ":")) : NULL;

    if (operand && names_socket(operand)) {
        g_ptr_array_add(found, endpoint_new(g_strdup(operand), ANY, ANY));
        *taken = true;
        return true;
    }
    parent = run_dir_parent(error);
    if (!parent) {
        return false;
    }
    *taken = name && is_running(parent, name);
    if (*taken) {
        return find_in_instance(parent, operand, found, error);
    }
    passed_over = operand;
    implied_run = only_instance(parent, operand, error);
    return implied_run && find_in_instance(parent, implied_run, found, error);
}

void target_print_error(const char *message)
{
    g_autofree char *quoted =
        passed_over ? g_strdup_printf("'%.*s", (int)strcspn(passed_over, ":"),
                                      passed_over)
                    : NULL;

    cli_message("%s", message);
    if (quoted && strcasestr(message, quoted)) {
        cli_message("if '%s' was meant as the TARGET: it is no socket, and the "
                    "only run is '%s'",
                    passed_over, implied_run);
    }
}

GPtrArray *target_take(int *argc, char ***argv)
{
    GPtrArray *found = endpoints_new();
    g_autoptr(GError) error = NULL;
    bool taken = false;

    if (!resolve(*argc > 1 ? (*argv)[1] : NULL, found, &taken, &error)) {
        cli_message("%s", error->message);
        exit(EXIT_FAILURE);
    }
    *argc -= taken;
    *argv += taken;
    return found;
}
