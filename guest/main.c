/*
 * Picks the agent's role from the name it was started by.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/socket.h>
#include <sys/un.h>

#include "agent.h"

#define GCOV_DATA "/sys/kernel/debug/gcov"

static int ask_init(char request)
{
    struct sockaddr_un address = { AF_UNIX, REQUEST_SOCKET };
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        write(fd, &request, 1) != 1 || read(fd, &request, 1) != 1) {
        die("the command that this belongs to has ended");
    }
    return EXIT_SUCCESS;
}

static int barrier_main(int argc, char **argv)
{
    return ask_init(REQUEST_BARRIER);
}

static int reboot_main(int argc, char **argv)
{
    return ask_init(REQUEST_REBOOT);
}

static int coverage_main(int argc, char **argv)
{
    AUTO_FREE char *reset = NULL;

    if (argc != 2) {
        die("name one folder");
    }
    if (access(GCOV_DATA, F_OK) < 0) {
        die("the kernel lacks CONFIG_GCOV_KERNEL");
    }
    copy_tree(AT_FDCWD, GCOV_DATA, argv[1]);
    reset = text("%s/reset", argv[1]);
    unlink(reset);
    return EXIT_SUCCESS;
}

static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *operands; /* NULL if it takes none */
    const char *summary;
} commands[] = {
    { "rdmasim-barrier", barrier_main, NULL,
      "Waits until every node has called it." },
    { "rdmasim-coverage", coverage_main, "FOLDER",
      "Copies the kernel's gcov data." },
    { "rdmasim-down", down_main, NULL,
      "Stops OpenSM and unloads the adapter's drivers." },
    { "rdmasim-inject", inject_main,
      "[--device N] [FAULT... | --clear | --remove ID]",
      "Makes this node's adapter fail, as 'rdmasim inject' does." },
    { "rdmasim-reboot", reboot_main, NULL,
      "Reboots this node, whose command then starts again." },
    { "rdmasim-up", up_main, "[--load-only | --no-wait] [-- COMMAND...]",
      "Loads the drivers, starts OpenSM and waits for active ports." },
};

int main(int argc, char **argv)
{
    if (getpid() == 1) {
        init_main();
    }
    for (size_t i = 0; i < LENGTH_OF(commands); i++) {
        if (strcmp(program_invocation_short_name, commands[i].name) != 0) {
            continue;
        }
        if (argc > 1 && strcmp(argv[1], "--help") == 0) {
            printf("Usage: %s %s\n%s\n", commands[i].name,
                   commands[i].operands ?: "", commands[i].summary);
            return EXIT_SUCCESS;
        }
        if (argc > 1 && !commands[i].operands) {
            die("takes no arguments");
        }
        return commands[i].main(argc, argv);
    }
    die("this program is for the guests of 'rdmasim run'");
}
