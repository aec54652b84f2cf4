/*
 * Small helpers for files and processes; the agent has only the C library.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <dirent.h>
#include <stdarg.h>
#include <time.h>

#include "agent.h"

enum {
    COPY_CHUNK = 64 * 1024,
    MAX_WORDS = 64,
    POLL_INTERVAL_US = 20 * 1000,
};

/* Formats the calling function's variable arguments into @result. */
#define FORMAT_INTO(result, format)                                            \
    do {                                                                       \
        va_list args;                                                          \
        va_start(args, format);                                                \
        if (vasprintf(&(result), format, args) < 0) {                          \
            abort();                                                           \
        }                                                                      \
        va_end(args);                                                          \
    } while (0)

void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

void die(const char *format, ...)
{
    char *message;

    FORMAT_INTO(message, format);
    if (getpid() != 1) {
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
        exit(EXIT_FAILURE);
    }
    /* Exiting would bury the message under a panic. */
    fprintf(stderr, "\n" AGENT_FATAL_PREFIX "%s\n", message);
    for (;;) {
        pause();
    }
}

char *text(const char *format, ...)
{
    char *result;

    FORMAT_INTO(result, format);
    return result;
}

char *read_text(const char *format, ...)
{
    AUTO_FREE char *path = NULL;
    char buffer[PATH_MAX];
    ssize_t length;
    int fd;

    FORMAT_INTO(path, format);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    length = read(fd, buffer, sizeof(buffer));
    close(fd);
    if (length > 0 && buffer[length - 1] == '\n') {
        length--;
    }
    return length < 0 ? NULL : strndup(buffer, length);
}

bool file_says(const char *folder, const char *name, const char *start)
{
    AUTO_FREE char *value = read_text("%s/%s", folder, name);

    return value && strncmp(value, start, strlen(start)) == 0;
}

glob_t find(const char *format, ...)
{
    AUTO_FREE char *pattern = NULL;
    glob_t found = { 0 };

    FORMAT_INTO(pattern, format);
    glob(pattern, 0, NULL, &found);
    return found;
}

char *setting(const char *name)
{
    return read_text(GUEST_SETTINGS "/%s", name);
}

bool has_setting(const char *name)
{
    AUTO_FREE char *value = setting(name);

    return value != NULL;
}

void make_folders(const char *path)
{
    AUTO_FREE char *copy = text("%s/", path);

    for (char *end = copy; (end = strchr(end + 1, '/'));) {
        *end = '\0';
        mkdir(copy, 0755);
        *end = '/';
    }
}

bool write_all(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)data + done, length - done);

        if (count < 0) {
            return false;
        }
        done += count;
    }
    return true;
}

static void copy_file(int folder, const char *name, const char *to, mode_t mode)
{
    static char buffer[COPY_CHUNK];
    int in = openat(folder, name, O_RDONLY);
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL, mode);
    ssize_t length;

    do {
        length = read(in, buffer, sizeof(buffer));
        if (out < 0 || length < 0 || !write_all(out, buffer, length)) {
            die("cannot write %s: %m", to);
        }
    } while (length > 0);
    close(in);
    close(out);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
void copy_tree(int from_fd, const char *from, const char *to)
{
    int fd = openat(from_fd, from, O_RDONLY | O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;

    if (!folder) {
        die("cannot read %s: %m", from);
    }
    make_folders(to);
    while ((entry = readdir(folder))) {
        const char *name = entry->d_name;
        AUTO_FREE char *path = text("%s/%s", to, name);
        char target[PATH_MAX] = "";
        struct stat info;

        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW) < 0) {
            continue;
        }
        if (S_ISDIR(info.st_mode)) {
            copy_tree(fd, name, path);
            continue;
        }
        unlink(path);
        if (!S_ISLNK(info.st_mode)) {
            copy_file(fd, name, path, info.st_mode);
        } else if (readlinkat(fd, name, target, sizeof(target) - 1) < 0 ||
                   symlink(target, path) < 0) {
            die("cannot write %s: %m", path);
        }
    }
    closedir(folder);
}

bool keep_waiting(double *start, int seconds)
{
    struct timespec time;
    double now;

    clock_gettime(CLOCK_MONOTONIC, &time);
    now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (*start == 0) {
        *start = now;
    }
    usleep(POLL_INTERVAL_US);
    return now - *start < seconds;
}

void execute(char *const argv[])
{
    execvp(argv[0], argv);
    if (errno == ENOENT) {
        fprintf(stderr, "%s: command not found in the guest\n", argv[0]);
        _exit(STATUS_NOT_FOUND);
    }
    fprintf(stderr, "%s: %m\n", argv[0]);
    _exit(STATUS_CANNOT_EXECUTE);
}

void run_words(const char *format, ...)
{
    AUTO_FREE char *command = NULL;
    int status;
    pid_t pid;

    FORMAT_INTO(command, format);
    pid = fork();
    if (pid == 0) {
        char *argv[MAX_WORDS + 1] = { strtok(command, " ") };

        for (int i = 1; i < MAX_WORDS; i++) {
            argv[i] = strtok(NULL, " ");
        }
        execute(argv);
    }
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0) {
        die("'%s' failed", command);
    }
}
