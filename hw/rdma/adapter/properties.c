/*
 * The properties that mean the same on every adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/qdev-properties-system.h"
#include "hw/qdev-properties.h"
#include "hw/rdma/adapter/internal.h"
#include "qapi/error.h"
#include "qemu/cutils.h"

#define GUID_OUI_SHIFT 40
/* Ports take the GUIDs after the node's. */
#define GUID_PORT_BITS 3
#define GUID_DIGITS    16

/* In the first byte of a MAC address. */
#define MAC_GROUP 0x01
#define MAC_LOCAL 0x02

/* Commas belong to QEMU's option syntax. */
#define LIST_SEPARATORS ":+ "

static const Property properties[] = {
    DEFINE_PROP_STRING("model", RdmaAdapter, properties.model),
    DEFINE_PROP_UINT8("ports", RdmaAdapter, properties.ports, 1),
    DEFINE_PROP_STRING("link", RdmaAdapter, properties.link[0]),
    DEFINE_PROP_STRING("link2", RdmaAdapter, properties.link[1]),
    DEFINE_PROP_STRING("fabric", RdmaAdapter, properties.fabric),
    DEFINE_PROP_STRING("guid", RdmaAdapter, properties.guid),
    DEFINE_PROP_STRING("fw-version", RdmaAdapter, properties.firmware_version),
    DEFINE_PROP_STRING("caps-off", RdmaAdapter, properties.capabilities_off),
    DEFINE_PROP_STRING("control", RdmaAdapter, properties.control),
    DEFINE_PROP_STRING("fault", RdmaAdapter, properties.fault),
    DEFINE_PROP_BOOL("strict", RdmaAdapter, properties.strict, false),
};

static const Property ethernet_properties[] = {
    DEFINE_PROP_NETDEV("netdev", RdmaAdapter, properties.nic[0].peers),
    DEFINE_PROP_NETDEV("netdev2", RdmaAdapter, properties.nic[1].peers),
    DEFINE_PROP_MACADDR("mac", RdmaAdapter, properties.nic[0].macaddr),
    DEFINE_PROP_MACADDR("mac2", RdmaAdapter, properties.nic[1].macaddr),
};

static const char *const descriptions[][2] = {
    { "model", "which card of the family" },
    { "ports", "number of ports" },
    { "link", "link type of the ports: ib or eth, where the card has it" },
    { "link2", "link type of the second port, if it differs" },
    { "fabric", "socket of an 'rdmasim fabric'; a private switch without it" },
    { "guid", "node GUID, as 16 hexadecimal digits; random without it" },
    { "fw-version", "firmware version to report, as MAJOR.MINOR.PATCH" },
    { "caps-off", "capabilities to hide, separated by ':'" },
    { "control", "socket to create for 'rdmasim trace', 'inspect' and others" },
    { "fault", "faults to inject from the start, separated by '+'" },
    { "strict", "end QEMU with status 3 when the driver breaks a rule" },
};

static const char *const ethernet_descriptions[] = {
    "network backend of the first port, in place of the fabric",
    "network backend of the second port",
    "MAC address of the first port; made from its GUID without it",
    "MAC address of the second port",
};

void rdma_adapter_class_add_properties(DeviceClass *class)
{
    device_class_set_props(class, properties);
    for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++) {
        object_class_property_set_description(
            OBJECT_CLASS(class), descriptions[i][0], descriptions[i][1]);
    }
}

void rdma_adapter_add_ethernet_properties(Object *object)
{
    QEMU_BUILD_BUG_ON(ARRAY_SIZE(ethernet_descriptions) !=
                      ARRAY_SIZE(ethernet_properties));

    if (!RDMA_ADAPTER_GET_CLASS(object)->steer_frame) {
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(ethernet_properties); i++) {
        qdev_property_add_static(DEVICE(object), &ethernet_properties[i]);
        object_property_set_description(object, ethernet_properties[i].name,
                                        ethernet_descriptions[i]);
    }
}

