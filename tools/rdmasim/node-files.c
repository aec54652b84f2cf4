/*
 * A node's initramfs: the agent, boot modules, settings and files for the root.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>

#include "cpio.h"
#include "node.h"
#include "paths.h"

#define SSH_KEY GUEST_STATE "/ssh-key"
#define SEARCH_PATH                                                            \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
    IB_MTU_BEFORE_FIRST_CODE = 128, /* code 1 is 256 bytes, code 5 is 4096 */
    IB_MTU_OF_STRANGERS = 2048,     /* what every adapter can do */
};

static const char *const agent_commands[] = {
    "rdmasim-barrier", "rdmasim-coverage", "rdmasim-down",
    "rdmasim-inject",  "rdmasim-reboot",   "rdmasim-up",
};

static void add_text(Cpio *cpio, const char *path, const char *text)
{
    g_autofree char *staged = g_strconcat(BOOT_FILES, path, NULL);

    cpio_add(cpio, staged, S_IFREG | 0644, text, strlen(text));
}

G_GNUC_PRINTF(3, 4)
static void set(Cpio *cpio, const char *name, const char *format, ...)
{
    g_autofree char *path = g_strconcat(GUEST_SETTINGS "/", name, NULL);
    g_autofree char *value = NULL;
    va_list args;

    va_start(args, format);
    value = g_strdup_vprintf(format, args);
    va_end(args);
    add_text(cpio, path, value);
}

static void set_mac(Cpio *cpio, const char *name, const Node *node,
                    unsigned card)
{
    g_autofree char *mac = node_mac(node, card);

    set(cpio, name, "%s", mac);
}

static const char *model_of(const Device *device)
{
    return device_property(device, "model") ?: device->adapter->models[0] ?: "";
}

static char *list_adapters(const Cluster *cluster)
{
    GString *variable = g_string_new("RDMASIM_ADAPTERS=");

    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        g_string_append_printf(variable, "%s%s/%s", i ? " " : "",
                               node->adapter->adapter->name,
                               model_of(node->adapter));
    }
    return g_string_free(variable, false);
}

void node_add_environment(const Node *node, GPtrArray *env)
{
    const Device *device = node->adapter;

    g_ptr_array_add(env, g_strdup("PATH=" SEARCH_PATH));
    g_ptr_array_add(env, g_strdup("HOME=/root"));
    g_ptr_array_add(env, g_strdup("USER=root"));
    g_ptr_array_add(env, g_strdup("LANG=C.UTF-8"));
    g_ptr_array_add(env, g_strdup_printf("RDMASIM_NODE=%d", node->index));
    g_ptr_array_add(
        env, g_strdup_printf("RDMASIM_NODES=%u", node->cluster->nodes->len));
    g_ptr_array_add(
        env, g_strconcat("RDMASIM_ADAPTER=", device->adapter->name, NULL));
    g_ptr_array_add(env, g_strconcat("RDMASIM_MODEL=", model_of(device), NULL));
    g_ptr_array_add(env, list_adapters(node->cluster));
    g_ptr_array_add(
        env, g_strconcat("RDMASIM_LINK=", device_first_link(device), NULL));
}

static void add_command(Cpio *cpio, const char *name, const char *target)
{
    g_autofree char *link =
        g_strconcat(BOOT_FILES GUEST_COMMANDS "/", name, NULL);

    cpio_add(cpio, link, S_IFLNK | 0777, target, strlen(target));
}

static void add_test_programs(Cpio *cpio)
{
    g_autofree char *path = path_in_home("guest-files/bin");
    g_autoptr(GDir) programs = g_dir_open(path, 0, NULL);
    const char *name;

    while (programs && (name = g_dir_read_name(programs))) {
        g_autofree char *target = g_strconcat(GUEST_FILES "/bin/", name, NULL);

        add_command(cpio, name, target);
    }
}

static bool add_agent(Cpio *cpio, GError **error)
{
    static const char staged[] = BOOT_FILES GUEST_AGENT;
    g_autofree char *agent = path_in_home("helpers/rdmasim-agent");

    for (size_t i = 0; i < G_N_ELEMENTS(agent_commands); i++) {
        add_command(cpio, agent_commands[i], GUEST_AGENT);
    }
    cpio_add(cpio, "/init", S_IFLNK | 0777, staged, strlen(staged));
    return cpio_add_file(cpio, staged, 0755, agent, error);
}

