/*
 * mlx5-sim's Ethernet half: offloads and steering against known values, and
 * what no driver does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/ethernet-formats.h"
#include "mlx5-queues.h"
#include "qemu/bitops.h"
#include "qemu/bswap.h"
#include "sample-frame.h"

#define MESSAGE(bytes) .input = (bytes), .input_size = sizeof(bytes)

#define ROOM    2048
#define PADDED  60
#define OWN_MAC ",link=eth,mac=02:00:00:00:00:01"
/* Where a Qp has its send ring, in 64ths of a page. */
#define SEND_PAGE_OFFSET ((RECEIVE_STRIDE << QP_LOG_SIZE) / 64)

/* An SQ whose frames, being for the port's own address, loop back. */
typedef struct Nic {
    Driver *driver;
    uint32_t key;
    uint32_t domain;
    uint32_t tis;
    uint64_t memory;
    Qp sq;
} Nic;

typedef struct Table {
    uint32_t number;
    uint32_t group;
} Table;

typedef struct Entry {
    uint8_t bytes[mlx5_flow_entry_size + 4 * mlx5_destination_size];
} Entry;

static uint32_t created(Nic *nic)
{
    return mlx5_created_number(nic->driver);
}

static unsigned change_state(Nic *nic, unsigned opcode, const Qp *queue,
                             Mlx5QueueState from, Mlx5QueueState to)
{
    uint8_t message[mlx5_sq_size] = {};

    rdma_set(message, mlx5_sq.current_state, from);
    rdma_set(message, mlx5_sq.state, to);
    return mlx5_execute(nic->driver, &(Message){ .opcode = opcode,
                                                 .number = queue->number,
                                                 MESSAGE(message) });
}

static Qp describe_queue(Nic *nic, const Ring *cq, unsigned stride)
{
    Driver *driver = nic->driver;
    Qp queue = { .record = machine_alloc(&driver->machine, MACHINE_PAGE) };

    static_assert(sizeof(queue.message) >= mlx5_sq_size + sizeof(uint64_t));
    queue.address =
        mlx5_list_pages(driver, queue.message + mlx5_sq_size, MACHINE_PAGE);
    rdma_set(queue.message, mlx5_sq.cqn, cq->number);
    rdma_set(queue.message, mlx5_sq.pd, driver->pd);
    rdma_set(queue.message, mlx5_sq.ring_type, MLX5_CYCLIC_RING);
    rdma_set(queue.message, mlx5_sq.record_address, queue.record);
    rdma_set(queue.message, mlx5_sq.log_size, QP_LOG_SIZE);
    rdma_set(queue.message, mlx5_sq.log_stride, g_bit_nth_msf(stride, -1));
    return queue;
}

static Qp open_sq(Nic *nic, bool has_tis)
{
    Qp sq = describe_queue(nic, &nic->driver->send_cq, MLX5_SEND_BLOCK);

    rdma_set(sq.message, mlx5_sq.page_offset, SEND_PAGE_OFFSET);
    rdma_set(sq.message, mlx5_sq.uar, nic->driver->uar);
    rdma_set(sq.message, mlx5_sq.tis_count, has_tis);
    rdma_set(sq.message, mlx5_sq.tis, nic->tis);
    ACCEPTED(nic->driver, CREATE_SQ, MESSAGE(sq.message));
    sq.number = created(nic);
    g_assert_cmphex(change_state(nic, MLX5_OP_MODIFY_SQ, &sq, MLX5_QUEUE_RESET,
                                 MLX5_QUEUE_READY),
                    ==, MLX5_OK);
    return sq;
}

/* Its CQEs carry @name. Its receives lie four rooms apart in the memory. */
static Qp open_rq(Nic *nic, uint32_t name)
{
    Qp rq = describe_queue(nic, &nic->driver->receive_cq, RECEIVE_STRIDE);

    rdma_set(rq.message, mlx5_rq.user_index, name);
    ACCEPTED(nic->driver, CREATE_RQ, MESSAGE(rq.message));
    rq.number = created(nic);
    g_assert_cmphex(change_state(nic, MLX5_OP_MODIFY_RQ, &rq, MLX5_QUEUE_RESET,
                                 MLX5_QUEUE_READY),
                    ==, MLX5_OK);
    for (uint64_t i = 1; i <= 4; i++) {
        qp_post_receive(nic->driver, &rq, nic->key, nic->memory + 4 * i * ROOM,
                        ROOM);
    }
    return rq;
}

