/*
 * bnxt-sim's RoCE half under a hostile guest, and the checker's findings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "bnxt-roce-driver.h"
#include "qemu/bswap.h"

#define SEND_LENGTH       2
#define SEND_OPERATION    3
#define RECEIVE_OPERATION 4

/* The device is as good as new after a reset. */
static void check_recovery(Roce *roce)
{
    Qp qp;

    roce_restart(roce);
    machine_ignore_log(roce->machine);
    roce_initialize(roce);
    qp = roce_qp_open(roce, RCFW_QP_RC);
    roce_check_traffic(roce, &qp);
}

static void test_command_rules(const void *model)
{
    g_autoptr(Roce) roce = roce_start(model, "");
    Machine *machine = roce->machine;
    Qp qp;

    RCFW_REFUSED(INVALID_CMD, roce, ADD_GID);
    machine_expect(machine, "wrong-state: ADD_GID: *not initialised");
    roce_initialize(roce);
    RCFW_REFUSED(INVALID_CMD, roce, INITIALIZE_FW);
    machine_expect(machine, "wrong-state: INITIALIZE_FW: *already");
    g_assert_cmphex(roce_command(roce, 0x77, SETTINGS()), ==,
                    RCFW_NOT_IMPLEMENTED);
    machine_expect(machine, "warning: *0x4077 is not implemented");
    RCFW_REFUSED(INVALID_PARAMETER, roce, DESTROY_AH, { rcfw_object.xid, 9 });
    machine_expect(machine,
                   "use-after-teardown: *address handle 0x9 does not exist");
    RCFW(roce, CREATE_AH, { { "reserved", BNXT_U32(52) }, 0x10 });
    machine_expect(machine, "reserved-bits: CREATE_AH: *0x00000010*0x34");

    qp = roce_qp_new(roce, RCFW_QP_RC, SETTINGS());
    RCFW_REFUSED(INVALID_PARAMETER, roce, MODIFY_QP,
                 { rcfw_modify_qp.xid, qp.sq.xid }, { rcfw_modify_qp.mask, 1 },
                 { rcfw_modify_qp.state, STATE_RTS });
    machine_expect(machine, "wrong-state: MODIFY_QP: *from RESET to RTS");
    RCFW_REFUSED(FAIL, roce, DESTROY_CQ, { rcfw_object.xid, qp.send_cq.xid });
    machine_expect(machine, "use-after-teardown: DESTROY_CQ: *in use");
    RCFW_REFUSED(INVALID_PARAMETER, roce, REGISTER_MR,
                 { rcfw_register.key, roce->key });
    machine_expect(machine, "wrong-state: REGISTER_MR: *no free region");
    RCFW_REFUSED(HARDWARE_ERROR, roce, QUERY_FUNC,
                 { rcfw_header.reply_address, MACHINE_NOWHERE });
    machine_expect(machine, "unmapped-dma");

    RCFW(roce, DEINITIALIZE_FW);
    machine_expect(machine, "leaked-object: *1 QP");
    machine_expect(machine, "leaked-object: *2 CQs");
    machine_expect(machine, "leaked-object: *1 key");
    machine_expect(machine, "leaked-object: *1 address handle");
    machine_expect(machine, "leaked-object: *1 GID");
}

static void test_bad_parameters(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_new(roce, RCFW_QP_RC, SETTINGS());
    uint32_t key = RCFW(roce, ALLOCATE_MRW);

#define REFUSED(why, ...)                                                      \
    RCFW_REFUSED(INVALID_PARAMETER, roce, __VA_ARGS__);                        \
    machine_expect(roce->machine, why)
    REFUSED("16 bytes of the 64", CREATE_AH, { rcfw_header.slots, 1 });
    REFUSED("no room", QUERY_FUNC, { rcfw_header.reply_slots, 0 });
    REFUSED("no GID at index 200", CREATE_AH,
            { rcfw_create_ah.gid_index, 200 });
    REFUSED("no GID at index 1", DELETE_GID, { rcfw_object.xid, 1 });
    REFUSED("type 2 cannot reach", CREATE_AH,
            { rcfw_create_ah.network, RCFW_ROCE_V2_IPV4 });
    REFUSED("tag_type is 0", ADD_GID, { rcfw_gid.tagged, true });
    REFUSED("RCFW_INVALID_PARAMETER (0x105): entries is 0", CREATE_CQ);
    REFUSED("entries is 4294967295", CREATE_CQ,
            { rcfw_create_cq.entries, UINT32_MAX });
    REFUSED("levels is 3", CREATE_CQ, { rcfw_create_cq.entries, 4 },
            { rcfw_create_cq.levels, 3 });
    REFUSED("page_size is 7", CREATE_SRQ, { rcfw_create_srq.entries, 4 },
            { rcfw_create_srq.page_size, 7 });
    REFUSED("ring 0x0 does not exist", CREATE_CQ,
            { rcfw_create_cq.entries, 4 });
    REFUSED("no QP of type 6", CREATE_QP, { rcfw_create_qp.type, 6 });
    REFUSED("no QP of type", CREATE_QP1,
            { rcfw_create_qp.type,
              roce->card->p5 ? RCFW_QP_RAW_GSI : RCFW_QP_GSI });
    REFUSED("state is 15", MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },
            { rcfw_modify_qp.state, 15 });
    REFUSED("mtu is 5", MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },
            { rcfw_modify_qp.mask, BIT(RCFW_CHANGE_MTU) },
            { rcfw_modify_qp.mtu, 5 });
    REFUSED("cannot lie in pages of 2^3", REGISTER_MR,
            { rcfw_register.key, key }, { rcfw_register.pages, MACHINE_PAGE },
            { rcfw_register.page_shift, 3 });
    REFUSED("is no window", DEALLOCATE_KEY, { rcfw_deallocate_key.key, key },
            { rcfw_deallocate_key.type, RCFW_KEY_WINDOW_1 });
    roce_move(roce, &qp, STATE_INIT);
