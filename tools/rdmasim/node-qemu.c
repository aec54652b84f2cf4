/*
 * A node's QEMU command line.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "accelerator.h"
#include "cli.h"
#include "cluster-debug.h"
#include "paths.h"
#include "qemu.h"

#define DEFAULT_MEMORY "1G"

/*
 * Warnings reach the console, and a panic stays there.  Timer checks and
 * processor bug mitigations only cost time in a throwaway guest.
 */
#define KERNEL_ARGUMENTS                                                       \
    "console=ttyS0 loglevel=5 panic=0 printk.time=1 printk.devkmsg=on "        \
    "log_buf_len=2M no_timer_check tsc=reliable mitigations=off "              \
    "random.trust_cpu=on cryptomgr.notests"

/*
 * Emulating five-level paging and byte-wise string copies is slow, and on an
 * AMD processor Linux warns that ACPI describes no frequency control.
 */
#define EMULATED_CPU "max,vendor=GenuineIntel,la57=off,erms=off,fsrm=off"

typedef struct Builder {
    const Node *node;
    GPtrArray *argv;
    GSubprocessLauncher *launcher;
    int next_fd;
} Builder;

static void add_flag(Builder *b, const char *flag)
{
    g_ptr_array_add(b->argv, g_strdup(flag));
}

G_GNUC_PRINTF(3, 4)
static void add(Builder *b, const char *option, const char *format, ...)
{
    va_list args;

    add_flag(b, option);
    va_start(args, format);
    g_ptr_array_add(b->argv, g_strdup_vprintf(format, args));
    va_end(args);
}

static void add_machine(Builder *b)
{
    const GuestOptions *options = b->node->cluster->options;
    bool kvm = accelerator_is_kvm();

    add(b, "-name", "%s-node%d", options->name, b->node->index);
    add_flag(b, "-nodefaults");
    add_flag(b, "-no-user-config");
    add(b, "-display", "none");
    add(b, "-machine", "q35,sata=off,smbus=off,i8042=off");
    add(b, "-accel", kvm ? "kvm" : "tcg");
    add(b, "-cpu", kvm ? "host" : EMULATED_CPU);
    add(b, "-m", "%s", options->memory ?: DEFAULT_MEMORY);
    add(b, "-smp", "%d", MAX(options->cpus, 1));
}

static void add_kernel(Builder *b, const char *initramfs)
{
    const GuestOptions *options = b->node->cluster->options;
    g_autofree char *more =
        options->append ? g_strjoinv(" ", options->append) : NULL;
    g_autofree char *clock = accelerator_clock_argument();

    add(b, "-kernel", "%s", b->node->kernel->image);
    add(b, "-initrd", "%s", initramfs);
    add(b, "-append", KERNEL_ARGUMENTS " %s%s %s", clock,
        options->gdb ? " nokaslr" : "", more ?: "");
}

static void add_channels(Builder *b)
{
    add(b, "-chardev", "socket,id=rdmasim-console,fd=%d", NODE_FD_CONSOLE);
    add(b, "-serial", "chardev:rdmasim-console");
    add(b, "-chardev", "socket,id=rdmasim-monitor,fd=%d", NODE_FD_MONITOR);
    add(b, "-mon", "rdmasim-monitor,mode=control");
    add(b, "-chardev", "socket,id=rdmasim-agent,fd=%d", NODE_FD_AGENT);
    add(b, "-device", "virtio-serial-pci,max_ports=4");
    add(b, "-device",
        "virtserialport,chardev=rdmasim-agent,name=" AGENT_PORT_NAME);
    add(b, "-chardev", "socket,id=rdmasim-faults,fd=%d", NODE_FD_FAULTS);
    add(b, "-device",
        "virtserialport,chardev=rdmasim-faults,name=" FAULT_PORT_NAME);
}

static void add_gdb(Builder *b)
{
    g_autofree char *path =
        run_dir_file(b->node->cluster->dir, "node%d.gdb", b->node->index);
    g_autofree char *escaped = qemu_escape(path);

    add(b, "-chardev", "socket,id=rdmasim-gdb,path=%s,server=on,wait=off",
        escaped);
    add(b, "-gdb", "chardev:rdmasim-gdb");
    cli_message("node%d: in gdb, 'target remote %s'", b->node->index, path);
}