static Nic *nic_new(void)
{
    Nic *nic = g_new0(Nic, 1);
    uint8_t tis[mlx5_tis_size] = {};

    nic->driver = mlx5_new(OWN_MAC);
    nic->memory = machine_alloc(&nic->driver->machine, 32 * ROOM);
    nic->key = key_for_all_memory(nic->driver);
    ACCEPTED(nic->driver, ALLOC_TRANSPORT_DOMAIN);
    nic->domain = created(nic);
    rdma_set(tis, mlx5_tis.transport_domain, nic->domain);
    ACCEPTED(nic->driver, CREATE_TIS, MESSAGE(tis));
    nic->tis = created(nic);
    nic->sq = open_sq(nic, true);
    return nic;
}

static void nic_free(Nic *nic)
{
    mlx5_free(nic->driver);
    g_free(nic);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nic, nic_free)

static uint32_t create_tir(Nic *nic, uint8_t *message, bool hears_itself)
{
    rdma_set(message, mlx5_tir.transport_domain, nic->domain);
    rdma_set(message, mlx5_tir.own_unicast, hears_itself);
    ACCEPTED(nic->driver, CREATE_TIR, .input = message,
             .input_size = mlx5_tir_size);
    return created(nic);
}

static uint32_t open_tir(Nic *nic, uint32_t name, bool hears_itself)
{
    uint8_t message[mlx5_tir_size] = {};

    rdma_set(message, mlx5_tir.rqn, open_rq(nic, name).number);
    return create_tir(nic, message, hears_itself);
}

static unsigned add_group(Nic *nic, uint32_t table, uint32_t first,
                          uint32_t last, const RdmaField *matched)
{
    uint8_t message[mlx5_flow_group_size] = {};

    rdma_set(message, mlx5_flow_group.table, table);
    rdma_set(message, mlx5_flow_group.first, first);
    rdma_set(message, mlx5_flow_group.last, last);
    if (matched) {
        rdma_set(message, mlx5_flow_group.sections, UINT8_MAX);
        rdma_set(message, *matched, UINT64_MAX);
    }
    return CALL(nic->driver, CREATE_FLOW_GROUP, MESSAGE(message));
}

static unsigned table_command(Nic *nic, unsigned opcode, uint32_t table,
                              unsigned level, uint32_t miss)
{
    uint8_t message[mlx5_flow_table_size] = {};

    rdma_set(message, mlx5_flow_table.table, table);
    rdma_set(message, mlx5_flow_table.changes,
             opcode == MLX5_OP_MODIFY_FLOW_TABLE);
    rdma_set(message, mlx5_flow_table.level, level);
    rdma_set(message, mlx5_flow_table.log_size, 16);
    rdma_set(message, mlx5_flow_table.miss_action, !!miss);
    rdma_set(message, mlx5_flow_table.miss_table, miss);
    return mlx5_execute(nic->driver,
                        &(Message){ .opcode = opcode, MESSAGE(message) });
}

/* The new root, with a group for entries 0 to 9. */
static Table open_table(Nic *nic, unsigned level, uint32_t miss,
                        const RdmaField *matched)
{
    Table table;

    g_assert_cmphex(
        table_command(nic, MLX5_OP_CREATE_FLOW_TABLE, 0, level, miss), ==,
        MLX5_OK);
    table.number = created(nic);
    g_assert_cmphex(add_group(nic, table.number, 0, 9, matched), ==, MLX5_OK);
    table.group = created(nic);
    g_assert_cmphex(
        table_command(nic, MLX5_OP_SET_FLOW_TABLE_ROOT, table.number, 0, 0), ==,
        MLX5_OK);
    return table;
}

static void add_destination(Entry *entry, unsigned type, uint32_t number)
{
    uint64_t count = rdma_get(entry->bytes, mlx5_flow_entry.destinations);
    uint8_t *place =
        entry->bytes + mlx5_flow_entry_size + count * mlx5_destination_size;

    rdma_set(place, mlx5_destination.type, type);
    rdma_set(place, mlx5_destination.number, number);
    rdma_set(entry->bytes, mlx5_flow_entry.destinations, count + 1);
}

