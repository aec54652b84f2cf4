/*
 * The tables that 'rdmasim inspect' shows. Members of a row's "details" are
 * for programs, and left out of printed tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "hw/rdma/transport.h"
#include "system/runstate.h"

#define PAGE_ROWS 128
#define MANY_KEYS 1024

/* Either a row for each of the engine's objects, or one list of bounded size.
 */
typedef struct Table {
    const char *name;
    RdmaResource resource;
    json_t *(*describe)(RdmaAdapter *adapter, void *object);
    void (*list)(RdmaAdapter *adapter, json_t *rows);
} Table;

#define HEX(value)        rdma_json_hex(value)
#define NUMBER(value)     ((json_int_t)(value))
#define NUMBER_OF(object) ((object) ? HEX((object)->number) : json_null())

GHashTable *rdma_adapter_objects(RdmaAdapter *adapter, RdmaResource resource)
{
    GHashTable *const tables[RDMA_RESOURCE_COUNT] = {
        [RDMA_RESOURCE_QP] = adapter->engine.qps,
        [RDMA_RESOURCE_CQ] = adapter->engine.cqs,
        [RDMA_RESOURCE_SRQ] = adapter->engine.srqs,
        [RDMA_RESOURCE_KEY] = adapter->engine.keys,
        [RDMA_RESOURCE_AH] = adapter->engine.ahs,
    };

    return tables[resource];
}

static void list_adapter(RdmaAdapter *adapter, json_t *rows)
{
    const RdmaFirmwareVersion *version = &adapter->firmware_version;
    g_autofree char *fabric = rdma_adapter_fabric_path(adapter);
    g_autofree char *path = g_canonicalize_filename(fabric, NULL);

    json_array_append_new(
        rows,
        json_pack(
            "{ss ss so so ss so ss s{sb so}}", "adapter",
            object_get_typename(OBJECT(adapter)), "model", adapter->model->name,
            "guid", json_sprintf("0x%016" PRIx64, adapter->guid), "firmware",
            json_sprintf("%u.%u.%u", version->major, version->minor,
                         version->patch),
            "state",
            adapter->engine.dead ? "dead"
                                 : rdma_value_name(adapter->firmware->states,
                                                   adapter->firmware_state),
            "unanswered", rdma_adapter_held_calls(adapter), "guest",
            runstate_is_running() ? "running" : "stopped", "details", "strict",
            adapter->properties.strict, "fabric", rdma_json_text(path)));
}

const char *rdma_port_state_name(IbPortState state)
{
    static const RdmaNamedValue names[] = {
        { "DOWN", IB_PORT_DOWN },
        { "INIT", IB_PORT_INIT },
        { "ARMED", IB_PORT_ARMED },
        { "ACTIVE", IB_PORT_ACTIVE },
        { 0 },
    };

    return rdma_value_name(names, state);
}

static json_t *describe_ethernet_port(const RdmaEthernetPort *port)
{
    RdmaAdapter *adapter = port->adapter;
    g_autofree char *mac = qemu_mac_strdup_printf(
        adapter->properties.nic[port->number - 1].macaddr.a);

    return json_pack(
        "{si ss ss si sb}", "port", port->number, "state",
        rdma_port_state_name(rdma_adapter_port_state(adapter, port->number)),
        "mac", mac, "max_frame", (int)port->max_frame, "forced_down",
        adapter->debug.ports[port->number - 1].down);
}

static void list_ports(RdmaAdapter *adapter, json_t *rows)
{
    for (unsigned i = 0; i < adapter->port_count; i++) {
        const IbPort *port = ib_node_port(adapter->node, i + 1);

        if (rdma_adapter_port_type(adapter, i + 1) == RDMA_LINK_ETHERNET) {
            json_array_append_new(rows,
                                  describe_ethernet_port(adapter->ethernet[i]));
            continue;
        }
        json_array_append_new(
            rows,
            json_pack("{si ss so so si so sb}", "port", port->number, "state",
                      rdma_port_state_name(port->state), "lid", HEX(port->lid),
                      "sm_lid", HEX(port->sm_lid), "mtu", port->mtu, "guid",
                      json_sprintf("0x%016" PRIx64, port->guids[0]),
                      "forced_down", adapter->debug.ports[i].down));
    }
}

