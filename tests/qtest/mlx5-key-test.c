/*
 * mlx5-sim's memory keys, and the UMR WQEs that change them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "mlx5-queues.h"
#include "qemu/bswap.h"

#define KEY(name) mlx5_key_context.name
#define SET(name) (UINT64_C(1) << MLX5_UMR_##name)

#define PAGE            ((uint64_t)MACHINE_PAGE)
#define BLOCK_OCTOWORDS 4
#define BLOCK_SIZE      ((size_t)BLOCK_OCTOWORDS * MLX5_OCTOWORD)
#define BLOCK_PAGES     (BLOCK_SIZE / sizeof(uint64_t))
#define START           UINT64_C(0x7f0000000123)
#define SIZE            100

typedef struct Rig {
    Driver *driver;
    uint32_t physical;
    Qp qp;
    uint64_t source;
} Rig;

static void rig_up(Rig *rig, const void *unused)
{
    rig->driver = driver_with_key("", &rig->physical);
    rig->qp = qp_open(rig->driver, MLX5_SERVICE_RC);
    rig->source = machine_alloc(&rig->driver->machine, PAGE);
    machine_fill(&rig->driver->machine, rig->source, SIZE, 1);
}

static void rig_down(Rig *rig, const void *unused)
{
    mlx5_free(rig->driver);
}

static uint32_t free_key(Rig *rig, Mlx5KeyMode mode, uint32_t room)
{
    uint8_t message[mlx5_mkey_size] = {};

    key_describe(rig->driver, message, mode);
    rdma_set(message, mlx5_mkey.free, true);
    rdma_set(message, mlx5_mkey.room, room);
    return key_create(rig->driver, message, sizeof(message));
}

static uint8_t *control_of(Wqe *wqe)
{
    return wqe->bytes + mlx5_control_size;
}

static uint8_t *context_of(Wqe *wqe)
{
    return control_of(wqe) + mlx5_umr_size;
}

/* Makes the key valid at START, if its mask is left alone. */
static Wqe umr(const Qp *qp, uint32_t key, uint64_t length)
{
    Wqe wqe = qp_begin(qp, MLX5_WQE_UMR, key);

    wqe_add(&wqe, mlx5_umr_size + mlx5_key_context_size);
    rdma_set(control_of(&wqe), mlx5_umr.mask,
             SET(FREE) | SET(START) | SET(LENGTH));
    rdma_set(context_of(&wqe), KEY(start), START);
    rdma_set(context_of(&wqe), KEY(length), length);
    return wqe;
}

static uint8_t *add_block(Wqe *wqe)
{
    rdma_set(control_of(wqe), mlx5_umr.is_inline, true);
    rdma_set(control_of(wqe), mlx5_umr.octowords, BLOCK_OCTOWORDS);
    return wqe_add(wqe, BLOCK_SIZE);
}

static void set_piece(uint8_t *piece, uint32_t key, uint64_t address,
                      uint32_t length)
{
    rdma_set(piece, mlx5_piece.key, key);
    rdma_set(piece, mlx5_piece.address, address);
    rdma_set(piece, mlx5_piece.length, length);
}

static Wqe write_to(const Rig *rig, uint32_t key, uint64_t address)
{
    Wqe wqe = qp_begin(&rig->qp, MELLANOX_WQE_WRITE, 0);

    wqe_add_remote(&wqe, key, address);
    wqe_add_data(&wqe, rig->physical, rig->source, SIZE);
    return wqe;
}

static void expect_write(Rig *rig, uint32_t key, uint64_t address)
{
    Wqe wqe = write_to(rig, key, address);

    qp_run(rig->driver, &rig->qp, &wqe);
}

/* The responder is another QP, so that the requester's status is certain. */
static void expect_denial(Rig *rig, uint32_t key, uint64_t address,
                          const char *reason)
{
    Qp responder = qp_describe(rig->driver, MLX5_SERVICE_RC);
    Rig other = *rig;
    Wqe wqe;

    other.qp = qp_describe(rig->driver, MLX5_SERVICE_RC);
    qp_create(rig->driver, &responder);
    qp_create(rig->driver, &other.qp);
    qp_connect(rig->driver, &responder, other.qp.number);
    qp_connect(rig->driver, &other.qp, responder.number);
    wqe = write_to(&other, key, address);
    qp_fail(rig->driver, &other.qp, &wqe, MELLANOX_REMOTE_ACCESS_ERR, reason);
}