static bool choose_model(RdmaAdapter *adapter, Error **errp)
{
    const char *wanted = adapter->properties.model;
    g_autoptr(GString) known = g_string_new(NULL);

    for (const RdmaModel *model = adapter->class->models; model->name;
         model++) {
        if (!wanted || !g_ascii_strcasecmp(wanted, model->name)) {
            adapter->model = model;
            adapter->firmware = model->firmware ?: adapter->class->firmware;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               model->name);
    }
    error_setg(errp, "model=%s is unknown; the models are %s", wanted,
               known->str);
    return false;
}

static bool has_mac(const NICConf *nic)
{
    return !buffer_is_zero(&nic->macaddr, sizeof(nic->macaddr));
}

static bool choose_ports(RdmaAdapter *adapter, Error **errp)
{
    const RdmaAdapterProperties *given = &adapter->properties;

    if (given->ports < 1 || given->ports > adapter->model->max_ports) {
        error_setg(errp, "ports=%u is out of range; model %s has 1 to %u",
                   given->ports, adapter->model->name,
                   adapter->model->max_ports);
        return false;
    }
    if (given->ports < 2 && (given->link[1] || given->nic[1].peers.ncs[0] ||
                             has_mac(&given->nic[1]))) {
        error_setg(errp, "%s2= needs ports=2",
                   given->link[1]            ? "link"
                   : has_mac(&given->nic[1]) ? "mac"
                                             : "netdev");
        return false;
    }
    adapter->port_count = given->ports;
    return true;
}

/* As ibstat, ibv_devinfo and ip print them. */
static bool parse_guid(const char *text, uint64_t *guid)
{
    bool prefixed = !g_ascii_strncasecmp(text, "0x", 2);
    g_auto(GStrv) groups = g_strsplit(prefixed ? text + 2 : text, ":", 0);
    g_autofree char *digits = g_strjoinv("", groups);

    if (g_strv_length(groups) > 1 && strlen(digits) != GUID_DIGITS) {
        return false;
    }
    return g_ascii_string_to_unsigned(
        digits, 16, 1, UINT64_MAX - IB_MAX_ADAPTER_PORTS, guid, NULL);
}

static bool choose_guid(RdmaAdapter *adapter, Error **errp)
{
    const char *text = adapter->properties.guid;

    if (!text) {
        /* Not from QEMU's -seed, which two instances may share. */
        GRand *random = g_rand_new();

        adapter->guid = (uint64_t)adapter->model->oui << GUID_OUI_SHIFT |
                        (uint64_t)g_rand_int(random) << GUID_PORT_BITS;
        g_rand_free(random);
    } else if (!parse_guid(text, &adapter->guid)) {
        error_setg(errp,
                   "guid=%s is not a GUID; write a hexadecimal number other "
                   "than 0, such as 0x0002c90300001230 or 0002:c903:0000:1230",
                   text);
        return false;
    }
    return true;
}

/* A netdev implies Ethernet; the second port follows the first's link=. */
static bool choose_link(RdmaAdapter *adapter, unsigned index, Error **errp)
{
    const RdmaAdapterProperties *given = &adapter->properties;
    const NICPeers *netdev = &given->nic[index].peers;
    const char *own = given->link[index];
    const char *usual = adapter->class->ethernet_only ? "eth" : "ib";
    const char *link = own ?: netdev->ncs[0] ? "eth" : given->link[0] ?: usual;
    const char *suffix = index ? "2" : "";
    bool ethernet = !g_ascii_strcasecmp(link, "eth");

    if (ethernet ? !adapter->class->steer_frame
                 : g_ascii_strcasecmp(link, usual)) {
        bool both =
            adapter->class->steer_frame && !adapter->class->ethernet_only;

        error_setg(errp, "link%s=%s is not available; the link type is %s%s",
                   suffix, link, usual, both ? " or eth" : "");
    } else if (!ethernet && netdev->ncs[0]) {
        error_setg(errp, "netdev%s= needs link%s=eth", suffix, suffix);
    } else if (netdev->queues > 1) {
        error_setg(errp, "netdev%s= has %d queues; a port takes one", suffix,
                   netdev->queues);
    } else {
        adapter->starts_as_ethernet[index] = ethernet;
        return true;
    }
    return false;
}