static json_t *describe_qp_details(const RdmaQp *qp)
{
    const RdmaQpAttributes *attributes = &qp->attributes;
    const RdmaQpCounters *counters = &qp->counters;

    return json_pack(
        "{so so so so si si so si si si si sI sI sI sI sI sI}", "pd",
        HEX(qp->pd), "send_cq", NUMBER_OF(qp->send_cq), "receive_cq",
        NUMBER_OF(qp->receive_cq), "srq", NUMBER_OF(qp->srq), "port",
        attributes->path.port, "pkey_index", attributes->pkey_index, "qkey",
        HEX(attributes->qkey), "mtu", attributes->mtu, "ack_timeout",
        attributes->ack_timeout, "retry_count", attributes->retry_count,
        "rnr_retry", attributes->rnr_retry, "sent_packets",
        NUMBER(counters->sent_packets), "sent_bytes",
        NUMBER(counters->sent_bytes), "received_packets",
        NUMBER(counters->received_packets), "received_bytes",
        NUMBER(counters->received_bytes), "retransmissions",
        NUMBER(counters->retransmissions), "rnr_naks",
        NUMBER(counters->rnr_naks));
}

void rdma_describe_ring(json_t *row, const char *name, uint32_t fetched,
                        uint32_t size)
{
    json_object_set_new(row, name,
                        size ? json_sprintf("%u/%u", fetched % size, size)
                             : json_null());
}

static json_t *describe_qp(RdmaAdapter *adapter, void *object)
{
    RdmaQp *qp = object;
    RdmaQpStatus status = rdma_qp_status(qp);
    bool has_peer = !rdma_qp_is_datagram(qp) && qp->state >= RDMA_QP_RTR;
    json_t *row = json_pack(
        "{so ss ss so? so? so so so si}", "qp", HEX(qp->number), "type",
        rdma_qp_type_name(qp->type), "state", rdma_qp_state_name(qp->state),
        "peer_lid", has_peer ? HEX(qp->attributes.path.dlid) : NULL, "peer_qp",
        has_peer ? HEX(qp->attributes.remote_qpn) : NULL, "send_psn",
        HEX(status.send_psn), "unacked_psn", HEX(status.unacked_psn),
        "receive_psn", HEX(status.receive_psn), "in_flight",
        status.outstanding);

    if (adapter->class->describe_qp) {
        adapter->class->describe_qp(qp, row);
    }
    json_object_set_new(row, "waiting_for", json_string(status.waiting_for));
    json_object_set_new(row, "details", describe_qp_details(qp));
    return row;
}

static json_t *describe_cq(RdmaAdapter *adapter, void *object)
{
    static const char *const arms[] = {
        [RDMA_DISARMED] = "no",
        [RDMA_ARMED_SOLICITED] = "solicited",
        [RDMA_ARMED] = "any",
    };
    RdmaCq *cq = object;

    return json_pack("{so sI sI sI ss si sb}", "cq", HEX(cq->number), "entries",
                     NUMBER(cq->capacity), "produced", NUMBER(cq->produced),
                     "consumed",
                     NUMBER(adapter->class->front->count_consumed(cq)), "armed",
                     arms[cq->arm], "users", cq->users, "failed", cq->failed);
}

static json_t *describe_srq(RdmaAdapter *adapter, void *object)
{
    RdmaSrq *srq = object;

    return json_pack(
        "{so so sI sI si sb}", "srq", HEX(srq->number), "pd", HEX(srq->pd),
        "posted", NUMBER(adapter->class->front->count_shared(srq)), "limit",
        NUMBER(srq->limit), "users", srq->users, "failed", srq->failed);
}

