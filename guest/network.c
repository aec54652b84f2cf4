/*
 * Configures network interfaces, with no help from the root's programs.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>

#include "agent.h"

#define NETMASK "255.255.255.0"

static void control(unsigned long code, void *argument, const char *name)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (fd < 0) {
        die("the kernel lacks CONFIG_INET");
    }
    if (ioctl(fd, code, argument) < 0) {
        die("cannot configure %s: %m", name);
    }
    close(fd);
}

static void configure(unsigned long code, const char *name,
                      struct ifreq *request)
{
    snprintf(request->ifr_name, IFNAMSIZ, "%s", name);
    control(code, request, name);
}

static struct sockaddr parse_address(const char *address)
{
    union {
        struct sockaddr any;
        struct sockaddr_in inet;
    } parsed = { .inet.sin_family = AF_INET };

    inet_pton(AF_INET, address, &parsed.inet.sin_addr);
    return parsed.any;
}

char *link_by_mac(const char *mac)
{
    AUTO_GLOB glob_t links = find("/sys/class/net/*");

    for (size_t i = 0; i < links.gl_pathc; i++) {
        if (file_says(links.gl_pathv[i], "address", mac)) {
            return text("%s", basename(links.gl_pathv[i]));
        }
    }
    die("a network card is missing; the kernel needs CONFIG_VIRTIO_NET");
}

void link_up(const char *name)
{
    struct ifreq request = { 0 };

    configure(SIOCGIFFLAGS, name, &request);
    request.ifr_flags |= IFF_UP;
    configure(SIOCSIFFLAGS, name, &request);
}

void link_set_mtu(const char *name, int mtu)
{
    configure(SIOCSIFMTU, name, &(struct ifreq){ .ifr_mtu = mtu });
}

void link_set_address(const char *name, const char *address)
{
    configure(SIOCSIFADDR, name,
              &(struct ifreq){ .ifr_addr = parse_address(address) });
    configure(SIOCSIFNETMASK, name,
              &(struct ifreq){ .ifr_netmask = parse_address(NETMASK) });
}

/* Starts the card that the settings NAME-mac and NAME-address describe. */
static void start_card(const char *name)
{
    AUTO_FREE char *mac = read_text(GUEST_SETTINGS "/%s-mac", name);
    AUTO_FREE char *address = read_text(GUEST_SETTINGS "/%s-address", name);
    AUTO_FREE char *old_name = link_by_mac(mac);
    struct ifreq request = { 0 };

    snprintf(request.ifr_newname, IFNAMSIZ, "%s", name);
    configure(SIOCSIFNAME, old_name, &request);
    link_set_address(name, address);
    link_up(name);
}

/* Otherwise link-local addresses are unusable for the first second or two. */
static void skip_duplicate_address_detection(void)
{
    AUTO_GLOB glob_t knobs = find("/proc/sys/net/ipv6/conf/*/accept_dad");

    for (size_t i = 0; i < knobs.gl_pathc; i++) {
        int fd = open(knobs.gl_pathv[i], O_WRONLY | O_CLOEXEC);

        write_all(fd, "0", 1);
        close(fd);
    }
}

void network_start(void)
{
    AUTO_FREE char *hostname = setting("hostname");
    AUTO_FREE char *gateway = setting("gateway");

    if (sethostname(hostname, strlen(hostname)) < 0) {
        die("cannot set the host name: %m");
    }
    skip_duplicate_address_detection();
    link_up("lo");
    start_card("mgmt0");
    if (gateway) {
        struct rtentry route = {
            .rt_dst = parse_address("0.0.0.0"),
            .rt_genmask = parse_address("0.0.0.0"),
            .rt_gateway = parse_address(gateway),
            .rt_flags = RTF_UP | RTF_GATEWAY,
        };

        start_card("net0");
        control(SIOCADDRT, &route, "the default route");
    }
}
