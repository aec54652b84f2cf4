/*
 * rdmasim fabric: a switch for adapters and stream netdevs to join.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdio.h>

#include "cli.h"
#include "fabric-service.h"
#include "hw/rdma/switch.h"
#include "service.h"

static bool serve(Service *service, const char *path, GError **error)
{
    RdmaSwitch *sw = rdma_switch_new(&service->host);
    bool listening = rdma_switch_listen(sw, path, error);

    if (listening) {
        /* Scripts wait for this line. */
        printf("listening on %s and %s.eth\n", path, path);
        fflush(stdout);
        service_run(service);
    }
    rdma_switch_free(sw);
    service_destroy(service);
    return listening;
}

int fabric_main(int argc, char **argv)
{
    gboolean verbose = false;
    gboolean managed = false;
    gboolean daemon = false;
    const GOptionEntry entries[] = {
        { "sm", 0, 0, G_OPTION_ARG_NONE, &managed,
          "Also run a subnet manager, so that ports become active", NULL },
        { "daemon", 0, 0, G_OPTION_ARG_NONE, &daemon,
          "Go to the background once ready, and print the process id", NULL },
        { "verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
          "Say why each packet that the switch drops is dropped", NULL },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    Service service = { 0 };

    cli_parse(
        &argc, &argv, "PATH",
        "Runs an InfiniBand and Ethernet switch until it is interrupted.\n"
        "Adapters join it with fabric=PATH, and any other network card "
        "with\n"
        "-netdev stream,id=ID,addr.type=unix,addr.path=PATH.eth",
        entries, NULL);
    if (argc != 2) {
        cli_message("give one PATH for the fabric's socket; see 'rdmasim "
                    "fabric --help'");
        return EXIT_USAGE;
    }
    if (verbose && (managed || daemon)) {
        cli_message("--verbose works only without --sm and --daemon");
        return EXIT_USAGE;
    }
    if (daemon) {
        return fabric_start_daemon(argv[1], managed);
    }
    if (managed) {
        return fabric_run_managed(argv[1]);
    }
    service.show_drops = verbose;
    if (!service_init(&service, &error) || !serve(&service, argv[1], &error)) {
        cli_message("%s", error->message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
