/*
 * The table of adapters.  A new adapter needs a row here and nothing else.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "adapters.h"

const Adapter adapters[] = {
    {
        .name = "mlx4-sim",
        .models = { "cx3pro", "cx3", "cx2" },
        .twins = { "cx3", "cx2" },
        .links = { "ib", "eth" },
        .features = { "hardware", "models", "two-ports", "fast-registration",
                      "recovery", "intx", "channels", "ucx", "xrc", "multicast",
                      "flow-steering" },
        .prefix = "mlx4_",
        .driver = { "mlx4_ib", "CONFIG_MLX4_INFINIBAND" },
        .ethernet_driver = { "mlx4_en", "CONFIG_MLX4_EN" },
        .core_module = "mlx4_core",
        .ib_mtu = 4096,
    },
    {
        .name = "mlx5-sim",
        .models = { "cx4" },
        .links = { "ib", "eth" },
        .features = { "hardware", "models", "fast-registration", "recovery",
                      "ucx", "xrc", "multicast", "channels", "flow-steering" },
        .prefix = "mlx5_",
        .driver = { "mlx5_ib", "CONFIG_MLX5_INFINIBAND" },
        .ethernet_driver = { "mlx5_core", "CONFIG_MLX5_CORE_EN" },
        .core_module = "mlx5_core",
        .ib_mtu = 4096,
    },
    {
        .name = "bnxt-sim",
        .models = { "bcm57508", "bcm57414" },
        .links = { "eth" },
        .features = { "hardware", "models", "fast-registration", "recovery",
                      "channels" },
        .prefix = "bnxt_",
        .driver = { "bnxt_re", "CONFIG_INFINIBAND_BNXT_RE" },
        .ethernet_driver = { "bnxt_en", "CONFIG_BNXT" },
    },
    {
        .name = "mthca-sim",
        .models = { "arbel", "tavor", "arbel-compat", "sinai" },
        .twins = { "arbel-compat", "sinai" },
        .links = { "ib" },
        .features = { "hardware", "models", "two-ports", "recovery", "intx",
                      "multicast" },
        .one_port_model = "sinai",
        .prefix = "mthca",
        .driver = { "ib_mthca", "CONFIG_INFINIBAND_MTHCA" },
        .ib_mtu = 2048,
    },
    {
        .name = "nes-sim",
        .is_iwarp = true,
        .needs_link_up = true,
        .models = { "ne020" },
        .links = { "eth" },
        .features = { "hardware", "intx" },
        .prefix = "nes",
        .driver = { "iw_nes", "CONFIG_INFINIBAND_NES" },
    },
    {
        .name = "rxe",
        .is_software = true,
        .links = { "eth" },
        .prefix = "rxe",
        .driver = { "rdma_rxe", "CONFIG_RDMA_RXE" },
    },
    { 0 },
};

static const KernelPart verbs_parts[] = {
    { "ib_uverbs", "CONFIG_INFINIBAND_USER_ACCESS" },
    { "rdma_ucm", "CONFIG_INFINIBAND_ADDR_TRANS" },
};

static const KernelPart infiniband_parts[] = {
    { "ib_umad", "CONFIG_INFINIBAND_USER_MAD" },
    { "ib_ipoib", "CONFIG_INFINIBAND_IPOIB" },
};

/* QEMU's syntax: commas separate, and a doubled comma is a comma. */
static char *next_field(const char **cursor)
{
    GString *field = g_string_new(NULL);
    const char *at = *cursor;

    for (; *at && (at[0] != ',' || at[1] == ','); at += 1 + (*at == ',')) {
        g_string_append_c(field, *at);
    }
    *cursor = *at ? at + 1 : at;
    return g_string_free(field, false);
}

/* The device takes these in any case, but guests' scripts compare them. */
static char *canonical_value(const char *name, const char *value)
{
    const char *const caseless[] = { "model", "link", "link2", NULL };

    return g_strv_contains(caseless, name) ? g_ascii_strdown(value, -1)
                                           : g_strdup(value);
}

Device *device_new(const char *spec)
{
    Device *device = g_new0(Device, 1);

    device->spec = g_strdup(spec);
    device->properties =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    while (*spec) {
        g_autofree char *field = next_field(&spec);
        const char *equals = strchr(field, '=');

        if (equals) {
            char *name = g_strndup(field, equals - field);

            g_hash_table_replace(device->properties, name,
                                 canonical_value(name, equals + 1));
        } else if (!device_property(device, "driver")) {
            g_hash_table_replace(device->properties, g_strdup("driver"),
                                 g_steal_pointer(&field));
        }
    }
    for (const Adapter *adapter = adapters; adapter->name; adapter++) {
        if (g_strcmp0(device_property(device, "driver"), adapter->name) == 0) {
            device->adapter = adapter;
        }
    }
    return device;
}

void device_free(Device *device)
{
    g_hash_table_unref(device->properties);
    g_free(device->spec);
    g_free(device);
}

const char *device_property(const Device *device, const char *name)
{
    return g_hash_table_lookup(device->properties, name);
}

const char *device_first_link(const Device *device)
{
    const char *usual =
        device_property(device, "netdev") ? "eth" : device->adapter->links[0];

    return device_property(device, "link") ?: usual;
}

static bool has_two_ports(const Device *device)
{
    return g_strcmp0(device_property(device, "ports"), "2") == 0;
}

static const char *second_link(const Device *device)
{
    const char *usual =
        device_property(device, "netdev2")
            ? "eth"
            : device_property(device, "link") ?: device->adapter->links[0];

    return device_property(device, "link2") ?: usual;
}

bool device_has_link(const Device *device, const char *link)
{
    return device->adapter &&
           (g_ascii_strcasecmp(device_first_link(device), link) == 0 ||
            (has_two_ports(device) &&
             g_ascii_strcasecmp(second_link(device), link) == 0));
}

bool device_needs_fabric(const Device *device)
{
    return device->adapter && !device_property(device, "fabric") &&
           (!device_property(device, "netdev") ||
            (has_two_ports(device) && !device_property(device, "netdev2")));
}

static void add_parts(GPtrArray *parts, const KernelPart *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i].module && !g_ptr_array_find(parts, &list[i], NULL)) {
            g_ptr_array_add(parts, (gpointer)&list[i]);
        }
    }
}

void device_add_kernel_parts(const Device *device, GPtrArray *parts)
{
    if (!device->adapter) {
        return;
    }
    add_parts(parts, verbs_parts, G_N_ELEMENTS(verbs_parts));
    if (device_has_link(device, "ib")) {
        add_parts(parts, infiniband_parts, G_N_ELEMENTS(infiniband_parts));
    }
    if (device_has_link(device, "eth")) {
        add_parts(parts, &device->adapter->ethernet_driver, 1);
    }
    add_parts(parts, &device->adapter->driver, 1);
}
