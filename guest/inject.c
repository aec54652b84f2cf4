/*
 * rdmasim-inject: asks the tool for faults in this node's adapters.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/random.h>

#include "agent.h"

enum {
    BUSY_WAIT_SECONDS = 60, /* only one process can have the port open */
};

static void send_request(int port, const char *tag, char **words)
{
    AUTO_FREE char *request = NULL;
    size_t length;
    FILE *line = open_memstream(&request, &length);

    /* The newline ends whatever a caller that was killed left unfinished. */
    fprintf(line, "\n%s", tag);
    for (; *words; words++) {
        fputc('\t', line);
        for (const char *c = *words; *c; c++) {
            fputc(*c == '\n' ? ';' : *c, line);
        }
    }
    fputc('\n', line);
    fclose(line);
    if (!write_all(port, request, length)) {
        die("cannot write to the host: %m");
    }
}

int inject_main(int argc, char **argv)
{
    int port = open_port(FAULT_PORT_NAME, BUSY_WAIT_SECONDS);
    FILE *replies = fdopen(port, "r");
    AUTO_FREE char *tag = NULL;
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    uint32_t nonce = getpid();

    if (!replies) {
        die("cannot open the port to the host: %m");
    }
    (void)!getrandom(&nonce, sizeof(nonce), GRND_NONBLOCK);
    tag = text("%08x", nonce);
    send_request(port, tag, argv + 1);
    while (getline(&line, &size, replies) > 0) {
        const char *reply = line + strlen(tag) + 1;

        if (strncmp(line, tag, strlen(tag)) != 0) {
            continue;
        }
        line[strcspn(line, "\n")] = '\0';
        if (*reply == FAULT_DONE) {
            return EXIT_SUCCESS;
        }
        if (*reply == FAULT_FAILED) {
            die("%s", reply + 1);
        }
        puts(reply + 1);
    }
    die("the host has gone");
}
