/*
 * What traces and inspection need to know of the Mellanox firmware.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mellanox.h"

uint32_t mellanox_qp_of(const RdmaCall *call)
{
    return g_str_has_suffix(call->command->name, "_QP") ? mellanox_number(call)
                                                        : RDMA_NO_QP;
}

void mellanox_list_objects(RdmaAdapter *adapter, json_t *rows)
{
    MellanoxHca *hca = mellanox_hca(adapter);

    rdma_describe_objects(rows, "eqs", hca->tables[MELLANOX_EQ].live);
    rdma_describe_objects(rows, "icm-pages", g_hash_table_size(hca->icm));
    rdma_describe_objects(rows, "icm-aux-pages", hca->auxiliary_pages);
    rdma_describe_objects(rows, "firmware-pages", hca->firmware_pages);
}