static void test_pages_in_command(Rig *rig, const void *unused)
{
    Driver *driver = rig->driver;
    uint8_t message[mlx5_mkey_size + MLX5_OCTOWORD] = {};
    uint64_t pages =
        mlx5_list_pages(driver, message + mlx5_mkey_size, 2 * PAGE);
    uint32_t key;

    key_describe(driver, message, MLX5_KEY_PAGES);
    rdma_set(message, mlx5_mkey.start, START);
    rdma_set(message, mlx5_mkey.length, 3 * PAGE);
    rdma_set(message, mlx5_mkey.room, 1);
    rdma_set(message, mlx5_mkey.octowords, 1);
    key = key_create(driver, message, sizeof(message));
    expect_write(rig, key, START + PAGE);
    machine_check(&driver->machine, pages + START % PAGE + PAGE, SIZE, 1);
    expect_denial(rig, key, START + 2 * PAGE, "has no page 2");
    ACCEPTED(driver, DESTROY_MKEY, .number = key >> MELLANOX_KEY_INDEX_SHIFT);
    expect_denial(rig, key, START, "which does not exist");
}

/* As Linux registers a large region, but with the link down. */
static void test_chunks(Rig *rig, const void *unused)
{
    const uint32_t far = 1 << 16;
    Driver *driver = rig->driver;
    Qp qp = qp_open(driver, MLX5_SERVICE_UMR);
    uint32_t key = free_key(rig, MLX5_KEY_PAGES, far + BLOCK_OCTOWORDS);
    uint64_t distance = far * (MLX5_OCTOWORD / sizeof(uint64_t)) * PAGE;
    uint64_t list = machine_alloc(&driver->machine, BLOCK_SIZE);
    uint64_t pages[2];

    for (unsigned chunk = 0; chunk < 2; chunk++) {
        Wqe wqe = umr(&qp, key, distance + PAGE);
        uint8_t *control = control_of(&wqe);
        uint8_t block[BLOCK_SIZE];

        pages[chunk] = mlx5_list_pages(driver, block, BLOCK_PAGES * PAGE);
        qtest_bufwrite(driver->machine.qts, list, block, sizeof(block));
        rdma_set(control, mlx5_umr.needs_free, true);
        rdma_set(control, mlx5_umr.octowords, BLOCK_OCTOWORDS);
        rdma_set(control, mlx5_umr.has_offset, chunk);
        rdma_set(control, mlx5_umr.offset_high, chunk);
        if (chunk == 0) {
            rdma_set(control, mlx5_umr.mask, 0);
        }
        wqe_add_data(&wqe, rig->physical, list, BLOCK_SIZE);
        expect_denial(rig, key, START, "invalidated or unbound");
        qp_run(driver, &qp, &wqe);
    }
    expect_write(rig, key, START);
    expect_write(rig, key, START + distance);
    machine_check(&driver->machine, pages[0] + START % PAGE, SIZE, 1);
    machine_check(&driver->machine, pages[1] + START % PAGE, SIZE, 1);
    expect_denial(rig, key, START + BLOCK_PAGES * PAGE, "has no page 8");
}

static void test_mask(Rig *rig, const void *unused)
{
    Driver *driver = rig->driver;
    uint32_t key = free_key(rig, MLX5_KEY_PAGES, BLOCK_OCTOWORDS);
    uint32_t retagged = key ^ 0xff;
    Wqe wqe = umr(&rig->qp, key, PAGE);

    mlx5_list_pages(driver, add_block(&wqe), BLOCK_PAGES * PAGE);
    qp_run(driver, &rig->qp, &wqe);
    wqe = umr(&rig->qp, key, 0);
    rdma_set(control_of(&wqe), mlx5_umr.mask, SET(TAG));
    rdma_set(context_of(&wqe), KEY(tag), retagged);
    qp_run(driver, &rig->qp, &wqe);
    expect_write(rig, retagged, START);
    expect_denial(rig, key, START, "but that region's key is");

    wqe = umr(&rig->qp, key, 0);
    rdma_set(control_of(&wqe), mlx5_umr.mask, SET(REMOTE_WRITE));
    qp_run(driver, &rig->qp, &wqe);
    expect_denial(rig, retagged, START, "needs the remote write right");
    ACCEPTED(driver, QUERY_MKEY, .number = key >> MELLANOX_KEY_INDEX_SHIFT);
    ASSERT_FIELD(driver->reply, mlx5_mkey.length, PAGE);
    ASSERT_FIELD(driver->reply, mlx5_mkey.remote_read, true);
}

