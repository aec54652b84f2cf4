/*
 * A link over a QEMU network backend. It is a border of the fabric, so RoCE
 * frames get their ICRC here.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/adapter/internal.h"
#include "net/net.h"

/* Frames that wait for the adapter's thread; the backend keeps any more. */
#define MAX_WAITING 256

typedef struct NetdevLink {
    RdmaLink link;
    RdmaLinkCounters counters;
    NICState *nic;
    /* Not the device's, which would make QEMU discard doorbells. */
    MemReentrancyGuard guard;
    RdmaTask task;

    bool enabled;
    bool up; /* as the client knows it */
    bool interrupted;

    GQueue received; /* of GBytes */
    bool refused_input;
    bool backend_full;
    bool refused_output;
    size_t reserved_size;
    uint8_t staging[RDMA_LINK_MAX_PACKET];
} NetdevLink;

static NetdevLink *netdev_of(RdmaLink *link)
{
    return container_of(link, NetdevLink, link);
}

static bool has_carrier(NetdevLink *netdev)
{
    return netdev->enabled && !qemu_get_queue(netdev->nic)->link_down;
}

static void update_state(NetdevLink *netdev)
{
    RdmaLinkClient *client = netdev->link.client;

    if (netdev->up && netdev->interrupted) {
        netdev->up = false;
        client->set_up(client, false);
    }
    netdev->interrupted = false;
    if (!netdev->up && has_carrier(netdev)) {
        netdev->up = true;
        client->set_up(client, true);
    }
    if (netdev->refused_output && !(netdev->up && netdev->backend_full)) {
        netdev->refused_output = false;
        client->writable(client);
    }
}

/* Backends call from the main loop, or from within a send; clients want not. */
static void run(RdmaTask *task)
{
    NetdevLink *netdev = container_of(task, NetdevLink, task);
    RdmaLinkClient *client = netdev->link.client;

    update_state(netdev);
    for (unsigned left = netdev->received.length; left; left--) {
        g_autoptr(GBytes) frame = g_queue_pop_head(&netdev->received);
        size_t size;
        const uint8_t *data = g_bytes_get_data(frame, &size);

        if (netdev->up) {
            netdev->counters.received_packets++;
            netdev->counters.received_bytes += size + RDMA_FCS_SIZE;
            client->receive(client, data, size);
        }
    }
    if (netdev->refused_input) {
        netdev->refused_input = false;
        qemu_flush_queued_packets(qemu_get_queue(netdev->nic));
    }
}

static ssize_t receive(NetClientState *queue, const uint8_t *data, size_t size)
{
    NetdevLink *netdev = qemu_get_nic_opaque(queue);
    uint8_t *copy;

    if (!netdev->enabled) {
        return size;
    }
    if (size > RDMA_LINK_MAX_PACKET || size < rdma_ethernet_size) {
        netdev->counters.receive_errors++;
        rdma_report(netdev->task.host, RDMA_REPORT_DROP, RDMA_NO_QP,
                    "a frame of %zu bytes from netdev '%s' was dropped: a port "
                    "takes %u to %u",
                    size, queue->peer ? queue->peer->name : "",
                    (unsigned)rdma_ethernet_size, RDMA_LINK_MAX_PACKET);
        /* Zero would ask the backend to try again. */
        return MAX(size, 1);
    }
    if (netdev->received.length == MAX_WAITING) {
        netdev->refused_input = true;
        return 0;
    }
    copy = g_memdup2(data, size);
    roce_admit(copy, size);
    g_queue_push_tail(&netdev->received, g_bytes_new_take(copy, size));
    rdma_task_schedule(&netdev->task);
    return size;
}

static void note_change(NetdevLink *netdev)
{
    netdev->interrupted |= !has_carrier(netdev);
    rdma_task_schedule(&netdev->task);
}

static void link_status_changed(NetClientState *queue)
{
    note_change(qemu_get_nic_opaque(queue));
}

static void set_enabled(RdmaLink *link, bool enabled)
{
    netdev_of(link)->enabled = enabled;
    note_change(netdev_of(link));
}

static uint8_t *reserve(RdmaLink *link, uint64_t destination, size_t size)
{
    NetdevLink *netdev = netdev_of(link);

    if (netdev->up && netdev->backend_full) {
        netdev->refused_output = true;
        netdev->counters.send_waits++;
        return NULL;
    }
    netdev->reserved_size = size;
    return netdev->staging;
}

static void backend_has_room(NetClientState *queue, ssize_t size)
{
    NetdevLink *netdev = qemu_get_nic_opaque(queue);

    netdev->backend_full = false;
    rdma_task_schedule(&netdev->task);
}

static void commit(RdmaLink *link)
{
    NetdevLink *netdev = netdev_of(link);
    size_t size = netdev->reserved_size;

    if (!netdev->up || !netdev->enabled) {
        netdev->counters.send_discards++;
        return;
    }
    netdev->counters.sent_packets++;
    netdev->counters.sent_bytes += size + RDMA_FCS_SIZE;
    roce_seal(netdev->staging, size);
    /* The backend may drain its queue, and tell us so, before this returns. */
    netdev->backend_full = true;
    if (qemu_send_packet_async(qemu_get_queue(netdev->nic), netdev->staging,
                               size, backend_has_room)) {
        netdev->backend_full = false;
    }
}

static void flush(RdmaLink *link)
{
}

static void free_link(RdmaLink *link)
{
    NetdevLink *netdev = netdev_of(link);

    netdev->enabled = false;
    qemu_purge_queued_packets(qemu_get_queue(netdev->nic));
    qemu_del_nic(netdev->nic);
    rdma_task_cancel(&netdev->task);
    g_queue_clear_full(&netdev->received, (GDestroyNotify)g_bytes_unref);
    g_free(netdev);
}

RdmaLink *rdma_netdev_link_new(RdmaAdapter *adapter, unsigned number)
{
    static const RdmaLinkOps ops = {
        .reserve = reserve,
        .commit = commit,
        .flush = flush,
        .set_enabled = set_enabled,
        .free = free_link,
    };
    static NetClientInfo info = {
        .type = NET_CLIENT_DRIVER_NIC,
        .size = sizeof(NICState),
        .receive = receive,
        .link_status_changed = link_status_changed,
    };
    NICConf *conf = &adapter->properties.nic[number - 1];
    NetdevLink *netdev = g_new0(NetdevLink, 1);

    netdev->link = (RdmaLink){ .ops = &ops, .counters = &netdev->counters };
    rdma_task_init(&netdev->task, &adapter->host, run);
    netdev->nic =
        qemu_new_nic(&info, conf, object_get_typename(OBJECT(adapter)),
                     DEVICE(adapter)->id, &netdev->guard, netdev);
    qemu_format_nic_info_str(qemu_get_queue(netdev->nic), conf->macaddr.a);
    return &netdev->link;
}
