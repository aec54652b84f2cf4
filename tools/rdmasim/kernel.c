/*
 * A guest's kernel: its image, its modules and what it was built with.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cache.h"
#include "cli.h"
#include "kernel.h"
#include "paths.h"

/* guest/kernel.config turns all of these on. */
static const KernelPart boot_parts[] = {
    { NULL, "CONFIG_X86_64" },
    { NULL, "CONFIG_PCI" },
    { NULL, "CONFIG_BLK_DEV_INITRD" },
    { NULL, "CONFIG_BINFMT_ELF" },
    { NULL, "CONFIG_PRINTK" },
    { NULL, "CONFIG_SERIAL_8250_CONSOLE" },
    { NULL, "CONFIG_DEVTMPFS" },
    { NULL, "CONFIG_PROC_FS" },
    { NULL, "CONFIG_SYSFS" },
    { NULL, "CONFIG_TMPFS" },
    { NULL, "CONFIG_SIGNALFD" },
    { NULL, "CONFIG_FUTEX" },
    { NULL, "CONFIG_INET" },
    { "binfmt_script", "CONFIG_BINFMT_SCRIPT" },
    { "unix", "CONFIG_UNIX" },
    { "virtio_pci", "CONFIG_VIRTIO_PCI" },
    { "virtio_console", "CONFIG_VIRTIO_CONSOLE" },
    { "virtio_blk", "CONFIG_VIRTIO_BLK" },
    { "virtio_net", "CONFIG_VIRTIO_NET" },
    { "crc32c_generic", NULL }, /* ext4 asks for it only when mounting */
    { "ext4", "CONFIG_EXT4_FS" },
    { "9pnet_virtio", "CONFIG_NET_9P_VIRTIO" },
    { "9p", "CONFIG_9P_FS" },
};

/* What a build rewrites, short of the modules. */
static const char *const tree_files[] = {
    ".config",
    "arch/x86/boot/bzImage",
    "modules.order",
};

/* Before Linux 5.3, modules.order has the installed names. */
static const char *name_in_tree(const char *tree, const char *entry)
{
    static const char installed[] = "kernel/";

    return g_str_has_prefix(entry, installed) && !path_has(tree, entry)
               ? entry + strlen(installed)
               : entry;
}

static GStrv tree_inputs(const char *tree)
{
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    g_auto(GStrv) order = path_read_lines(tree, "modules.order");

    for (size_t i = 0; i < G_N_ELEMENTS(tree_files); i++) {
        g_autofree char *path = g_build_filename(tree, tree_files[i], NULL);

        g_strv_builder_add(inputs, path);
    }
    /* Entries end in .ko before Linux 6.2, and in .o since. */
    for (size_t i = 0; order && order[i]; i++) {
        const char *name = name_in_tree(tree, order[i]);
        const char *suffix = strrchr(name, '.') ?: name;
        g_autofree char *path =
            g_strdup_printf("%s/%.*s.ko", tree, (int)(suffix - name), name);

        g_strv_builder_add(inputs, path);
    }
    return g_strv_builder_end(inputs);
}

/* Every place where the helper looks for a file's modules. */
static GStrv file_inputs(const char *file)
{
    static const char *const nearby[] = { "lib/modules", "../lib/modules",
                                          "../usr/lib/modules",
                                          "../../modules" };
    g_autoptr(GStrvBuilder) inputs = g_strv_builder_new();
    g_autofree char *folder = g_path_get_dirname(file);

    g_strv_builder_add(inputs, file);
    for (size_t i = 0; i < G_N_ELEMENTS(nearby); i++) {
        g_autofree char *path = g_build_filename(folder, nearby[i], NULL);

        g_strv_builder_add(inputs, path);
    }
    return g_strv_builder_end(inputs);
}

static char *prepare(const char *source, GError **error)
{
    g_autoptr(GString) path = g_string_new(source);
    g_auto(GStrv) inputs = NULL;

    if (!g_file_test(source, G_FILE_TEST_EXISTS)) {
        cli_fail(error, "there is no kernel at %s", source);
        return NULL;
    }
    if (path_has(source, "vmlinuz") && path_has(source, "release")) {
        return g_strdup(source);
    }
    /* A file that a build leaves stands for its tree, modules and all. */
    if (g_str_has_suffix(source, "/arch/x86/boot/bzImage") ||
        g_str_has_suffix(source, "/arch/x86_64/boot/bzImage")) {
        g_string_truncate(path, g_strrstr(source, "/arch/") - source);
    } else if (g_str_has_suffix(source, "/vmlinux")) {
        g_string_truncate(path, strrchr(source, '/') - source);
    }
    if (!path_has(path->str, ".config")) {
        g_string_assign(path, source);
    }
    inputs = g_file_test(path->str, G_FILE_TEST_IS_DIR) ? tree_inputs(path->str)
                                                        : file_inputs(source);
    return cache_prepare("kernel", path->str, (const char *const *)inputs,
                         error);
}

