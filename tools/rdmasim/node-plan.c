/*
 * Chooses a node's root, kernel and devices, and checks that they fit.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli.h"
#include "node.h"
#include "target.h"

Node *node_new(Cluster *cluster, int index)
{
    Node *node = g_new0(Node, 1);

    node->cluster = cluster;
    node->index = index;
    node->devices = node_choose_devices(cluster->options->devices, index);
    node->endpoints = endpoints_new();
    node->kernel_parts = g_ptr_array_new();
    node->unfinished[0] = g_string_new(NULL);
    node->unfinished[1] = g_string_new(NULL);
    node->last_line = g_string_new(NULL);
    return node;
}

void node_free(Node *node)
{
    g_clear_pointer(&node->agent, stream_free);
    g_clear_pointer(&node->console_stream, stream_free);
    g_clear_pointer(&node->monitor, stream_free);
    g_clear_pointer(&node->messages, stream_free);
    g_clear_pointer(&node->fault_port, stream_free);
    g_ptr_array_unref(node->endpoints);
    g_clear_pointer(&node->console, kernel_log_free);
    g_clear_pointer(&node->kernel_log, kernel_log_free);
    g_ptr_array_unref(node->devices);
    g_ptr_array_unref(node->kernel_parts);
    g_string_free(node->unfinished[0], true);
    g_string_free(node->unfinished[1], true);
    g_string_free(node->last_line, true);
    g_free(node);
}

static const char *last_value(GStrv values, int node)
{
    g_autoptr(GPtrArray) found = guest_options_for_node(values, node);

    return found->len ? found->pdata[found->len - 1] : NULL;
}

const Root *node_choose_root(const GuestOptions *options, int index,
                             GError **error)
{
    return root_open(last_value(options->images, index), error);
}

const Kernel *node_choose_kernel(const GuestOptions *options, int index,
                                 GError **error)
{
    const char *path = last_value(options->kernels, index);
    const Root *root;

    if (path) {
        return kernel_open(path, error);
    }
    root = node_choose_root(options, index, error);
    if (root && !root->kernel) {
        root = root_open(NULL, error);
    }
    if (root && !root->kernel) {
        cli_fail(error, "the image %s has no kernel", root->source);
        return NULL;
    }
    return root ? kernel_open(root->kernel, error) : NULL;
}

GPtrArray *node_choose_devices(GStrv values, int index)
{
    g_autoptr(GPtrArray) specs = guest_options_for_node(values, index);
    GPtrArray *devices =
        g_ptr_array_new_with_free_func((GDestroyNotify)device_free);
    bool has_adapter = false;

    for (guint i = 0; i < specs->len; i++) {
        Device *device = device_new(specs->pdata[i]);

        g_ptr_array_add(devices, device);
        has_adapter |= device->adapter != NULL;
    }
    if (!has_adapter) {
        g_ptr_array_add(devices, device_new(adapters[0].name));
    }
    return devices;
}

static bool examine_devices(Node *node, GError **error)
{
    for (guint i = 0; i < node->devices->len; i++) {
        const Device *device = node->devices->pdata[i];

        if (!device->adapter) {
            continue;
        }
        if (device->adapter->is_software &&
            !g_str_equal(device->spec, device->adapter->name)) {
            return cli_fail(error, "%s takes no properties, but got '%s'",
                            device->adapter->name, device->spec);
        }
        device_add_kernel_parts(device, node->kernel_parts);
        node->adapter = node->adapter ?: device;
    }
    return true;
}

static bool plan(Node *node, GError **error)
{
    const GuestOptions *options = node->cluster->options;

    if (!examine_devices(node, error)) {
        return false;
    }
    node->root = node_choose_root(options, node->index, error);
    node->kernel =
        node->root ? node_choose_kernel(options, node->index, error) : NULL;
    return node->kernel && kernel_require_boot(node->kernel, error) &&
           (options->no_load ||
            kernel_require(node->kernel, node->kernel_parts, error));
}

static bool check_root(const Node *node, GError **error)
{
    const struct {
        const char *program;
        const char *package;
        bool needed;
    } needs[] = {
        { "modprobe", "kmod", g_hash_table_size(node->kernel->modules) > 0 },
        { "opensm", "opensm", node->runs_opensm },
        { "rdma", "iproute2", node->adapter->adapter->is_software },
    };
    g_autoptr(GString) missing = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (needs[i].needed && !node->cluster->options->no_load &&
            !root_has_program(node->root, needs[i].program)) {
            g_string_append_printf(missing, ", %s (Debian's package %s)",
                                   needs[i].program, needs[i].package);
        }
    }
    return !missing->len || cli_fail(error, "the image %s lacks%s",
                                     node->root->source, missing->str + 1);
}

static bool has_infiniband(const Node *node)
{
    for (guint i = 0; i < node->devices->len; i++) {
        if (device_has_link(node->devices->pdata[i], "ib")) {
            return true;
        }
    }
    return false;
}

bool cluster_plan(Cluster *cluster, GError **error)
{
    bool has_manager = false;

    for (guint i = 0; i < cluster->nodes->len; i++) {
        Node *node = cluster->nodes->pdata[i];

        if (!plan(node, error)) {
            return false;
        }
        node->runs_opensm = !has_manager && has_infiniband(node);
        has_manager |= node->runs_opensm;
        if (!check_root(node, error)) {
            return false;
        }
    }
    return true;
}

char *node_mac(const Node *node, unsigned card)
{
    return g_strdup_printf("52:54:01:00:%02x:%02x", card, node->index + 1);
}