static json_t *describe_key(RdmaAdapter *adapter, void *object)
{
    static const char *const kinds[] = {
        [RDMA_KEY_PAGED] = "paged",
        [RDMA_KEY_PHYSICAL] = "physical",
        [RDMA_KEY_WINDOW] = "window",
        [RDMA_KEY_INDIRECT] = "indirect",
    };
    static const RdmaNamedValue rights[] = {
        { "read", RDMA_LOCAL_READ },
        { "write", RDMA_LOCAL_WRITE },
        { "remote-read", RDMA_REMOTE_READ },
        { "remote-write", RDMA_REMOTE_WRITE },
        { "atomic", RDMA_REMOTE_ATOMIC },
        { "bind", RDMA_WINDOW_BIND },
        { 0 },
    };
    const RdmaKey *key = object;

    return json_pack("{so ss so so so sb si so?}", "key", HEX(key->value),
                     "kind", kinds[key->kind], "pd", HEX(key->pd), "start",
                     HEX(key->start), "length", HEX(key->length), "valid",
                     !key->free, "windows", key->windows.length, "access",
                     rdma_json_flags(rights, key->access));
}

static json_t *describe_ah(RdmaAdapter *adapter, void *object)
{
    const RdmaAh *ah = object;
    const RdmaPath *path = &ah->path;

    return json_pack("{so so ss si so so si so so}", "ah", HEX(ah->number),
                     "pd", HEX(ah->pd), "roce",
                     path->framing == IB_FRAMING_ROCE_V2 ? "v2" : "v1",
                     "gid_index", path->gid_index, "dgid",
                     rdma_json_bytes(&path->dgid, sizeof(path->dgid)), "dmac",
                     HEX(path->ethernet.destination), "hop_limit",
                     path->hop_limit, "traffic_class", HEX(path->traffic_class),
                     "flow_label", HEX(path->flow_label));
}

void rdma_describe_objects(json_t *rows, const char *kind, uint64_t count)
{
    if (count) {
        json_array_append_new(
            rows, json_pack("{ss sI}", "kind", kind, "count", NUMBER(count)));
    }
}

static void list_objects(RdmaAdapter *adapter, json_t *rows)
{
    for (RdmaResource resource = RDMA_RESOURCE_QP;
         resource < RDMA_RESOURCE_COUNT; resource++) {
        rdma_describe_objects(
            rows, rdma_resource_name(resource),
            g_hash_table_size(rdma_adapter_objects(adapter, resource)));
    }
    if (adapter->class->list_objects) {
        adapter->class->list_objects(adapter, rows);
    }
}

static void list_flows(RdmaAdapter *adapter, json_t *rows)
{
    if (adapter->class->list_flows) {
        adapter->class->list_flows(adapter, rows);
    }
}

static void add_counter(json_t *rows, const char *group, const char *name,
                        uint64_t value)
{
    json_array_append_new(rows, json_pack("{ss++ sI}", "counter", group, ".",
                                          name, "value", NUMBER(value)));
}

static void list_port_counters(RdmaAdapter *adapter, unsigned number,
                               json_t *rows)
{
    const IbPort *port = ib_node_port(adapter->node, number);
    g_autofree char *group = g_strdup_printf("port%u", port->number);
    const RdmaLinkCounters *link =
        rdma_adapter_port_type(adapter, number) == RDMA_LINK_ETHERNET
            ? adapter->ethernet_links[number - 1]->counters
            : port->link->counters;

#define ADD(owner, name) add_counter(rows, group, #name, (owner)->name)
    ADD(link, sent_packets);
    ADD(link, sent_multicast);
    ADD(link, sent_bytes);
    ADD(link, send_discards);
    ADD(link, send_waits);
    ADD(link, received_packets);
    ADD(link, received_multicast);
    ADD(link, received_bytes);
    ADD(link, receive_errors);
    ADD(port, pkey_violations);
    ADD(port, qkey_violations);
    ADD(port, vl15_dropped);
#undef ADD
}

static void list_counters(RdmaAdapter *adapter, json_t *rows)
{
    add_counter(rows, "firmware", "commands", adapter->debug.commands);
    for (RdmaReportKind kind = 0; kind < RDMA_REPORT_KIND_COUNT; kind++) {
        add_counter(rows, "reasons", rdma_report_kind_name(kind),
                    adapter->debug.reasons.totals[kind]);
    }
    for (unsigned i = 0; i < adapter->port_count; i++) {
        list_port_counters(adapter, i + 1, rows);
    }
}

json_t *rdma_describe_fault(const RdmaFault *fault)
{
    return json_pack("{si sI sI so}", "id", fault->id, "matched",
                     NUMBER(fault->matched), "fired", NUMBER(fault->fired),
                     "fault", rdma_json_text(fault->text));
}

