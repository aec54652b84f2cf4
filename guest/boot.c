/*
 * Init's first part: from the initramfs to a root that can run commands.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "agent.h"

#define NEW_ROOT      "/root-disk"
#define NINEP_OPTIONS "trans=virtio,version=9p2000.L,msize=262144,"

enum {
    DISK_WAIT_SECONDS = 20,
    OPEN_FILES = 1024 * 1024,
};

typedef struct Mount {
    const char *type;
    const char *path;
    const char *options;
    const char *kconfig; /* NULL if the guest can do without it */
} Mount;

static const Mount kernel_mounts[] = {
    { "devtmpfs", "/dev", NULL, "CONFIG_DEVTMPFS" },
    { "proc", "/proc", NULL, "CONFIG_PROC_FS" },
    { "sysfs", "/sys", NULL, "CONFIG_SYSFS" },
};

static const Mount root_mounts[] = {
    { "tmpfs", "/run", "mode=755", "CONFIG_TMPFS" },
    { "tmpfs", "/dev/shm", NULL, "CONFIG_TMPFS" },
    { "devpts", "/dev/pts", "mode=620", NULL },
    { "debugfs", "/sys/kernel/debug", NULL, NULL },
    { "tracefs", "/sys/kernel/tracing", NULL, NULL },
    { "configfs", "/sys/kernel/config", NULL, NULL },
};

static const char *const device_links[][2] = {
    { "/proc/self/fd", "/dev/fd" },
    { "/proc/self/fd/0", "/dev/stdin" },
    { "/proc/self/fd/1", "/dev/stdout" },
    { "/proc/self/fd/2", "/dev/stderr" },
};

static void mount_one(const char *source, const Mount *what, int flags)
{
    make_folders(what->path);
    if (mount(source, what->path, what->type, flags, what->options) < 0 &&
        what->kconfig) {
        die("cannot mount %s (%m); the kernel needs %s", what->path,
            what->kconfig);
    }
}

static void mount_all(const Mount *mounts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mount_one(mounts[i].type, &mounts[i], 0);
    }
}

static void mount_from_host(const char *tag, const char *path, bool writable)
{
    /* Only what cannot change during the run may be cached. */
    const Mount what = { "9p", path,
                         writable ? NINEP_OPTIONS "cache=mmap"
                                  : NINEP_OPTIONS "cache=loose",
                         "CONFIG_9P_FS and CONFIG_NET_9P_VIRTIO" };

    mount_one(tag, &what, writable ? 0 : MS_RDONLY);
}

static void mount_shares(void)
{
    for (int i = 0;; i++) {
        AUTO_FREE char *tag = text(TAG_SHARE, i);
        AUTO_FREE char *path = setting(tag);

        if (!path) {
            return;
        }
        mount_from_host(tag, path, true);
    }
}

static void load_boot_modules(void)
{
    AUTO_GLOB glob_t modules = find(BOOT_MODULES "/*");

    for (size_t i = 0; i < modules.gl_pathc; i++) {
        const char *path = modules.gl_pathv[i];
        int fd = open(path, O_RDONLY);

        if (syscall(SYS_finit_module, fd, "", 0) < 0) {
            die("cannot load %s (%m); do the modules match the kernel?", path);
        }
        close(fd);
    }
}

/* The user may have added disks, so the root is known by its serial number. */
static char *find_root_disk(void)
{
    double start = 0;

    do {
        AUTO_GLOB glob_t disks = find("/sys/block/vd*");

        for (size_t i = 0; i < disks.gl_pathc; i++) {
            if (file_says(disks.gl_pathv[i], "serial", ROOT_DISK_SERIAL)) {
                return text("/dev/%s", basename(disks.gl_pathv[i]));
            }
        }
    } while (keep_waiting(&start, DISK_WAIT_SECONDS));
    die("there is no root disk; the kernel needs CONFIG_VIRTIO_BLK");
}

static void switch_root(void)
{
    const Mount root = { "ext4", NEW_ROOT, "noinit_itable", "CONFIG_EXT4_FS" };
    AUTO_FREE char *disk = find_root_disk();

    mount_one(disk, &root, MS_NOATIME);
    if (chdir(NEW_ROOT) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 ||
        chroot(".") < 0 || chdir("/") < 0) {
        die("cannot enter the root disk: %m");
    }
}

/* The user's root may lack what an init system would have made. */
static void furnish_root(void)
{
    for (size_t i = 0; i < LENGTH_OF(device_links); i++) {
        if (symlink(device_links[i][0], device_links[i][1]) < 0) {
            die("cannot make %s: %m", device_links[i][1]);
        }
    }
    make_folders("/run/sshd");
    make_folders("/run/lock");
    make_folders("/var/log");
    make_folders("/var/cache/opensm");
    make_folders("/tmp");
    chmod("/tmp", S_ISVTX | ACCESSPERMS);
}

void init_main(void)
{
    const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
    const struct rlimit files = { OPEN_FILES, OPEN_FILES };
    int boot_files = open(BOOT_FILES, O_PATH | O_CLOEXEC);
    int channel;

    mount_all(kernel_mounts, LENGTH_OF(kernel_mounts));
    load_boot_modules();
    channel = channel_open();

    switch_root();
    mount_all(kernel_mounts, LENGTH_OF(kernel_mounts));
    mount_all(root_mounts, LENGTH_OF(root_mounts));
    furnish_root();
    copy_tree(boot_files, ".", "/");
    mount_from_host(TAG_MODULES, "/lib/modules", false);
    mount_from_host(TAG_FILES, GUEST_FILES, false);
    mount_shares();

    setrlimit(RLIMIT_MEMLOCK, &unlimited);
    setrlimit(RLIMIT_NOFILE, &files);
    network_start();
    serve(channel);
}