static void add_folder(Builder *b, const char *tag, const char *path,
                       bool writable)
{
    g_autofree char *escaped = qemu_escape(path);

    add(b, "-fsdev",
        "local,id=rdmasim-%s,path=%s,security_model=none,multidevs=remap,"
        "readonly=%s",
        tag, escaped, writable ? "off" : "on");
    add(b, "-device", "virtio-9p-pci,fsdev=rdmasim-%s,mount_tag=%s", tag, tag);
}

static void add_storage(Builder *b)
{
    GStrv shares = b->node->cluster->options->shares;
    g_autofree char *disk = qemu_escape(b->node->root->disk);
    g_autofree char *files = path_in_home("guest-files");

    add(b, "-drive",
        "if=none,id=rdmasim-root,file=%s,format=raw,snapshot=on,cache=unsafe",
        disk);
    add(b, "-device",
        "virtio-blk-pci,drive=rdmasim-root,serial=" ROOT_DISK_SERIAL);
    add_folder(b, TAG_MODULES, b->node->kernel->modules_root, false);
    add_folder(b, TAG_FILES, files, false);
    for (int i = 0; shares && shares[i]; i++) {
        g_autofree char *tag = g_strdup_printf(TAG_SHARE, i);

        add_folder(b, tag, shares[i], true);
    }
}

/* Without a segment, the card reaches the outside. */
static void add_card(Builder *b, unsigned card, Segment *segment)
{
    g_autofree char *id = g_strdup_printf("rdmasim-card%u", card);
    g_autofree char *mac = node_mac(b->node, card);
    g_autofree char *netdev =
        segment ? segment_netdev(segment, id, b->launcher, &b->next_fd)
                : g_strdup_printf("user,id=%s", id);

    add(b, "-netdev", "%s", netdev);
    add(b, "-device", "virtio-net-pci,netdev=%s,mac=%s,romfile=", id, mac);
}

static void add_device(Builder *b, unsigned index)
{
    const Device *device = b->node->devices->pdata[index];
    Segment *fabric = &b->node->cluster->fabric;
    g_autoptr(GString) spec = g_string_new(device->spec);

    if (device->adapter && device->adapter->is_software) {
        add_card(b, CARD_FIRST_DEVICE + index, fabric);
        return;
    }
    if (g_str_has_suffix(spec->str, ",") &&
        !g_str_has_suffix(spec->str, ",,")) {
        g_string_truncate(spec, spec->len - 1);
    }
    if (device->adapter) {
        node_add_control(b->node, device, spec);
    }
    if (device_needs_fabric(device)) {
        g_autofree char *path = qemu_escape(fabric->path);

        g_string_append_printf(spec, ",fabric=%s", path);
    }
    add(b, "-device", "%s", spec->str);
}

static void add_user_arguments(Builder *b)
{
    g_auto(GStrv) words =
        guest_options_qemu_words(b->node->cluster->options, b->node->index);

    for (char **word = words; *word; word++) {
        add_flag(b, *word);
    }
}

GPtrArray *node_qemu_command(const Node *node, const char *initramfs,
                             GSubprocessLauncher *launcher, GError **error)
{
    Builder b = { node, qemu_command(error), launcher, NODE_FD_FIRST_FREE };
    Cluster *cluster = node->cluster;

    if (!b.argv) {
        return NULL;
    }
    add_machine(&b);
    /* An IOMMU, for one, must come before the devices behind it. */
    add_user_arguments(&b);
    add_kernel(&b, initramfs);
    add_channels(&b);
    add_storage(&b);
    add_card(&b, CARD_MANAGEMENT, &cluster->management);
    if (cluster->options->net) {
        add_card(&b, CARD_OUTSIDE, NULL);
    }
    for (guint i = 0; i < node->devices->len; i++) {
        add_device(&b, i);
    }
    if (cluster->options->gdb) {
        add_gdb(&b);
    }
    /* The guests start once the trace is being read. */
    if (cluster->options->trace) {
        add_flag(&b, "-S");
    }
    return b.argv;
}
