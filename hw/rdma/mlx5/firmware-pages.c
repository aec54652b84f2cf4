/*
 * The host memory that the firmware borrows. It keeps nothing there, but asks
 * for pages and returns them as a card does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/mlx5/core.h"

#define BOOT_PAGES       6
#define INIT_PAGES       256
#define OBJECTS_PER_PAGE 32
/* It asks for this many more than it needs, and offers back twice as many. */
#define SPARE_PAGES 64
#define MAX_PAGES   (1 << 20)

static int compare_pages(const void *a, const void *b, void *unused)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;

    return (first > second) - (first < second);
}

GTree *mlx5_new_page_set(void)
{
    return g_tree_new_full(compare_pages, NULL, g_free, NULL);
}

static int count_held(Mlx5 *mlx5)
{
    return g_tree_nnodes(mlx5->firmware->pages);
}

static int count_needed(Mlx5 *mlx5)
{
    unsigned objects = 0;

    for (Mlx5Kind kind = 0; kind < MLX5_KIND_COUNT; kind++) {
        objects += mlx5->live[kind];
    }
    return BOOT_PAGES + INIT_PAGES + (int)(objects / OBJECTS_PER_PAGE);
}

bool mlx5_check_pages(Mlx5 *mlx5, RdmaCall *call)
{
    if (count_held(mlx5) < count_needed(mlx5)) {
        rdma_call_refuse(&mlx5->adapter, call, MLX5_NO_RESOURCES,
                         "the firmware has %d of the %d pages it asked for",
                         count_held(mlx5), count_needed(mlx5));
    }
    return !call->status;
}

void mlx5_balance_pages(Mlx5 *mlx5)
{
    Mlx5Firmware *firmware = mlx5->firmware;
    int surplus = count_held(mlx5) - count_needed(mlx5);
    uint8_t eqe[mlx5_eqe_size] = {};

    if (!firmware->awaits_pages && (surplus < 0 || surplus > 2 * SPARE_PAGES)) {
        rdma_set(eqe, mlx5_eqe.type, MLX5_EVENT_PAGE_REQUEST);
        rdma_set(eqe, mlx5_page_eqe.pages, SPARE_PAGES - surplus);
        firmware->awaits_pages =
            mlx5_post_event(mlx5, &mlx5_page_eqe_layout, eqe);
    }
}

static void query_pages(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    unsigned stage = mlx5_op_mod(call);
    int needed = stage == MLX5_BOOT_PAGES ? BOOT_PAGES : count_needed(mlx5);

    if (rdma_call_check_range(adapter, call, "op_mod", stage, MLX5_BOOT_PAGES,
                              MLX5_REGULAR_PAGES)) {
        rdma_set(call->output, mlx5_page_count.pages,
                 MAX(needed - count_held(mlx5), 0));
    }
}

static bool is_reachable(Mlx5 *mlx5, uint64_t page)
{
    uint8_t byte;

    return rdma_dma_read(&mlx5->adapter, page, &byte, sizeof(byte));
}

static bool accept_page(Mlx5 *mlx5, RdmaCall *call, uint64_t page)
{
    GTree *pages = mlx5->firmware->pages;
    const char *flaw = NULL;

    if (page % MELLANOX_PAGE_SIZE) {
        flaw = "is not aligned";
    } else if (g_tree_lookup_extended(pages, &page, NULL, NULL)) {
        flaw = "is the firmware's already";
    } else if (!is_reachable(mlx5, page)) {
        flaw = "is out of reach";
    } else {
        g_tree_insert(pages, g_memdup2(&page, sizeof(page)), NULL);
        return true;
    }
    rdma_call_refuse(&mlx5->adapter, call, MLX5_BAD_PARAM,
                     "page 0x%" PRIx64 " %s", page, flaw);
    return false;
}

/* All or none. */
static void accept_pages(Mlx5 *mlx5, RdmaCall *call, uint64_t count)
{
    const uint8_t *list =
        mlx5_input_at(mlx5, call, MLX5_HEADER_SIZE, count * sizeof(uint64_t));
    uint64_t taken = 0;

    if (!list || !rdma_call_check_range(&mlx5->adapter, call, "pages", count, 0,
                                        MAX_PAGES - count_held(mlx5))) {
        return;
    }
    while (taken < count &&
           accept_page(mlx5, call, ldq_be_p(list + taken * sizeof(uint64_t)))) {
        taken++;
    }
    while (call->status && taken--) {
        uint64_t page = ldq_be_p(list + taken * sizeof(uint64_t));

        g_tree_remove(mlx5->firmware->pages, &page);
    }
}

static gboolean copy_first(void *page, void *unused, void *result)
{
    *(uint64_t *)result = *(const uint64_t *)page;
    return true;
}

/* As many as one reply holds; the driver asks again. */
static void return_pages(Mlx5 *mlx5, RdmaCall *call, uint64_t wanted)
{
    bool open = mlx5->adapter.firmware_state == MLX5_OPEN;
    int spare = count_held(mlx5) - (open ? count_needed(mlx5) : 0);
    size_t room = MIN(mlx5_output_size(mlx5, call), sizeof(call->output));
    uint8_t *next = call->output + MLX5_HEADER_SIZE;
    uint64_t count = MIN(wanted, (room - MLX5_HEADER_SIZE) / sizeof(uint64_t));
    GTree *pages = mlx5->firmware->pages;

    count = MIN(count, MAX(spare, 0));
    rdma_set(call->output, mlx5_returned_pages.returned, count);
    while (count--) {
        uint64_t page = 0;

        g_tree_foreach(pages, copy_first, &page);
        /* Under an IOMMU, this reports a page that was unmapped too soon. */
        is_reachable(mlx5, page);
        stq_be_p(next, page);
        next += sizeof(uint64_t);
        g_tree_remove(pages, &page);
    }
}

static void manage_pages(RdmaAdapter *adapter, RdmaCall *call)
{
    Mlx5 *mlx5 = mlx5_of(adapter);
    uint32_t count = rdma_get(call->input, mlx5_page_count.pages);
    unsigned operation = mlx5_op_mod(call);

    if (!rdma_call_check_range(adapter, call, "the function", mlx5_number(call),
                               0, 0) ||
        !rdma_call_check_range(adapter, call, "op_mod", operation,
                               MLX5_CANNOT_GIVE, MLX5_TAKE)) {
        return;
    }
    if (operation == MLX5_GIVE) {
        accept_pages(mlx5, call, count);
    } else if (operation == MLX5_TAKE) {
        return_pages(mlx5, call, count);
    }
    /* A driver that cannot help is not asked again. */
    mlx5->firmware->awaits_pages =
        operation == MLX5_CANNOT_GIVE || call->status;
}

const RdmaCommand mlx5_page_commands[] = {
    { MLX5_COMMAND_IF(QUERY_PAGES, query_pages, MLX5_IF_STARTED),
      .output = &mlx5_page_count_layout },
    { MLX5_COMMAND_IF(MANAGE_PAGES, manage_pages, MLX5_IF_STARTED),
      .input = &mlx5_page_count_layout, .output = &mlx5_returned_pages_layout },
    {},
};
