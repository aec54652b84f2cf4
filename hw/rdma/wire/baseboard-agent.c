/*
 * The baseboard management agent. With no baseboard, it has only its B_Key.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/wire/agent.h"

static IbMadStatus get_class_port_info(const IbMadCall *call)
{
    ib_describe_class(call->out, 0);
    return IB_MAD_OK;
}

static IbMadStatus get_key(const IbMadCall *call)
{
    const IbManagementKey *key = &ib_managed(call->arrival)->bkey;

    rdma_set(call->out, ib_bkey_info.key, key->value);
    rdma_set(call->out, ib_bkey_info.protect,
             key->protection == IB_KEY_PRIVATE);
    rdma_set(call->out, ib_bkey_info.lease, key->lease);
    ib_set_saturated(call->out, ib_bkey_info.violations, key->violations);
    return IB_MAD_OK;
}

static IbMadStatus set_key(const IbMadCall *call)
{
    IbManagementKey *key = &ib_managed(call->arrival)->bkey;

    key->value = rdma_get(call->in, ib_bkey_info.key);
    key->protection =
        rdma_flag_if(call->in, ib_bkey_info.protect, IB_KEY_PRIVATE);
    key->lease = rdma_get(call->in, ib_bkey_info.lease);
    if (rdma_get(call->in, ib_bkey_info.violations) == 0) {
        key->violations = 0;
    }
    return IB_MAD_OK;
}

const IbAttribute ib_baseboard_attributes[] = {
    { IB_BMA_CLASS_PORT_INFO, get_class_port_info, NULL },
    { IB_BMA_BKEY_INFO, get_key, set_key },
    { 0 },
};
