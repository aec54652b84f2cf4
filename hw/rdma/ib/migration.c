/*
 * Automatic path migration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/ib/internal.h"

static void set_state(IbQp *ib, RdmaMigration state)
{
    ib->qp->attributes.migration = state;
    ib->armed = state == RDMA_MIGRATION_ARMED;
}

bool ib_migrate(IbQp *ib)
{
    RdmaQpAttributes *attributes = &ib->qp->attributes;
    IbEndport *endport =
        ib_find_endport(ib->qp, attributes->alternate.path.port);

    if (!ib->armed || !endport) {
        return false;
    }
    set_state(ib, RDMA_MIGRATED);
    attributes->path = attributes->alternate.path;
    attributes->pkey_index = attributes->alternate.pkey_index;
    attributes->ack_timeout = attributes->alternate.ack_timeout;
    ib->endport = endport;
    ib->requester.retries = 0;
    rdma_qp_raise(ib->qp, RDMA_EVENT_PATH_MIGRATED);
    return true;
}

void ib_apply_migration_state(IbQp *ib)
{
    RdmaMigration wanted = ib->qp->attributes.migration;

    if (rdma_qp_is_datagram(ib->qp)) {
        wanted = RDMA_MIGRATED;
    } else if (wanted == RDMA_MIGRATED) {
        ib_migrate(ib);
    }
    set_state(ib, wanted);
}

static bool came_by_alternate_path(const IbQp *ib, const IbEndport *endport,
                                   const IbHeaders *headers)
{
    const RdmaPath *path = &ib->qp->attributes.alternate.path;

    if (endport->port->number != path->port ||
        (headers->has_grh &&
         memcmp(&headers->sgid, &path->dgid, sizeof(IbGid)))) {
        return false;
    }
    return endport->roce || (headers->slid == path->dlid &&
                             ib_path_bits(endport->port, headers->dlid) ==
                                 ib_path_bits(endport->port, path->path_bits));
}

bool ib_follow_peer(IbQp *ib, IbEndport *endport, const IbHeaders *headers)
{
    RdmaQp *qp = ib->qp;

    if (qp->attributes.migration == RDMA_REARM && !headers->migrated &&
        rdma_qp_can_send(qp)) {
        set_state(ib, RDMA_MIGRATION_ARMED);
    }
    if (!ib->armed || !headers->migrated) {
        return true;
    }
    if (came_by_alternate_path(ib, endport, headers)) {
        return ib_migrate(ib);
    }
    ib_drop(qp,
            "a packet from %s at port %u was dropped: it asks to migrate, but "
            "not on the alternate path",
            ib_sender_text(endport, headers).text, endport->port->number);
    rdma_qp_raise(qp, RDMA_EVENT_PATH_MIGRATION_FAILED);
    return false;
}