static void list_faults(RdmaAdapter *adapter, json_t *rows)
{
    const RdmaFaultSet *set = &adapter->debug.faults;

    for (unsigned i = 0; i < set->count; i++) {
        json_array_append_new(rows, rdma_describe_fault(set->faults[i]));
    }
}

static void list_reasons(RdmaAdapter *adapter, json_t *rows)
{
    rdma_reasons_list(&adapter->debug.reasons, 0, rows);
}

static const Table tables[] = {
    { "adapter", .list = list_adapter },
    { "ports", .list = list_ports },
    { "qps", RDMA_RESOURCE_QP, describe_qp, NULL },
    { "cqs", RDMA_RESOURCE_CQ, describe_cq, NULL },
    { "srqs", RDMA_RESOURCE_SRQ, describe_srq, NULL },
    { "regions", RDMA_RESOURCE_KEY, describe_key, NULL },
    { "ahs", RDMA_RESOURCE_AH, describe_ah, NULL },
    { "flows", .list = list_flows },
    { "objects", .list = list_objects },
    { "counters", .list = list_counters },
    { "faults", .list = list_faults },
    { "reasons", .list = list_reasons },
};

static int compare_descending(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;

    return (first < second) - (first > second);
}

static void add_number(void *key, void *object, void *numbers)
{
    uint32_t number = GPOINTER_TO_UINT(key);

    g_array_append_val(numbers, number);
}

static void add_valid_key(void *index, void *key, void *numbers)
{
    if (!((const RdmaKey *)key)->free) {
        add_number(index, key, numbers);
    }
}

static void list_numbers(RdmaAdapter *adapter, RdmaResource resource,
                         GArray *numbers)
{
    GHashTable *objects = rdma_adapter_objects(adapter, resource);
    /* A driver's stock of free keys would bury the others. */
    bool crowded =
        resource == RDMA_RESOURCE_KEY && g_hash_table_size(objects) > MANY_KEYS;

    g_hash_table_foreach(objects, crowded ? add_valid_key : add_number,
                         numbers);
    g_array_sort(numbers, compare_descending);
}

static bool open_table(RdmaAdapter *adapter, RdmaSession *session,
                       const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const Table *table = tables; table < tables + ARRAY_SIZE(tables);
         table++) {
        if (!g_str_equal(name, table->name)) {
            rdma_list_add(known, table->name);
            continue;
        }
        g_clear_pointer(&session->unread, g_array_unref);
        session->table = table;
        session->unread = g_array_new(false, false, sizeof(uint32_t));
        if (table->resource) {
            list_numbers(adapter, table->resource, session->unread);
        }
        return true;
    }
    return rdma_reject(error, "'%.64s': the tables are %s", name, known->str);
}

/* Objects that have gone since the first page are left out. */
static void add_page(RdmaAdapter *adapter, RdmaSession *session, json_t *rows)
{
    const Table *table = session->table;
    GArray *unread = session->unread;

    for (unsigned i = 0; i < PAGE_ROWS && unread->len; i++) {
        uint32_t number = g_array_index(unread, uint32_t, unread->len - 1);
        void *object =
            g_hash_table_lookup(rdma_adapter_objects(adapter, table->resource),
                                GUINT_TO_POINTER(number));

        g_array_set_size(unread, unread->len - 1);
        if (object) {
            json_array_append_new(rows, table->describe(adapter, object));
        }
    }
}

json_t *rdma_adapter_inspect(RdmaAdapter *adapter, RdmaSession *session,
                             const char *name, GError **error)
{
    const Table *table;
    json_t *rows;

    if (name ? !open_table(adapter, session, name, error)
             : !session->unread && !rdma_reject(error, "there is no more")) {
        return NULL;
    }
    table = session->table;
    rows = json_array();
    /* Reading the guest's ring positions is a DMA that may fail. */
    adapter->debug.asking = true;
    if (table->list) {
        table->list(adapter, rows);
    } else {
        add_page(adapter, session, rows);
    }
    adapter->debug.asking = false;
    if (!session->unread->len) {
        g_clear_pointer(&session->unread, g_array_unref);
    }
    return json_pack("{so sb}", "rows", rows, "more", session->unread != NULL);
}