#define MOVE(why, to, change)                                                  \
    REFUSED(why, MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },                 \
            { rcfw_modify_qp.state, to },                                      \
            { rcfw_modify_qp.mask, BIT(RCFW_CHANGE_STATE) | (change) })
    MOVE("needs a source GID", STATE_RTR, 0);
    MOVE("read_slots_in is 0", STATE_RTR,
         BIT(RCFW_CHANGE_GID_INDEX) | BIT(RCFW_CHANGE_READS_IN));
    RCFW(roce, MODIFY_QP, { rcfw_modify_qp.xid, qp.sq.xid },
         { rcfw_modify_qp.state, STATE_RTR },
         { rcfw_modify_qp.mask,
           BIT(RCFW_CHANGE_STATE) | BIT(RCFW_CHANGE_GID_INDEX) });
    MOVE("cannot change the attributes", STATE_RTS, BIT(RCFW_CHANGE_MTU));
#undef MOVE
#undef REFUSED
    RCFW_REFUSED(NOT_IMPLEMENTED, roce, MODIFY_QP,
                 { rcfw_modify_qp.xid, qp.sq.xid },
                 { rcfw_modify_qp.mask, BIT(21) });
}

static void test_lost_queue(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    uint8_t command[ROCE_COMMAND_SIZE];

    roce_build(roce, command, RCFW_QUERY_VERSION,
               SETTINGS({ rcfw_header.slots, 0 }));
    roce_post(roce, command, sizeof(command));
    machine_expect(roce->machine, "queue-overrun: *has 0 slots");
    roce_post(roce, command, sizeof(command));
    machine_expect(roce->machine, "dead-doorbell: *command queue");
    g_assert_false(roce_has_response(roce));
    check_recovery(roce);
}

static void test_doorbells(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Machine *machine = roce->machine;
    Qp qp = roce_qp_new(roce, RCFW_QP_RC,
                        SETTINGS({ rcfw_create_qp.doorbell_page, 3 }));

    roce_connect(roce, &qp);
    roce_ring(roce, 0, DB_SQ, 0x999, 1);
    machine_expect(machine, "dead-doorbell: *0x999, which does not exist");
    roce_ring(roce, 4, DB_SQ, qp.sq.xid, 1);
    machine_expect(machine, "dead-doorbell: *page 4 *no right");
    roce_ring(roce, 3, DB_SQ, qp.sq.xid, ROCE_WQES);
    machine_expect(machine, "queue-overrun: a send doorbell *index 7");
    roce_ring(roce, 0, DB_CQ, qp.send_cq.xid, 1);
    machine_expect(machine, "queue-overrun: a cq doorbell *index 1");
    roce_ring(roce, 0, 0xc, 0, 0);
    machine_expect(machine, "reserved-bits: *unknown type 12");
    roce_check_traffic(roce, &qp);
    for (int i = 0; i < ROCE_WQES; i++) {
        roce_receive(roce, &qp.rq, 1);
    }
    machine_expect(machine, "queue-overrun: a receive doorbell");
}