/* Not QEMU's default, which is the same in every instance. */
static bool choose_mac(RdmaAdapter *adapter, unsigned index, Error **errp)
{
    NICConf *nics = adapter->properties.nic;
    uint8_t *mac = nics[index].macaddr.a;
    uint8_t guid[sizeof(adapter->guid)];

    if (!has_mac(&nics[index])) {
        stq_be_p(guid, adapter->guid + index + 1);
        memcpy(mac, guid + sizeof(guid) - sizeof(MACAddr), sizeof(MACAddr));
        mac[0] = MAC_LOCAL;
    }
    if (mac[0] & MAC_GROUP) {
        error_setg(errp, "mac%s= is a multicast address", index ? "2" : "");
        return false;
    }
    if (index && !memcmp(mac, nics[0].macaddr.a, sizeof(MACAddr))) {
        error_setg(errp, "mac2= is the address of the first port");
        return false;
    }
    return true;
}

static bool choose_links(RdmaAdapter *adapter, Error **errp)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        if (!choose_link(adapter, i, errp) || !choose_mac(adapter, i, errp)) {
            return false;
        }
    }
    return true;
}

static bool choose_firmware_version(RdmaAdapter *adapter, Error **errp)
{
    const char *text = adapter->properties.firmware_version;
    g_auto(GStrv) parts = NULL;
    uint64_t numbers[3];
    bool valid;

    adapter->firmware_version = adapter->model->firmware_version;
    if (!text) {
        return true;
    }
    parts = g_strsplit(text, ".", 0);
    valid = g_strv_length(parts) == ARRAY_SIZE(numbers);
    for (size_t i = 0; valid && i < ARRAY_SIZE(numbers); i++) {
        valid = g_ascii_string_to_unsigned(parts[i], 10, 0, UINT16_MAX,
                                           &numbers[i], NULL);
    }
    if (!valid) {
        error_setg(errp,
                   "fw-version=%s is not three numbers up to 65535, such as "
                   "2.42.5000",
                   text);
        return false;
    }
    adapter->firmware_version =
        (RdmaFirmwareVersion){ numbers[0], numbers[1], numbers[2] };
    return true;
}

static bool hide_capability(RdmaAdapter *adapter, const char *name,
                            Error **errp)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const RdmaNamedValue *capability = adapter->class->capabilities;
         capability && capability->name; capability++) {
        if (!g_ascii_strcasecmp(name, capability->name)) {
            adapter->capabilities_off |= capability->value;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               capability->name);
    }
    error_setg(errp, "caps-off: '%s' is unknown; the capabilities are %s", name,
               known->str);
    return false;
}

static bool choose_capabilities(RdmaAdapter *adapter, Error **errp)
{
    g_auto(GStrv) names = g_strsplit_set(
        adapter->properties.capabilities_off ?: "", LIST_SEPARATORS, 0);

    for (char **name = names; *name; name++) {
        if (**name && !hide_capability(adapter, *name, errp)) {
            return false;
        }
    }
    return true;
}

bool rdma_adapter_apply_properties(RdmaAdapter *adapter, Error **errp)
{
    g_free(adapter->name);
    adapter->name =
        g_strdup(DEVICE(adapter)->id ?: object_get_typename(OBJECT(adapter)));
    return choose_model(adapter, errp) && choose_ports(adapter, errp) &&
           choose_guid(adapter, errp) && choose_links(adapter, errp) &&
           choose_firmware_version(adapter, errp) &&
           choose_capabilities(adapter, errp);
}