static void test_pieces(Rig *rig, const void *unused)
{
    const uint32_t head = 30;
    Driver *driver = rig->driver;
    uint64_t target = machine_alloc(&driver->machine, PAGE);
    uint32_t key = free_key(rig, MLX5_KEY_PIECES, BLOCK_OCTOWORDS);
    Wqe wqe = umr(&rig->qp, key, SIZE + 1);
    uint8_t *block = add_block(&wqe);
    uint8_t sent[SIZE], found[SIZE];

    /* The second piece is empty, and the third lies before the first. */
    set_piece(block, rig->physical, target + SIZE - head, head);
    set_piece(block + (size_t)2 * MLX5_OCTOWORD, rig->physical, target,
              SIZE - head);
    qp_run(driver, &rig->qp, &wqe);
    expect_write(rig, key, START);
    qtest_bufread(driver->machine.qts, rig->source, sent, SIZE);
    qtest_bufread(driver->machine.qts, target, found, SIZE);
    g_assert_cmpmem(found + SIZE - head, head, sent, head);
    g_assert_cmpmem(found, SIZE - head, sent + head, SIZE - head);
    expect_denial(rig, key, START + 1, "is longer than its pieces");

    wqe = umr(&rig->qp, key, SIZE);
    set_piece(add_block(&wqe), key, START, SIZE);
    qp_run(driver, &rig->qp, &wqe);
    expect_denial(rig, key, START, "lies behind too many others");
}

static void test_bad_commands(Rig *rig, const void *unused)
{
    const struct {
        RdmaField field;
        uint64_t value;
        Mlx5Status status;
        const char *reason;
    } cases[] = {
        { mlx5_mkey.mode, 3, MLX5_BAD_PARAM, "mode is 3" },
        { mlx5_mkey.extended_mode, 1, MLX5_BAD_PARAM, "extended_mode is 1" },
        { mlx5_mkey.signature, 1, MLX5_BAD_PARAM, "signature is 1" },
        { mlx5_mkey.pd, 0x777, MLX5_BAD_RESOURCE, "there is no PD 0x777" },
        { mlx5_mkey.page_shift, 9, MLX5_BAD_PARAM, "smaller than 4 KiB" },
        { mlx5_mkey.length, UINT64_MAX, MLX5_BAD_PARAM, "wrap around" },
        { mlx5_mkey.octowords, 1, MLX5_BAD_PARAM, "no room for these" },
        { mlx5_mkey.octowords, UINT32_MAX, MLX5_BAD_INPUT_LEN, "CREATE_MKEY" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint8_t message[mlx5_mkey_size + MLX5_OCTOWORD] = {};

        key_describe(rig->driver, message, MLX5_KEY_PAGES);
        rdma_set(message, mlx5_mkey.start, START);
        rdma_set(message, cases[i].field, cases[i].value);
        g_assert_cmphex(CALL(rig->driver, CREATE_MKEY, MAILBOX(message)), ==,
                        cases[i].status);
        machine_expect(&rig->driver->machine, cases[i].reason);
    }
}

static void test_bad_umrs(Rig *rig, const void *unused)
{
    const struct {
        RdmaField field;
        uint64_t value;
        MellanoxSyndrome syndrome;
        const char *reason;
    } cases[] = {
        { mlx5_umr.needs_valid, 1, MELLANOX_MW_BIND_ERR, "it is free" },
        { mlx5_umr.needs_qpn, 1, MELLANOX_MW_BIND_ERR, "not bound to this QP" },
        { mlx5_umr.mask, SET(PD), MELLANOX_MW_BIND_ERR, "only the UMR QP" },
        { mlx5_umr.mask, SET(FREE) | SET(PAGE_SHIFT), MELLANOX_MW_BIND_ERR,
          "smaller than 4 KiB" },
        { mlx5_umr.mask, 1 << 12, MELLANOX_LOCAL_QP_OP_ERR, "fields 0x1000" },
        { mlx5_umr.offset_high, UINT32_MAX, MELLANOX_MW_BIND_ERR,
          "no room for these" },
        { mlx5_umr.offset_high, 1 << 14, MELLANOX_MW_BIND_ERR,
          "no memory left" },
        { mlx5_umr.octowords, 8, MELLANOX_LOCAL_QP_OP_ERR,
          "announces 128 bytes of translations and has 64" },
        { mlx5_umr.is_inline, 0, MELLANOX_LOCAL_PROT_ERR,
          "a UMR's read of 64 bytes" },
    };
    Driver *driver = rig->driver;
    uint32_t key = free_key(rig, MLX5_KEY_PAGES, UINT32_MAX);

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        Wqe wqe = umr(&rig->qp, key, PAGE);

        rdma_set(add_block(&wqe), mellanox_data.byte_count, BLOCK_SIZE);
        rdma_set(control_of(&wqe), mlx5_umr.has_offset, true);
        rdma_set(control_of(&wqe), cases[i].field, cases[i].value);
        qp_fail(driver, &rig->qp, &wqe, cases[i].syndrome, cases[i].reason);
    }
    ACCEPTED(driver, QUERY_MKEY, .number = key >> MELLANOX_KEY_INDEX_SHIFT);
    ASSERT_FIELD(driver->reply, mlx5_mkey.free, true);
}

