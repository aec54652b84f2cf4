/*
 * rdmasim-up and rdmasim-down: drivers, addresses and the wait for the ports.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <net/if_arp.h>

#include "agent.h"

#define DEVICES "/sys/class/infiniband"

enum {
    ETHERNET_MTU = 9000,
    DEVICE_WAIT_SECONDS = 5,
    PORT_WAIT_SECONDS = 120,
};

/* Calls @action for each Soft-RoCE device, with the MAC of its card. */
static void for_each_rxe(void (*action)(const char *name, const char *mac))
{
    AUTO_GLOB glob_t cards = find(GUEST_SETTINGS "/rxe[0-9]*");

    for (size_t i = 0; i < cards.gl_pathc; i++) {
        AUTO_FREE char *mac = read_text("%s", cards.gl_pathv[i]);

        action(basename(cards.gl_pathv[i]), mac);
    }
}

static bool device_exists(const char *name)
{
    AUTO_FREE char *path = text(DEVICES "/%s", name);

    return access(path, F_OK) == 0;
}

static void add_rxe(const char *name, const char *mac)
{
    AUTO_FREE char *link = link_by_mac(mac);

    if (!device_exists(name)) {
        link_set_mtu(link, ETHERNET_MTU);
        link_up(link);
        run_words("rdma link add %s type rxe netdev %s", name, link);
    }
}

static void delete_rxe(const char *name, const char *mac)
{
    if (device_exists(name)) {
        run_words("rdma link delete %s", name);
    }
}

static void modprobe(const char *option, const char *list)
{
    AUTO_FREE char *modules = setting(list);

    if (modules && *modules) {
        run_words("modprobe %s %s", option, modules);
    }
}

/* Modules may be built in, so the kernel is asked what it has got. */
static void require_driver(void)
{
    AUTO_FREE char *driver = setting("driver");
    AUTO_FREE char *kconfig = setting("driver-kconfig");
    AUTO_GLOB glob_t loaded = find("/sys/module/%s", driver);

    if (!loaded.gl_pathc) {
        fprintf(stderr, "rdmasim-up: the kernel lacks %s\n", kconfig);
        exit(STATUS_NO_DRIVER);
    }
}

static void wait_for_devices(void)
{
    AUTO_FREE char *count = setting("devices");
    size_t wanted = strtoul(count, NULL, 10);
    double start = 0;

    for (;;) {
        AUTO_GLOB glob_t devices = find(DEVICES "/*");

        if (devices.gl_pathc >= wanted) {
            return;
        }
        if (!keep_waiting(&start, DEVICE_WAIT_SECONDS)) {
            require_driver();
            die("the driver registered %zu of %zu RDMA devices",
                devices.gl_pathc, wanted);
        }
    }
}

static char *first_device(void)
{
    AUTO_FREE char *prefix = setting("device-prefix");
    AUTO_GLOB glob_t named = find(DEVICES "/%s*", prefix);

    return named.gl_pathc ? text("%s", basename(named.gl_pathv[0])) : NULL;
}

/* The network interface of a device's first port, or NULL. */
static char *first_link(const char *device)
{
    AUTO_GLOB glob_t links = find(DEVICES "/%s/device/net/*", device);
    char *parent = read_text(DEVICES "/%s/parent", device);

    for (size_t i = 0; !parent && i < links.gl_pathc; i++) {
        if (file_says(links.gl_pathv[i], "dev_port", "0")) {
            return text("%s", basename(links.gl_pathv[i]));
        }
    }
    return parent;
}

void adapter_export_names(void)
{
    AUTO_FREE char *device = first_device();
    AUTO_FREE char *link = device ? first_link(device) : NULL;

    if (device) {
        setenv("RDMASIM_DEVICE", device, true);
    }
    if (link) {
        setenv("RDMASIM_NETDEV", link, true);
    }
}