static Entry describe_entry(Table table, uint32_t index, unsigned type,
                            uint32_t number)
{
    Entry entry = {};

    rdma_set(entry.bytes, mlx5_flow_entry.table, table.number);
    rdma_set(entry.bytes, mlx5_flow_entry.group, table.group);
    rdma_set(entry.bytes, mlx5_flow_entry.index, index);
    rdma_set(entry.bytes, mlx5_flow_entry.actions, MLX5_ACTION_FORWARD);
    add_destination(&entry, type, number);
    return entry;
}

static Table steer_all(Nic *nic, unsigned level, uint32_t tir)
{
    Table table = open_table(nic, level, 0, NULL);
    Entry entry = describe_entry(table, 0, MLX5_TO_TIR, tir);

    ACCEPTED(nic->driver, SET_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
    return table;
}

static Wqe frame_wqe(const Qp *sq, unsigned opcode, const uint8_t *frame,
                     size_t size)
{
    Wqe wqe = qp_begin(sq, opcode, 0);
    size_t start = mlx5_ethernet_segment.headers.offset;
    uint8_t *segment =
        wqe_add(&wqe, ROUND_UP(start + size, MELLANOX_SEGMENT_UNIT));

    rdma_set(segment, mlx5_ethernet_segment.header_size, size);
    memcpy(segment + start, frame, size);
    return wqe;
}

static void send_frame(Nic *nic, const uint8_t *frame, size_t size)
{
    Wqe wqe = frame_wqe(&nic->sq, MELLANOX_WQE_SEND, frame, size);

    qp_run(nic->driver, &nic->sq, &wqe);
}

static const uint8_t *expect_frame(Nic *nic, uint32_t name)
{
    const uint8_t *cqe =
        mlx5_expect_cqe(nic->driver, &nic->driver->receive_cq, MLX5_CQE_SEND);

    ASSERT_FIELD(cqe, mlx5_cqe.user_index, name);
    return cqe;
}

/* A frame that loops back has arrived before its send completes. */
static void expect_no_frame(Nic *nic)
{
    g_assert_false(mlx5_poll(nic->driver, &nic->driver->receive_cq));
}

static void test_segments(void)
{
    static const unsigned payloads[] = { 1001, 1001, 498 };
    g_autoptr(Nic) nic = nic_new();
    Machine *machine = &nic->driver->machine;
    Wqe wqe = frame_wqe(&nic->sq, MLX5_WQE_LSO, headers, sizeof(headers));
    uint8_t sent[2500];

    steer_all(nic, 0, open_tir(nic, 1, true));
    machine_fill(machine, nic->memory, sizeof(sent), 1);
    qtest_memread(machine->qts, nic->memory, sent, sizeof(sent));
    rdma_set(wqe.bytes + mlx5_control_size, mlx5_ethernet_segment.segment_size,
             1001);
    wqe_add_data(&wqe, nic->key, nic->memory, sizeof(sent));
    qp_run(nic->driver, &nic->sq, &wqe);
    for (size_t i = 0; i < ARRAY_SIZE(payloads); i++) {
        const uint8_t *cqe = expect_frame(nic, 1);
        uint8_t frame[ROOM];

        qtest_memread(machine->qts, nic->memory + 4 * (i + 1) * ROOM, frame,
                      ROOM);
        ASSERT_FIELD(cqe, mlx5_cqe.byte_count, sizeof(headers) + payloads[i]);
        ASSERT_FIELD(cqe, mlx5_cqe.l3_ok, true);
        ASSERT_FIELD(cqe, mlx5_cqe.l4_ok, true);
        g_assert_cmpuint(ldl_be_p(frame + TCP_SEQUENCE), ==, 0x1000 + i * 1001);
        g_assert_cmpmem(frame + sizeof(headers), payloads[i], sent + i * 1001,
                        payloads[i]);
    }
}

/* The tag goes, and the sum has neither it nor the padding. */
static void test_tag_and_sum(void)
{
    g_autoptr(Nic) nic = nic_new();
    uint8_t frame[PADDED + RDMA_TAG_SIZE];
    const uint8_t *cqe;
    uint32_t sum = 0;

    for (size_t at = rdma_ethernet_size; at < sizeof(headers); at += 2) {
        sum += lduw_be_p(headers + at);
    }
    memset(frame, 0x5a, sizeof(frame));
    memcpy(frame + RDMA_TAG_SIZE, headers, sizeof(headers));
    memcpy(frame, headers, RDMA_TAG_OFFSET);
    rdma_set(frame, rdma_tagged.type, RDMA_TAG_CUSTOMER);
    rdma_set(frame, rdma_tagged.tag, 0x6005);
    steer_all(nic, 0, open_tir(nic, 1, true));
    send_frame(nic, frame, sizeof(frame));
    cqe = expect_frame(nic, 1);
    ASSERT_FIELD(cqe, mlx5_cqe.byte_count, PADDED);
    ASSERT_FIELD(cqe, mlx5_cqe.has_vlan, true);
    ASSERT_FIELD(cqe, mlx5_cqe.vlan, 0x6005);
    ASSERT_FIELD(cqe, mlx5_cqe.checksum, sum % UINT16_MAX);
    ASSERT_FIELD(cqe, mlx5_cqe.l3_ok, false);
    ASSERT_FIELD(cqe, mlx5_cqe.l4_ok, false);
}

static uint32_t open_spreader(Nic *nic, unsigned fields, bool symmetric)
{
    uint8_t rqt[mlx5_rqt_size + 4 * sizeof(uint32_t)] = {};
    uint8_t tir[mlx5_tir_size] = {};

    rdma_set(rqt, mlx5_rqt.capacity, 4);
    rdma_set(rqt, mlx5_rqt.size, 4);
    for (size_t i = 0; i < 4; i++) {
        stl_be_p(rqt + mlx5_rqt_size + i * sizeof(uint32_t),
                 open_rq(nic, i).number);
    }
    ACCEPTED(nic->driver, CREATE_RQT, MESSAGE(rqt));
    rdma_set(tir, mlx5_tir.indirect, true);
    rdma_set(tir, mlx5_tir.rqt, created(nic));
    rdma_set(tir, mlx5_tir.hash_function, MLX5_HASH_TOEPLITZ);
    rdma_set(tir, mlx5_tir.hash_fields, fields);
    rdma_set(tir, mlx5_tir.symmetric, symmetric);
    rdma_set_bytes(tir, mlx5_tir.key, rss_key);
    return create_tir(nic, tir, true);
}

static void expect_hash(Nic *nic, const uint8_t *frame, uint32_t hash)
{
    send_frame(nic, frame, sizeof(headers));
    ASSERT_FIELD(expect_frame(nic, hash % 4), mlx5_cqe.rss_hash, hash);
}

static void test_rss(void)
{
    enum {
        ADDRESSES = 26,
        PORTS = 34
    };
    g_autoptr(Nic) nic = nic_new();
    uint8_t answer[sizeof(headers)];

    steer_all(nic, 0, open_spreader(nic, 0x3, false));
    expect_hash(nic, headers, HASH_OF_ADDRESSES);
    steer_all(nic, 0, open_spreader(nic, 0xf, false));
    expect_hash(nic, headers, HASH_WITH_PORTS);

    memcpy(answer, headers, sizeof(answer));
    stq_he_p(answer + ADDRESSES, rol64(ldq_he_p(headers + ADDRESSES), 32));
    stl_he_p(answer + PORTS, rol32(ldl_he_p(headers + PORTS), 16));
    steer_all(nic, 0, open_spreader(nic, 0xf, true));
    expect_hash(nic, headers, HASH_WITH_PORTS);
    expect_hash(nic, answer, HASH_WITH_PORTS);
}

static void test_steering(void)
{
    g_autoptr(Nic) nic = nic_new();
    Driver *driver = nic->driver;
    Table last = steer_all(nic, 2, open_tir(nic, 1, true));
    Table first =
        open_table(nic, 1, last.number, &mlx5_flow_group.tcp_destination);
    Entry late = describe_entry(first, 5, MLX5_TO_TIR, open_tir(nic, 2, true));
    Entry early =
        describe_entry(first, 4, MLX5_TO_TIR, open_tir(nic, 3, false));

    rdma_set(late.bytes, mlx5_flow_entry.tcp_destination, 1767);
    ACCEPTED(driver, SET_FLOW_TABLE_ENTRY, MESSAGE(late.bytes));
    send_frame(nic, headers, sizeof(headers));
    expect_frame(nic, 1);

    ACCEPTED(driver, DELETE_FLOW_TABLE_ENTRY, MESSAGE(late.bytes));
    rdma_set(late.bytes, mlx5_flow_entry.tcp_destination, 1766);
    rdma_set(late.bytes, mlx5_flow_entry.flow_tag, 0x77);
    add_destination(&late, MLX5_TO_TABLE, last.number);
    ACCEPTED(driver, SET_FLOW_TABLE_ENTRY, MESSAGE(late.bytes));
    send_frame(nic, headers, sizeof(headers));
    ASSERT_FIELD(expect_frame(nic, 2), mlx5_cqe.qpn, 0x77);
    ASSERT_FIELD(expect_frame(nic, 1), mlx5_cqe.qpn, 0x77);

    /* The lower index wins, and its TIR does not hear its own domain. */
    rdma_set(early.bytes, mlx5_flow_entry.tcp_destination, 1766);
    ACCEPTED(driver, SET_FLOW_TABLE_ENTRY, MESSAGE(early.bytes));
    send_frame(nic, headers, sizeof(headers));
    expect_no_frame(nic);

    rdma_set(early.bytes, mlx5_flow_entry.actions, MLX5_ACTION_DROP);
    rdma_set(early.bytes, mlx5_flow_entry.changes, 1);
    ACCEPTED(driver, SET_FLOW_TABLE_ENTRY, .op_mod = 1, MESSAGE(early.bytes));
    send_frame(nic, headers, sizeof(headers));
    machine_expect(&driver->machine, "*dropped by entry 4 of flow table*");
    expect_no_frame(nic);
}

static void test_loops(void)
{
    g_autoptr(Nic) nic = nic_new();
    Driver *driver = nic->driver;
    Table high = open_table(nic, 2, 0, NULL);
    Table low = open_table(nic, 1, high.number, NULL);
    Entry back = describe_entry(high, 0, MLX5_TO_TABLE, low.number);
    Entry self = describe_entry(low, 0, MLX5_TO_TABLE, low.number);
    Entry fork = describe_entry(low, 0, MLX5_TO_TABLE, high.number);

    DENIED(BAD_PARAM, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(back.bytes));
    machine_expect(&driver->machine, "*needs type 0 and a level above 2*");
    DENIED(BAD_PARAM, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(self.bytes));
    rdma_set(self.bytes, mlx5_flow_entry.ignore_level, true);
    DENIED(BAD_PARAM, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(self.bytes));
    add_destination(&fork, MLX5_TO_TABLE, high.number);
    DENIED(BAD_PARAM, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(fork.bytes));
    g_assert_cmphex(table_command(nic, MLX5_OP_MODIFY_FLOW_TABLE, high.number,
                                  0, low.number),
                    ==, MLX5_BAD_PARAM);
    g_assert_cmphex(table_command(nic, MLX5_OP_MODIFY_FLOW_TABLE, high.number,
                                  0, high.number),
                    ==, MLX5_BAD_PARAM);
    send_frame(nic, headers, sizeof(headers));
    expect_no_frame(nic);
}

static void test_copies(void)
{
    g_autoptr(Nic) nic = nic_new();
    uint32_t tir = open_tir(nic, 1, false);
    Table next = steer_all(nic, 100, tir);

    for (unsigned level = 99; level > 10; level--) {
        Table table = open_table(nic, level, 0, NULL);
        Entry entry = describe_entry(table, 0, MLX5_TO_TABLE, next.number);

        for (int i = 0; i < 3; i++) {
            add_destination(&entry, MLX5_TO_TIR, tir);
        }
        ACCEPTED(nic->driver, SET_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
        next = table;
    }
    send_frame(nic, headers, sizeof(headers));
    machine_expect(&nic->driver->machine, "*it has had 256 copies*");
}

static void test_bad_tables(void)
{
    static const RdmaField tunnel = { "vni", RDMA_BE32(0x94, 31, 8) };
    static const RdmaField *const counts[] = {
        &mlx5_flow_entry.destinations, &mlx5_flow_entry.counters,
        &mlx5_flow_entry.index,        &mlx5_flow_entry.actions,
        &mlx5_flow_entry.table_type,
    };
    g_autoptr(Nic) nic = nic_new();
    Driver *driver = nic->driver;
    uint32_t tir = open_tir(nic, 1, true);
    Table table = steer_all(nic, 0, tir);
    Entry entry = describe_entry(table, 0, MLX5_TO_TIR, tir);
    uint32_t next = 10;

    DENIED(BAD_RES_STATE, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
    DENIED(BAD_INPUT_LEN, driver, SET_FLOW_TABLE_ENTRY, .input = entry.bytes,
           .input_size = mlx5_flow_entry_size);
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        Entry huge = describe_entry(table, 1, MLX5_TO_TIR, tir);

        rdma_set(huge.bytes, *counts[i], UINT64_MAX);
        DENIED(BAD_PARAM, driver, SET_FLOW_TABLE_ENTRY, MESSAGE(huge.bytes));
    }
    g_assert_cmphex(add_group(nic, table.number, 9, 20, NULL), ==,
                    MLX5_BAD_PARAM);
    g_assert_cmphex(add_group(nic, table.number, 10, UINT32_MAX, NULL), ==,
                    MLX5_BAD_PARAM);
    g_assert_cmphex(add_group(nic, table.number, 10, 10, &tunnel), ==,
                    MLX5_BAD_PARAM);
    machine_expect(&driver->machine, "*byte 0x54 of the criteria*");
    while (next < 1000 &&
           add_group(nic, table.number, next, next, NULL) == MLX5_OK) {
        next++;
    }
    machine_expect(&driver->machine, "*has 128 groups already*");

    /* No refusal has left the TIR with a user. */
    DENIED(BAD_RES_STATE, driver, DESTROY_TIR, .number = tir);
    g_assert_cmphex(
        table_command(nic, MLX5_OP_DESTROY_FLOW_TABLE, table.number, 0, 0), ==,
        MLX5_BAD_RES_STATE);
    ACCEPTED(driver, DELETE_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
    DENIED(BAD_INDEX, driver, DELETE_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
    ACCEPTED(driver, DESTROY_TIR, .number = tir);
}

static void test_bad_lists(void)
{
    g_autoptr(Nic) nic = nic_new();
    Driver *driver = nic->driver;
    uint8_t rqt[mlx5_rqt_size + sizeof(uint32_t)] = {};
    uint8_t vport[mlx5_vport_change_size] = {};

    rdma_set(rqt, mlx5_rqt.capacity, 0x8000);
    rdma_set(rqt, mlx5_rqt.size, 0x8000);
    DENIED(BAD_PARAM, driver, CREATE_RQT, MESSAGE(rqt));
    rdma_set(rqt, mlx5_rqt.capacity, 256);
    rdma_set(rqt, mlx5_rqt.size, 0);
    DENIED(BAD_PARAM, driver, CREATE_RQT, MESSAGE(rqt));
    rdma_set(rqt, mlx5_rqt.size, 256);
    DENIED(BAD_INPUT_LEN, driver, CREATE_RQT, MESSAGE(rqt));
    rdma_set(rqt, mlx5_rqt.size, 1);
    stl_be_p(rqt + mlx5_rqt_size, nic->sq.number);
    DENIED(BAD_RESOURCE, driver, CREATE_RQT, MESSAGE(rqt));

    rdma_set(vport, mlx5_vport_change.selected, 1 << 2);
    rdma_set(vport, mlx5_vport_change.list_size, UINT64_MAX);
    DENIED(BAD_PARAM, driver, MODIFY_NIC_VPORT_CONTEXT, MESSAGE(vport));
    rdma_set(vport, mlx5_vport_change.list_size, 128);
    DENIED(BAD_INPUT_LEN, driver, MODIFY_NIC_VPORT_CONTEXT, MESSAGE(vport));
    rdma_set(vport, mlx5_vport_change.list_type, UINT64_MAX);
    DENIED(BAD_PARAM, driver, MODIFY_NIC_VPORT_CONTEXT, MESSAGE(vport));
}

static void expect_bad_send(Nic *nic, Qp *sq, Wqe wqe, const char *reason)
{
    Driver *driver = nic->driver;

    qp_post(driver, sq, &wqe);
    ASSERT_FIELD(
        mlx5_expect_cqe(driver, &driver->send_cq, MLX5_CQE_REQUESTER_ERROR),
        mlx5_cqe.syndrome, MELLANOX_LOCAL_QP_OP_ERR);
    machine_expect(&driver->machine, reason);
    ACCEPTED(driver, QUERY_SQ, .number = sq->number);
    ASSERT_FIELD(driver->reply, mlx5_sq.state, MLX5_QUEUE_ERROR);
    g_assert_cmphex(change_state(nic, MLX5_OP_MODIFY_SQ, sq, MLX5_QUEUE_ERROR,
                                 MLX5_QUEUE_READY),
                    ==, MLX5_BAD_RES_STATE);
    change_state(nic, MLX5_OP_MODIFY_SQ, sq, MLX5_QUEUE_ERROR,
                 MLX5_QUEUE_RESET);
    change_state(nic, MLX5_OP_MODIFY_SQ, sq, MLX5_QUEUE_RESET,
                 MLX5_QUEUE_READY);
    sq->send_blocks = 0;
}

static void test_bad_sends(void)
{
    g_autoptr(Nic) nic = nic_new();
    Qp bare = open_sq(nic, false);
    Qp *sq = &nic->sq;
    Wqe wqe = frame_wqe(sq, MELLANOX_WQE_SEND, headers, sizeof(headers));

    rdma_set(wqe.bytes + mlx5_control_size, mlx5_ethernet_segment.header_size,
             UINT64_MAX);
    expect_bad_send(nic, sq, wqe, "*1023 bytes of headers*");
    expect_bad_send(nic, sq, frame_wqe(sq, MELLANOX_WQE_SEND, headers, 2),
                    "*not the whole Ethernet header*");
    expect_bad_send(nic, sq,
                    frame_wqe(sq, MLX5_WQE_LSO, headers, sizeof(headers)),
                    "*segments of 0*");
    expect_bad_send(nic, sq, qp_begin(sq, MLX5_WQE_UMR, 0), "*not for an SQ*");
    expect_bad_send(
        nic, &bare,
        frame_wqe(&bare, MELLANOX_WQE_SEND, headers, sizeof(headers)),
        "*has no TIS*");
    send_frame(nic, headers, sizeof(headers));
}

static void test_reset(void)
{
    g_autoptr(Nic) nic = nic_new();
    Table last = steer_all(nic, 2, open_spreader(nic, 0xf, false));
    Table first = open_table(nic, 1, last.number, NULL);
    Entry entry = describe_entry(first, 0, MLX5_TO_TABLE, last.number);

    ACCEPTED(nic->driver, SET_FLOW_TABLE_ENTRY, MESSAGE(entry.bytes));
    mlx5_reset(nic->driver);
    mlx5_open(nic->driver);
    DENIED(BAD_RESOURCE, nic->driver, SET_FLOW_TABLE_ENTRY,
           MESSAGE(entry.bytes));
}

static void test_infiniband(void)
{
    g_autoptr(Driver) driver = mlx5_new("");

    DENIED(BAD_OP, driver, ALLOC_TRANSPORT_DOMAIN);
    DENIED(BAD_OP, driver, CREATE_RQ, .input_size = mlx5_rq_size);
    DENIED(BAD_OP, driver, CREATE_FLOW_TABLE,
           .input_size = mlx5_flow_table_size);
    machine_expect(&driver->machine, "*the port is InfiniBand*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mlx5/ethernet/segments", test_segments);
    g_test_add_func("/mlx5/ethernet/tag-and-sum", test_tag_and_sum);
    g_test_add_func("/mlx5/ethernet/rss", test_rss);
    g_test_add_func("/mlx5/ethernet/steering", test_steering);
    g_test_add_func("/mlx5/ethernet/loops", test_loops);
    g_test_add_func("/mlx5/ethernet/copies", test_copies);
    g_test_add_func("/mlx5/ethernet/bad-tables", test_bad_tables);
    g_test_add_func("/mlx5/ethernet/bad-lists", test_bad_lists);
    g_test_add_func("/mlx5/ethernet/bad-sends", test_bad_sends);
    g_test_add_func("/mlx5/ethernet/reset", test_reset);
    g_test_add_func("/mlx5/ethernet/infiniband", test_infiniband);
    return g_test_run();
}