static void expect_refusal(Driver *driver, Qp *qp, uint32_t key,
                           const char *reason)
{
    Wqe wqe = umr(qp, key, PAGE);

    rdma_set(control_of(&wqe), mlx5_umr.needs_free, true);
    qp_fail(driver, qp, &wqe, MELLANOX_MW_BIND_ERR, reason);
}

/* A program's QP must not reach memory of its choice. */
static void test_authority(Rig *rig, const void *unused)
{
    Driver *driver = rig->driver;
    Qp user = qp_describe(driver, MLX5_SERVICE_RC);
    uint32_t window = free_key(rig, MLX5_KEY_PIECES, BLOCK_OCTOWORDS);
    Wqe wqe;

    rdma_set(user.message, mlx5_qp.fast_registration, false);
    qp_create(driver, &user);
    qp_connect(driver, &user, user.number);
    expect_refusal(driver, &user, 0x777700, "it does not exist");
    expect_refusal(driver, &user, rig->physical, "right to be changed");
    expect_refusal(driver, &user, free_key(rig, MLX5_KEY_PAGES, 1),
                   "only indirect keys");
    wqe = umr(&user, window, PAGE);
    qp_run(driver, &user, &wqe);
    expect_refusal(driver, &user, window, "it is still valid");

    ACCEPTED(driver, ALLOC_PD);
    driver->pd = mlx5_created_number(driver);
    expect_refusal(driver, &user, free_key(rig, MLX5_KEY_PIECES, 1),
                   "belongs to another PD");
}

static void test_random_umrs(Rig *rig, const void *unused)
{
    Driver *driver = rig->driver;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t target = machine_alloc(&driver->machine, PAGE);
    Qp qp = qp_open(driver, MLX5_SERVICE_UMR);
    uint32_t keys[] = { free_key(rig, MLX5_KEY_PAGES, 1 << 10),
                        free_key(rig, MLX5_KEY_PIECES, 1 << 10) };
    unsigned outcomes[2] = {};

    for (unsigned i = 0; i < 150; i++) {
        Wqe wqe = umr(&qp, keys[i % 2], PAGE);
        bool failed;

        set_piece(add_block(&wqe), rig->physical, target, SIZE);
        rdma_set(control_of(&wqe), mlx5_umr.has_offset, true);
        flip_bits(random, control_of(&wqe), wqe.size - mlx5_control_size);
        qp_post(driver, &qp, &wqe);
        WAIT_FOR(mlx5_poll(driver, &driver->send_cq));
        failed = rdma_get(driver->send_cq.entry, mlx5_cqe.opcode);
        outcomes[failed]++;
        if (failed) {
            qp_recover(driver, &qp);
        }
    }
    g_assert_true(outcomes[false] && outcomes[true]);
    expect_write(rig, rig->physical, target);
    machine_check(&driver->machine, target, SIZE, 1);
}

#define ADD(name, function)                                                    \
    g_test_add("/mlx5/key/" name, Rig, NULL, rig_up, function, rig_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("pages-in-command", test_pages_in_command);
    ADD("chunks", test_chunks);
    ADD("mask", test_mask);
    ADD("pieces", test_pieces);
    ADD("bad-commands", test_bad_commands);
    ADD("bad-umrs", test_bad_umrs);
    ADD("authority", test_authority);
    ADD("random-umrs", test_random_umrs);
    return g_test_run();
}