static void test_malformed_wqes(const void *model)
{
    const struct {
        Setting mistake[3];
        unsigned status;
        const char *why;
    } cases[] = {
        { { { bnxt_wqe.type, 0x33 } }, SEND_OPERATION, "unknown type 0x33" },
        { { { bnxt_wqe.slots, 1 } }, SEND_OPERATION, "has 1 slots" },
        { { { bnxt_wqe.slots, 255 } }, SEND_OPERATION, "has 255 slots" },
        { { { bnxt_wqe.length, 9 } },
          SEND_LENGTH,
          "announces 9 bytes and has 0" },
        { { { bnxt_wqe.length, UINT32_MAX }, { bnxt_wqe.is_inline, true } },
          SEND_LENGTH,
          "and has 16" },
    };
    g_autoptr(Roce) roce = roce_new(model);
    const uint8_t zeros[BNXT_WQE_SIZE] = {};
    Qp qp;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        qp = roce_qp_open(roce, RCFW_QP_RC);
        roce_send(roce, &qp, BNXT_WQE_SEND, 0, 0, cases[i].mistake);
        roce_expect_sent(roce, &qp, cases[i].status);
        roce_expect_error(roce, &qp, BNXT_REQUESTER_MALFORMED,
                          BNXT_RESPONDER_FINE);
        machine_expect(roce->machine, cases[i].why);
    }
    qp = roce_qp_open(roce, RCFW_QP_RC);
    roce_push(roce, &qp.rq, zeros);
    roce_send(roce, &qp, BNXT_WQE_SEND, 0, 0, SETTINGS());
    roce_expect(roce, &qp, &qp.receive_cq, BNXT_CQE_CONNECTED,
                RECEIVE_OPERATION);
    roce_expect_error(roce, &qp, BNXT_REQUESTER_FINE, BNXT_RESPONDER_MALFORMED);
}

static void test_unmapped_ring(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    Qp qp = roce_qp_new(roce, RCFW_QP_RC,
                        SETTINGS({ rcfw_create_qp.sq_pages, MACHINE_NOWHERE }));

    roce_connect(roce, &qp);
    roce_ring(roce, 0, DB_SQ, qp.sq.xid, 1);
    machine_expect(roce->machine, "unmapped-dma");
    roce_expect(roce, &qp, &qp.send_cq, BNXT_CQE_TERMINAL, 0);
    ASSERT_FIELD(qp.cqe, bnxt_send_cqe.sq_index, 0);
    roce_expect_error(roce, &qp, BNXT_REQUESTER_MEMORY, BNXT_RESPONDER_FINE);
}

/* Small numbers name objects, but stay below the memory that the test uses. */
static void scatter_numbers(GRand *random, uint8_t *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        if (!g_rand_int_range(random, 0, 3)) {
            stl_le_p(data + at, g_rand_int_range(random, 0, 12));
        }
    }
    flip_bits(random, data, size);
}

static void run_mutant_command(Roce *roce, GRand *random)
{
    uint8_t command[ROCE_COMMAND_SIZE];

    roce_build(roce, command,
               g_rand_int_range(random, RCFW_CREATE_QP, RCFW_MODIFY_GID + 1),
               SETTINGS());
    scatter_numbers(random, command + rcfw_header_size,
                    sizeof(command) - rcfw_header_size);
    roce_post(roce, command, sizeof(command));
    g_assert_true(roce_has_response(roce));
}

static void post_mutant(Roce *roce, GRand *random, Qp *qp)
{
    uint8_t wqe[BNXT_WQE_SIZE] = {};

    roce_receive(roce, &qp->rq, 64);
    scatter_numbers(random, wqe, sizeof(wqe));
    rdma_set(wqe, bnxt_wqe.type, g_rand_int_range(random, 0, 16));
    rdma_set(wqe, bnxt_wqe.slots, g_rand_int_range(random, 1, 10));
    roce_push(roce, &qp->sq, wqe);
}

static void test_mutants(const void *model)
{
    g_autoptr(Roce) roce = roce_new(model);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 12; round++) {
        Qp qps[] = {
            roce_qp_open(roce, RCFW_QP_RC), roce_qp_open(roce, RCFW_QP_RC),
            roce_qp_open(roce, RCFW_QP_UD),
            roce_qp_open(roce, roce->card->p5 ? RCFW_QP_GSI : RCFW_QP_RAW_GSI)
        };

        roce_srq_new(roce);
        roce_ah_new(roce, ROCE_PD);
        for (size_t i = 0; i < 40; i++) {
            post_mutant(roce, random, &qps[i % ARRAY_SIZE(qps)]);
            run_mutant_command(roce, random);
            roce_ring(roce, 0,
                      g_rand_int_range(random, DB_SQ, DB_CQ_RESIZED + 1),
                      g_rand_int_range(random, 0, 8),
                      g_rand_int_range(random, 0, 12));
        }
        check_recovery(roce);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    card_add_test("roce-abuse/command-rules", test_command_rules);
    card_add_test("roce-abuse/bad-parameters", test_bad_parameters);
    card_add_test("roce-abuse/lost-queue", test_lost_queue);
    card_add_test("roce-abuse/doorbells", test_doorbells);
    card_add_test("roce-abuse/malformed-wqes", test_malformed_wqes);
    card_add_test("roce-abuse/unmapped-ring", test_unmapped_ring);
    card_add_test("roce-abuse/mutants", test_mutants);
    return g_test_run();
}
