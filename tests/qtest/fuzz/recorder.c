/*
 * Linked into QEMU, this writes down what a qtest does to its adapter, as a
 * script in the folder $RDMASIM_RECORD/TYPE.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "hw/rdma/adapter/internal.h"
#include "qemu/timer.h"
#include "script.h"
#include "system/system.h"
#include "wrap.h"

#define SHORTEST_WAIT (20 * RDMA_MS)
#define SHORTEST_FILL 256
/* Zeros after a structure may be more of its fields, which are to be mutated.
 */
#define KEPT_ZEROS 64
/* Enough for the headers of a frame. */
#define KEPT_PAYLOAD 160

DECLARE_WRAPPER(rdma_adapter_start_thread);
DECLARE_WRAPPER(rdma_adapter_stop_thread);
DECLARE_WRAPPER(rdma_adapter_write_config);
DECLARE_WRAPPER(address_space_write);
DECLARE_WRAPPER(memory_region_dispatch_read);
DECLARE_WRAPPER(qemu_send_packet_async);

/* The first adapter, until it goes or the script is full. */
static PCIDevice *recorded;
static GByteArray *script;
static char *folder;
static int64_t last_time;

static int64_t both_clocks(void)
{
    return get_clock() + qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void append(Step step)
{
    step.rounds = STEP_USUAL_ROUNDS;
    if (!script_write_step(script, step, SCRIPT_MAX_SIZE)) {
        recorded = nullptr;
    }
}

static void record(Step step, const void *data, size_t size)
{
    int64_t waited = both_clocks() - last_time;

    last_time += waited;
    if (waited >= SHORTEST_WAIT) {
        append((Step){ .kind = STEP_WAIT, .address = waited / RDMA_US });
    }
    step.data = data;
    step.size = MIN(size, STEP_MAX_DATA);
    append(step);
}

static void save(Notifier *notifier, void *unused)
{
    g_autofree char *name =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, script->data, script->len);
    g_autofree char *path = g_build_filename(folder, name, nullptr);

    g_assert_no_errno(g_mkdir_with_parents(folder, 0777));
    g_assert_true(g_file_set_contents(path, (const char *)script->data,
                                      script->len, nullptr));
}

static char *describe(Object *adapter)
{
    GString *text = g_string_new(object_get_typename(adapter));

    for (const char *const *name = script_properties; *name; name++) {
        g_autofree char *value =
            object_property_print(adapter, *name, false, nullptr);

        if (value && *value) {
            g_string_append_printf(text, "\n%s=%s", *name, value);
        }
    }
    return g_string_free(text, false);
}

void __wrap_rdma_adapter_start_thread(RdmaAdapter *adapter)
{
    static Notifier at_exit = { .notify = save };
    const char *top = getenv("RDMASIM_RECORD");

    if (top && !script) {
        g_autofree char *device = describe(OBJECT(adapter));

        recorded = PCI_DEVICE(adapter);
        folder = g_build_filename(top, object_get_typename(OBJECT(adapter)),
                                  nullptr);
        script = g_byte_array_new();
        script_write_device(script, device);
        last_time = both_clocks();
        qemu_add_exit_notifier(&at_exit);
    }
    __real_rdma_adapter_start_thread(adapter);
}

void __wrap_rdma_adapter_stop_thread(RdmaAdapter *adapter)
{
    recorded = nullptr;
    __real_rdma_adapter_stop_thread(adapter);
}

void __wrap_rdma_adapter_write_config(PCIDevice *device, uint32_t address,
                                      uint32_t value, int size)
{
    if (device == recorded) {
        record((Step){ .kind = STEP_WRITE_CONFIG, .address = address },
               &(uint32_t){ cpu_to_le32(value) }, size);
    }
    __real_rdma_adapter_write_config(device, address, value, size);
}

static size_t count_repeats(const uint8_t *data, size_t size)
{
    size_t count = 1;

    while (count < MIN(size, BIT(FILL_LENGTH_BITS) - 1) &&
           data[count] == *data) {
        count++;
    }
    return count;
}

/* Unlike any of an adapter's formats, it has hardly a zero. */
static bool is_payload(const uint8_t *data, size_t size)
{
    size_t zeros = 0;

    for (size_t i = 0; i < size; i++) {
        zeros += !data[i];
    }
    return zeros < size / 32;
}

static void record_bytes(uint64_t address, const uint8_t *data, size_t size)
{
    if (size > KEPT_PAYLOAD && is_payload(data, size)) {
        size = KEPT_PAYLOAD;
    }
    if (size) {
        record((Step){ .kind = STEP_WRITE_MEMORY, .address = address }, data,
               size);
    }
}

/* What does not fit a step even without its fills is cut. */
static void record_memory(uint64_t address, const uint8_t *data, size_t size)
{
    size_t start = 0;

    for (size_t at = 0, run; at < size && at - start < STEP_MAX_DATA;
         at += run) {
        size_t kept = at && !data[at] ? KEPT_ZEROS : 0;

        run = count_repeats(data + at, size - at);
        if (run >= SHORTEST_FILL) {
            uint32_t fill =
                (uint32_t)data[at] << FILL_LENGTH_BITS | (run - kept);

            record_bytes(address + start, data + start, at + kept - start);
            record((Step){ .kind = STEP_FILL_MEMORY,
                           .address = address + at + kept },
                   &(uint32_t){ cpu_to_le32(fill) }, sizeof(fill));
            start = at + run;
        }
    }
    record_bytes(address + start, data + start, size - start);
}

static void record_write(uint64_t address, const void *data, size_t size)
{
    for (int bar = 0; bar < PCI_ROM_SLOT; bar++) {
        PCIIORegion *region = &recorded->io_regions[bar];

        if (region->addr != PCI_BAR_UNMAPPED &&
            address - region->addr < region->size) {
            record((Step){ .kind = STEP_WRITE_BAR,
                           .bar = bar,
                           .address = address - region->addr },
                   data, size);
            return;
        }
    }
    record_memory(address, data, size);
}

MemTxResult __wrap_address_space_write(AddressSpace *space, hwaddr address,
                                       MemTxAttrs attributes, const void *data,
                                       hwaddr size)
{
    if (recorded && space->root == get_system_memory()) {
        record_write(address, data, size);
    }
    return __real_address_space_write(space, address, attributes, data, size);
}

MemTxResult __wrap_memory_region_dispatch_read(MemoryRegion *region,
                                               hwaddr offset, uint64_t *value,
                                               MemOp operation,
                                               MemTxAttrs attributes)
{
    for (int bar = 0; recorded && bar < PCI_ROM_SLOT; bar++) {
        if (recorded->io_regions[bar].memory == region) {
            record(
                (Step){ .kind = STEP_READ_BAR, .bar = bar, .address = offset },
                &(uint64_t){}, memop_size(operation));
        }
    }
    return __real_memory_region_dispatch_read(region, offset, value, operation,
                                              attributes);
}

ssize_t __wrap_qemu_send_packet_async(NetClientState *sender,
                                      const uint8_t *frame, int size,
                                      NetPacketSent *sent)
{
    if (recorded && sender->info->type != NET_CLIENT_DRIVER_NIC) {
        record((Step){ .kind = STEP_FRAME }, frame, size);
    }
    return __real_qemu_send_packet_async(sender, frame, size, sent);
}