static GHashTable *read_config(const char *folder)
{
    g_auto(GStrv) lines = path_read_lines(folder, "config");
    GHashTable *config;

    if (!lines) {
        return NULL;
    }
    config = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **line = lines; *line; line++) {
        char *value = strchr(*line, '=');

        if (value && (value[1] == 'y' || value[1] == 'm')) {
            g_hash_table_insert(config, g_strndup(*line, value - *line),
                                GINT_TO_POINTER(value[1]));
        }
    }
    return config;
}

/* Each line of modules.dep is "FILE: FILE...", the deepest need last. */
static GHashTable *read_modules(const char *folder)
{
    g_auto(GStrv) lines = path_read_lines(folder, "modules.dep");
    GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                (GDestroyNotify)g_strfreev);

    for (char **line = lines; line && *line; line++) {
        GStrv files = g_strsplit_set(*line, ": ", -1);
        char *name = g_path_get_basename(files[0] ?: "");

        name[strcspn(name, ".")] = '\0';
        g_hash_table_replace(modules, g_strdelimit(name, "-", '_'), files);
    }
    return modules;
}

const Kernel *kernel_open(const char *path, GError **error)
{
    static GSList *opened;
    g_autofree char *source = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = NULL;
    g_autofree char *modules = NULL;
    g_auto(GStrv) release = NULL;
    Kernel *kernel;

    for (GSList *item = opened; item; item = item->next) {
        kernel = item->data;
        if (g_str_equal(kernel->source, source)) {
            return kernel;
        }
    }
    folder = prepare(source, error);
    if (!folder) {
        return NULL;
    }
    release = path_read_lines(folder, "release");
    kernel = g_new0(Kernel, 1);
    kernel->source = g_steal_pointer(&source);
    kernel->release = g_strdup(release && release[0] ? release[0] : "unknown");
    kernel->image = g_build_filename(folder, "vmlinuz", NULL);
    kernel->modules_root = g_build_filename(folder, "lib/modules", NULL);
    kernel->config = read_config(folder);
    modules = g_build_filename(kernel->modules_root, kernel->release, NULL);
    kernel->modules = read_modules(modules);
    opened = g_slist_prepend(opened, kernel);
    return kernel;
}

bool kernel_has_module(const Kernel *kernel, const char *name)
{
    return name && g_hash_table_contains(kernel->modules, name);
}

bool kernel_require(const Kernel *kernel, const GPtrArray *parts,
                    GError **error)
{
    g_autoptr(GString) missing = g_string_new(NULL);

    for (guint i = 0; kernel->config && i < parts->len; i++) {
        const KernelPart *part = parts->pdata[i];
        int value = part->kconfig ? GPOINTER_TO_INT(g_hash_table_lookup(
                                        kernel->config, part->kconfig))
                                  : 'y';

        if (!value) {
            g_string_append_printf(missing, ", %s", part->kconfig);
        } else if (value == 'm' && !kernel_has_module(kernel, part->module)) {
            g_string_append_printf(missing, ", the module %s (%s=m)",
                                   part->module, part->kconfig);
        }
    }
    return !missing->len || cli_fail(error, "the kernel %s lacks%s",
                                     kernel->source, missing->str + 1);
}

bool kernel_require_boot(const Kernel *kernel, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(boot_parts); i++) {
        g_ptr_array_add(parts, (gpointer)&boot_parts[i]);
    }
    return kernel_require(kernel, parts, error);
}

GPtrArray *kernel_boot_modules(const Kernel *kernel)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < G_N_ELEMENTS(boot_parts); i++) {
        GStrv files =
            g_hash_table_lookup(kernel->modules, boot_parts[i].module ?: "");

        for (guint n = files ? g_strv_length(files) : 0; n-- > 0;) {
            g_autofree char *path = g_build_filename(
                kernel->modules_root, kernel->release, files[n], NULL);

            if (*files[n] && !g_ptr_array_find_with_equal_func(
                                 paths, path, g_str_equal, NULL)) {
                g_ptr_array_add(paths, g_steal_pointer(&path));
            }
        }
    }
    return paths;
}
