/*
 * A raw packet QP with its rules, behind either of libibverbs' interfaces for
 * posting and polling.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <arpa/inet.h>

#include "raw.h"

typedef struct Rule {
    struct ibv_flow_attr attr;
    struct ibv_flow_spec_eth ethernet;
    struct ibv_flow_spec_ipv4 ip;
    struct ibv_flow_spec_tcp_udp udp;
} Rule;

static void create_cq(Raw *raw, RawInterface interface)
{
    struct ibv_cq_init_attr_ex init = {
        .cqe = 2 * RAW_DEPTH,
        .wc_flags = IBV_WC_EX_WITH_BYTE_LEN,
    };

    if (interface == RAW_EXTENDED_POLL) {
        raw->extended_cq = ibv_create_cq_ex(device.context, &init);
        require(raw->extended_cq, "extended CQs");
        raw->cq = ibv_cq_ex_to_cq(raw->extended_cq);
    } else {
        raw->cq = ibv_create_cq(device.context, (int)init.cqe, NULL, NULL, 0);
    }
    CHECK(raw->cq);
}

static void create_qp(Raw *raw, RawInterface interface)
{
    struct ibv_qp_init_attr_ex init = {
        .send_cq = raw->cq,
        .recv_cq = raw->cq,
        .cap = { RAW_DEPTH, RAW_DEPTH, 1, 1, 0 },
        .qp_type = IBV_QPT_RAW_PACKET,
        .comp_mask = IBV_QP_INIT_ATTR_PD,
        .pd = device.pd,
    };

    if (interface == RAW_EXTENDED_POST) {
        init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
        init.send_ops_flags = IBV_QP_EX_WITH_SEND;
    }
    raw->qp = ibv_create_qp_ex(device.context, &init);
    if (interface == RAW_EXTENDED_POST) {
        require(raw->qp, "the extended interface for posting");
        raw->extended_qp = ibv_qp_to_qp_ex(raw->qp);
    }
    CHECK(raw->qp);
}

static void post_receive(Raw *raw, uint64_t slot)
{
    struct ibv_sge sge = { (uintptr_t)raw->slots[slot], ETH_FRAME_LEN,
                           raw->mr->lkey };
    struct ibv_recv_wr wr = { .wr_id = slot, .sg_list = &sge, .num_sge = 1 };
    struct ibv_recv_wr *bad;

    CHECK_CALL(ibv_post_recv(raw->qp, &wr, &bad));
}

Raw *raw_new(RawInterface interface)
{
    Raw *raw = calloc(1, sizeof(*raw));
    struct ibv_qp_attr attr = { .port_num = options.port };

    require(device_is_ethernet(), "an Ethernet port");
    CHECK(raw);
    raw->mr = ibv_reg_mr(device.pd, raw->slots, sizeof(raw->slots),
                         IBV_ACCESS_LOCAL_WRITE);
    CHECK(raw->mr);
    create_cq(raw, interface);
    create_qp(raw, interface);
    for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
        attr.qp_state = state;
        CHECK_CALL(ibv_modify_qp(
            raw->qp, &attr,
            IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0)));
    }
    for (int slot = 0; slot < RAW_DEPTH; slot++) {
        post_receive(raw, slot);
    }
    return raw;
}

struct ibv_flow *raw_steer(Raw *raw, enum ibv_flow_attr_type type,
                           uint16_t priority, uint16_t port)
{
    Rule rule = {
        .attr = { .type = type, .priority = priority, .port = options.port },
        .ethernet = { .type = IBV_FLOW_SPEC_ETH,
                      .size = sizeof(rule.ethernet) },
        .ip = { IBV_FLOW_SPEC_IPV4, sizeof(rule.ip),
                .val.dst_ip = inet_addr("192.0.2.0"),
                .mask.dst_ip = inet_addr("255.255.255.0") },
        .udp = { IBV_FLOW_SPEC_UDP, sizeof(rule.udp),
                 .val.dst_port = htons(port), .mask.dst_port = UINT16_MAX },
    };
    struct ibv_flow *flow;

    require(device.attr.device_cap_flags & IBV_DEVICE_MANAGED_FLOW_STEERING,
            "device-managed flow steering");
    memcpy(rule.ethernet.val.dst_mac, raw_target, ETH_ALEN);
    memset(rule.ethernet.mask.dst_mac, UINT8_MAX, ETH_ALEN);
    if (type == IBV_FLOW_ATTR_NORMAL) {
        rule.attr.num_of_specs = port ? 3 : 1;
    }
    flow = ibv_create_flow(raw->qp, &rule.attr);
    CHECK(flow);
    peer_barrier();
    return flow;
}

static bool poll_once(Raw *raw, struct ibv_wc *wc)
{
    struct ibv_cq_ex *cq = raw->extended_cq;

    if (!cq) {
        return ibv_poll_cq(raw->cq, 1, wc) == 1;
    }
    if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ 0 })) {
        return false;
    }
    *wc = (struct ibv_wc){ .wr_id = cq->wr_id, .status = cq->status };
    if (cq->status == IBV_WC_SUCCESS) {
        wc->opcode = ibv_wc_read_opcode(cq);
        wc->byte_len = ibv_wc_read_byte_len(cq);
        wc->wc_flags = ibv_wc_read_wc_flags(cq);
    }
    ibv_end_poll(cq);
    return true;
}

static struct ibv_wc next_completion(Raw *raw)
{
    double deadline = now_seconds() + PATIENCE_SECONDS;
    struct ibv_wc wc;

    while (!poll_once(raw, &wc)) {
        CHECK(now_seconds() < deadline);
        usleep(1000);
    }
    CHECK_EQUAL(wc.status, IBV_WC_SUCCESS);
    return wc;
}

int raw_post(Raw *raw, Frame frame, unsigned flags)
{
    struct ibv_qp_ex *qp = raw->extended_qp;
    struct ibv_sge sge = { (uintptr_t)raw->slots[RAW_DEPTH], frame.size,
                           raw->mr->lkey };
    struct ibv_send_wr wr = { .sg_list = &sge,
                              .num_sge = 1,
                              .opcode = IBV_WR_SEND,
                              .send_flags = flags | IBV_SEND_SIGNALED };
    struct ibv_send_wr *bad;

    memcpy(raw->slots[RAW_DEPTH], frame.data, frame.size);
    if (!qp) {
        return ibv_post_send(raw->qp, &wr, &bad);
    }
    ibv_wr_start(qp);
    qp->wr_flags = wr.send_flags;
    ibv_wr_send(qp);
    /* mlx5's provider has no place for data once it has refused the flags. */
    if (!(flags & IBV_SEND_IP_CSUM) ||
        device.attr.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM) {
        ibv_wr_set_sge_list(qp, 1, &sge);
    }
    return ibv_wr_complete(qp);
}

void raw_send(Raw *raw, Frame frame, unsigned flags)
{
    CHECK_CALL(raw_post(raw, frame, flags));
    CHECK_EQUAL(next_completion(raw).opcode, IBV_WC_SEND);
}

/* Only a sniffer or a default rule gets other traffic, which is passed over. */
bool raw_expect(Raw *raw, Frame frame)
{
    struct ibv_wc wc = next_completion(raw);

    while (memcmp(raw->slots[wc.wr_id], raw_target, ETH_ALEN) != 0) {
        post_receive(raw, wc.wr_id);
        wc = next_completion(raw);
    }
    CHECK_EQUAL(wc.byte_len, frame.size);
    CHECK(memcmp(raw->slots[wc.wr_id], frame.data, frame.size) == 0);
    post_receive(raw, wc.wr_id);
    return wc.wc_flags & IBV_WC_IP_CSUM_OK;
}