/* @devices is a pattern; @hardware is ARPHRD_ETHER or ARPHRD_INFINIBAND. */
static void start_links(const char *devices, int hardware)
{
    AUTO_GLOB glob_t links = find("%s/net/*", devices);

    for (size_t i = 0; i < links.gl_pathc; i++) {
        const char *name = basename(links.gl_pathv[i]);
        AUTO_FREE char *type = read_text("%s/type", links.gl_pathv[i]);

        if (!type || strtol(type, NULL, 10) != hardware) {
            continue;
        }
        /* IPoIB takes its MTU from the subnet manager. */
        if (hardware == ARPHRD_ETHER) {
            link_set_mtu(name, ETHERNET_MTU);
        }
        link_up(name);
    }
}

/* Such a driver registers its RDMA device when the interface first goes up. */
static void start_early_links(void)
{
    AUTO_FREE char *driver = setting("link-first-driver");

    if (driver) {
        AUTO_FREE char *cards = text("/sys/bus/pci/drivers/%s/*:*", driver);

        start_links(cards, ARPHRD_ETHER);
    }
}

static void set_address(void)
{
    AUTO_FREE char *address = setting("rdma-address");
    const char *link = getenv("RDMASIM_NETDEV");

    if (link) {
        link_set_address(link, address);
    }
}

/* These two say what is not ready yet, or return NULL. */
static char *pending_port(void)
{
    AUTO_GLOB glob_t ports = find(DEVICES "/*/ports/*");

    for (size_t i = 0; i < ports.gl_pathc; i++) {
        const char *port = ports.gl_pathv[i];

        if (!file_says(port, "state", "4: ACTIVE")) {
            AUTO_FREE char *state = read_text("%s/state", port);
            AUTO_FREE char *physical = read_text("%s/phys_state", port);

            return text("%s is not active (state %s, physical state %s)",
                        port + sizeof(DEVICES), state, physical);
        }
    }
    return NULL;
}

static char *pending_link(void)
{
    const char *link = getenv("RDMASIM_NETDEV");
    AUTO_FREE char *folder = text("/sys/class/net/%s", link ?: "lo");

    if (link && !file_says(folder, "carrier", "1")) {
        return text("%s has no carrier", link);
    }
    return NULL;
}

static void wait_for(char *(*find_pending)(void))
{
    double start = 0;

    for (;;) {
        AUTO_FREE char *pending = find_pending();

        if (!pending) {
            return;
        }
        opensm_check();
        if (!keep_waiting(&start, PORT_WAIT_SECONDS)) {
            die("after %d s, %s", PORT_WAIT_SECONDS, pending);
        }
    }
}

/*
 * An Ethernet port is active only while its interface is up.  IPoIB is the
 * other way round: started too early, it backs off for seconds.
 */
static void start_ports(bool wait)
{
    start_early_links();
    if (wait) {
        wait_for_devices();
    }
    adapter_export_names();
    opensm_start();
    start_links(DEVICES "/*/device", ARPHRD_ETHER);
    if (wait) {
        wait_for(pending_port);
    }
    start_links(DEVICES "/*/device", ARPHRD_INFINIBAND);
    set_address();
    if (wait) {
        wait_for(pending_link);
    }
}

static bool take_flag(char ***cursor, const char *flag)
{
    bool present = **cursor && strcmp(**cursor, flag) == 0;

    *cursor += present;
    return present;
}

int up_main(int argc, char **argv)
{
    char **rest = argv + 1;
    bool load_only = take_flag(&rest, "--load-only");
    bool wait = !take_flag(&rest, "--no-wait");

    if (!take_flag(&rest, "--") && *rest) {
        die("does not know '%s'", *rest);
    }
    modprobe("-a", "load");
    for_each_rxe(add_rxe);
    if (!load_only) {
        start_ports(wait);
    }
    if (*rest) {
        execute(rest);
    }
    return EXIT_SUCCESS;
}

int down_main(int argc, char **argv)
{
    opensm_stop();
    for_each_rxe(delete_rxe);
    modprobe("-r", "unload");
    return EXIT_SUCCESS;
}