static bool add_boot_modules(Cpio *cpio, const Kernel *kernel, GError **error)
{
    g_autoptr(GPtrArray) modules = kernel_boot_modules(kernel);

    for (guint i = 0; i < modules->len; i++) {
        g_autofree char *name = g_path_get_basename(modules->pdata[i]);
        g_autofree char *path =
            g_strdup_printf(BOOT_MODULES "/%03u-%s", i, name);

        if (!cpio_add_file(cpio, path, 0644, modules->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

static void add_network(Cpio *cpio, const Node *node)
{
    g_autoptr(GString) hosts =
        g_string_new("127.0.0.1 localhost\n::1 ip6-localhost\n");
    bool outside = node->cluster->options->net;

    for (int i = 0; i < (int)node->cluster->nodes->len; i++) {
        g_string_append_printf(
            hosts, MANAGEMENT_ADDRESS " node%d\n" RDMA_ADDRESS " node%d-rdma\n",
            i + 1, i, i + 1, i);
    }
    add_text(cpio, "/etc/hosts", hosts->str);
    add_text(cpio, "/etc/resolv.conf",
             outside ? "nameserver " OUTSIDE_DNS "\n" : "");
    set(cpio, "hostname", "node%d", node->index);
    set(cpio, "rdma-address", RDMA_ADDRESS, node->index + 1);
    set(cpio, "mgmt0-address", MANAGEMENT_ADDRESS, node->index + 1);
    set_mac(cpio, "mgmt0-mac", node, CARD_MANAGEMENT);
    if (outside) {
        set(cpio, "gateway", OUTSIDE_GATEWAY);
        set(cpio, "net0-address", OUTSIDE_ADDRESS);
        set_mac(cpio, "net0-mac", node, CARD_OUTSIDE);
    }
}

/* One key, made for this run, is every node's host key and root's identity. */
static bool add_ssh(Cpio *cpio, const Node *node, GError **error)
{
    g_autofree char *key = run_dir_file(node->cluster->dir, "ssh-key");
    g_autofree char *public = g_strconcat(key, ".pub", NULL);
    g_autoptr(GPtrArray) env = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) server =
        g_string_new("HostKey " SSH_KEY "\n"
                     "AuthorizedKeysFile " SSH_KEY ".pub\n"
                     "StrictModes no\n"
                     "PasswordAuthentication no\n"
                     "Subsystem sftp internal-sftp\n"
                     "SetEnv");

    node_add_environment(node, env);
    for (guint i = 0; i < env->len; i++) {
        g_string_append_printf(server, " \"%s\"", (char *)env->pdata[i]);
    }
    g_string_append_c(server, '\n');
    add_text(cpio, GUEST_SSHD_CONFIG, server->str);
    /* The default key exchange takes seconds on an emulated processor. */
    add_text(cpio, "/root/.ssh/config",
             "Host node* 10.201.0.* 10.202.0.* localhost\n"
             "IdentityFile " SSH_KEY "\n"
             "KexAlgorithms curve25519-sha256\n"
             "StrictHostKeyChecking no\n"
             "UserKnownHostsFile /dev/null\n"
             "LogLevel ERROR\n");
    return cpio_add_file(cpio, BOOT_FILES SSH_KEY, 0600, key, error) &&
           cpio_add_file(cpio, BOOT_FILES SSH_KEY ".pub", 0644, public, error);
}

static void list_module(GString *list, const Node *node, const char *module)
{
    if (kernel_has_module(node->kernel, module)) {
        g_string_append_printf(list, " %s", module);
    }
}

static void add_drivers(Cpio *cpio, const Node *node)
{
    const Adapter *first = node->adapter->adapter;
    g_autoptr(GString) load = g_string_new(NULL);
    g_autoptr(GString) unload = g_string_new(NULL);
    unsigned count = 0;
    unsigned software = 0;

    for (guint i = 0; i < node->kernel_parts->len; i++) {
        const KernelPart *part = node->kernel_parts->pdata[i];

        list_module(load, node, part->module);
    }
    for (guint i = 0; i < node->devices->len; i++) {
        const Adapter *adapter = ((Device *)node->devices->pdata[i])->adapter;

        if (!adapter) {
            continue;
        }
        count++;
        list_module(unload, node, adapter->driver.module);
        list_module(unload, node, adapter->ethernet_driver.module);
        list_module(unload, node, adapter->core_module);
        if (adapter->needs_link_up) {
            set(cpio, "link-first-driver", "%s", adapter->driver.module);
        }
        if (adapter->is_software) {
            g_autofree char *name =
                g_strdup_printf("%s%u", adapter->prefix, software++);

            set_mac(cpio, name, node, CARD_FIRST_DEVICE + i);
        }
    }
    set(cpio, "load", "%s", load->str);
    set(cpio, "unload", "%s", unload->str);
    set(cpio, "devices", "%u", count);
    set(cpio, "device-prefix", "%s", first->prefix);
    set(cpio, "driver", "%s", first->driver.module);
    set(cpio, "driver-kconfig", "%s", first->driver.kconfig);
}

/* The largest MTU with which every port can join IPoIB's broadcast group. */
static unsigned common_ib_mtu(const Cluster *cluster)
{
    unsigned mtu =
        cluster->options->public_fabric ? IB_MTU_OF_STRANGERS : G_MAXUINT;

    for (guint n = 0; n < cluster->nodes->len; n++) {
        const Node *node = cluster->nodes->pdata[n];

        for (guint i = 0; i < node->devices->len; i++) {
            const Device *device = node->devices->pdata[i];

            if (device_has_link(device, "ib")) {
                mtu = MIN(mtu, device_needs_fabric(device)
                                   ? device->adapter->ib_mtu
                                   : IB_MTU_OF_STRANGERS);
            }
        }
    }
    return mtu;
}

static void add_opensm(Cpio *cpio, const Node *node)
{
    g_autofree char *partitions = g_strdup_printf(
        "Default=0x7fff,ipoib,mtu=%d:ALL=full;\n",
        g_bit_nth_msf(common_ib_mtu(node->cluster) / IB_MTU_BEFORE_FIRST_CODE,
                      -1));

    set(cpio, "opensm", "yes");
    add_text(cpio, GUEST_PARTITIONS, partitions);
}

bool node_write_initramfs(const Node *node, const char *path, GError **error)
{
    GStrv shares = node->cluster->options->shares;
    g_autoptr(Cpio) cpio = cpio_new();

    for (int i = 0; shares && shares[i]; i++) {
        g_autofree char *tag = g_strdup_printf(TAG_SHARE, i);

        set(cpio, tag, "%s", shares[i]);
    }
    add_test_programs(cpio);
    add_network(cpio, node);
    add_drivers(cpio, node);
    if (node->runs_opensm) {
        add_opensm(cpio, node);
    }
    return add_agent(cpio, error) && add_ssh(cpio, node, error) &&
           add_boot_modules(cpio, node->kernel, error) &&
           cpio_save(cpio, path, error);
}
