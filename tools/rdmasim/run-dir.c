/*
 * The private folder of sockets and logs that each running instance has.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli.h"
#include "paths.h"
#include "run-dir.h"

#define LONGEST_SOCKET "/node999.99.ctl"

char *run_dir_parent(GError **error)
{
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    struct stat info;
    /* su and sudo leave the variable naming another user's folder. */
    bool usable = runtime && g_path_is_absolute(runtime) &&
                  stat(runtime, &info) == 0 && info.st_uid == geteuid();
    g_autofree char *path = usable
                                ? g_build_filename(runtime, "rdmasim", NULL)
                                : g_strdup_printf("/tmp/rdmasim-%u", geteuid());

    if (mkdir(path, 0700) < 0 && errno != EEXIST) {
        cli_fail(error, "cannot make %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (lstat(path, &info) < 0 || !S_ISDIR(info.st_mode) ||
        info.st_uid != geteuid() || (info.st_mode & (S_IRWXG | S_IRWXO))) {
        cli_fail(error, "%s is not a folder private to this user", path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

/* For instances that were killed together with their janitor. */
static void remove_dead_instances(const char *parent)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    const char *name;

    while (folder && (name = g_dir_read_name(folder))) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        int lock = path_lock(path, LOCK_EX | LOCK_NB);

        if (lock >= 0) {
            path_remove_tree(path);
            close(lock);
        }
    }
}

/* Returns the descriptor that holds the new folder's lock, or -1. */
static int claim(const char *parent, const char *path, const char *name,
                 GError **error)
{
    int parent_lock = path_lock(parent, LOCK_EX);
    int lock = -1;

    remove_dead_instances(parent);
    if (mkdir(path, 0700) == 0) {
        lock = path_lock(path, LOCK_EX);
    }
    if (lock < 0 && errno == EEXIST) {
        cli_fail(error, "an instance named '%s' is already running", name);
    } else if (lock < 0) {
        cli_fail(error, "cannot make %s: %s", path, g_strerror(errno));
    }
    close(parent_lock);
    return lock;
}

static void leave_session(gpointer unused)
{
    setsid();
}

/* It holds the lock, and acts when its input closes: even SIGKILL does that. */
static GSubprocess *start_janitor(const char *path, int lock, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE);

    g_subprocess_launcher_set_child_setup(launcher, leave_session, NULL, NULL);
    g_subprocess_launcher_take_fd(launcher, lock, STDERR_FILENO + 1);
    return g_subprocess_launcher_spawn(launcher, error, "/bin/sh", "-c",
                                       "read -r _; exec rm -rf \"$0\"", path,
                                       NULL);
}

RunDir *run_dir_new(const char *name, GError **error)
{
    g_autofree char *parent = run_dir_parent(error);
    g_autofree char *path = NULL;
    GSubprocess *janitor;
    RunDir *dir;
    int lock;

    if (!parent) {
        return NULL;
    }
    path = g_build_filename(parent, name, NULL);
    if (strlen(path) + sizeof(LONGEST_SOCKET) >
        sizeof((struct sockaddr_un){ 0 }.sun_path)) {
        cli_fail(error,
                 "%s is too long for a socket's path; shorten --name or "
                 "XDG_RUNTIME_DIR",
                 path);
        return NULL;
    }
    lock = claim(parent, path, name, error);
    janitor = lock < 0 ? NULL : start_janitor(path, lock, error);
    if (!janitor) {
        return NULL;
    }
    dir = g_new(RunDir, 1);
    *dir = (RunDir){ g_steal_pointer(&path), janitor };
    return dir;
}

void run_dir_free(RunDir *dir)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(dir->janitor), NULL,
                          NULL);
    g_subprocess_wait(dir->janitor, NULL, NULL);
    g_object_unref(dir->janitor);
    g_free(dir->path);
    g_free(dir);
}

char *run_dir_file(const RunDir *dir, const char *format, ...)
{
    g_autofree char *name = NULL;
    va_list args;

    va_start(args, format);
    name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_build_filename(dir->path, name, NULL);
}
