/*
 * Plays scripts. The adapter has no thread here and its clock is ours, so a
 * script always has the same effect.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "hw/boards.h"
#include "hw/pci/msi.h"
#include "hw/pci/pci_host.h"
#include "hw/rdma/adapter/internal.h"
#include "player.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/madvise.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/system.h"
#include "wrap.h"

#define USUAL_GUID        "0x0002c90300000010"
#define LONGEST_FILL      MiB
#define STEP_TIME         (100 * RDMA_US)
#define LONGEST_WAIT      (10 * RDMA_SECOND)
#define ROUNDS_PER_SCRIPT 4096
#define SCRIPTS_PER_DRAIN 64
/* Far ahead of the real clock, so that no real alarm rings. */
#define START_TIME (INT64_C(1) << 56)

DECLARE_WRAPPER(rdma_adapter_start_thread);
DECLARE_WRAPPER(warn_report);

static BusState *bus;
static NetClientState *cable;
static int64_t now;
static unsigned rounds_left;
static unsigned successes;

static int64_t read_clock(RdmaHost *host)
{
    return now;
}

static void count_success(RdmaCq *cq, const RdmaCompletion *completion)
{
    successes += completion->status == RDMA_SUCCESS;
    rdma_adapter_observer.completed(cq, completion);
}

void __wrap_rdma_adapter_start_thread(RdmaAdapter *adapter)
{
    static RdmaHostOps ops;
    static RdmaObserver observer;

    ops = *adapter->host.ops;
    ops.now = read_clock;
    adapter->host.ops = &ops;
    observer = rdma_adapter_observer;
    observer.completed = count_success;
    adapter->engine.observer = &observer;
}

/* Nearly every script breaks the driver's rules. */
void __wrap_warn_report(const char *format, ...)
{
}

static ssize_t discard_frame(NetClientState *client, const uint8_t *frame,
                             size_t size)
{
    return size;
}

static void ignore_interrupt(void *opaque, int line, int level)
{
}

/* On a whole PC, most of the time would go into redrawing its memory map. */
static BusState *new_bus(void)
{
    static const TypeInfo type = { .name = "bare-pci-host",
                                   .parent = TYPE_PCI_HOST_BRIDGE };
    DeviceState *host;
    PCIBus *pci;

    type_register_static(&type);
    host = qdev_new(type.name);
    host->hotplugged = false;
    pci = pci_register_root_bus(
        host, "pci", ignore_interrupt, pci_swizzle_map_irq_fn, nullptr,
        get_system_memory(), get_system_io(), 0, PCI_NUM_PINS, TYPE_PCI_BUS);
    PCI_HOST_BRIDGE(host)->bus = pci;
    sysbus_realize_and_unref(SYS_BUS_DEVICE(host), &error_abort);
    msi_nonbroken = true;
    return BUS(pci);
}

void player_start(void)
{
    static NetClientInfo cable_info = { .type = NET_CLIENT_DRIVER_SOCKET,
                                        .size = sizeof(NetClientState),
                                        .receive = discard_frame };
    static GStrv arguments;

    arguments = g_strsplit("qemu -machine none,accel=qtest -m 256 -nodefaults "
                           "-display none",
                           " ", 0);
    qemu_init(g_strv_length(arguments), arguments);
    /* QEMU's handlers only tell its main loop, which never runs. */
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    /* A script touches little memory, and the next must find it zero. */
    qemu_madvise(memory_region_get_ram_ptr(current_machine->ram),
                 current_machine->ram_size, QEMU_MADV_NOHUGEPAGE);
    bus = new_bus();
    cable = qemu_new_net_client(&cable_info, nullptr, "cable", "cable");
    bql_unlock();
}

static bool set_property(Object *adapter, char *line)
{
    const char *name = strsep(&line, "=");

    return line && g_strv_contains(script_properties, name) &&
           object_property_parse(
               adapter, name, g_str_equal(name, "netdev") ? cable->name : line,
               nullptr);
}

static RdmaAdapter *plug(const char *description)
{
    g_auto(GStrv) lines = g_strsplit(description, "\n", 0);
    ObjectClass *class = object_class_by_name(lines[0]);
    Object *adapter;
    bool valid = true;

    if (!object_class_dynamic_cast(class, TYPE_RDMA_ADAPTER) ||
        object_class_is_abstract(class)) {
        return nullptr;
    }
    adapter = object_new_with_class(class);
    object_property_parse(adapter, "guid", USUAL_GUID, &error_abort);
    for (char **line = lines + 1; *line; line++) {
        valid &= set_property(adapter, *line);
    }
    if (valid && qdev_realize(DEVICE(adapter), bus, nullptr)) {
        return RDMA_ADAPTER(adapter);
    }
    object_unref(adapter);
    return nullptr;
}

static void unplug(RdmaAdapter *adapter)
{
    object_unparent(OBJECT(adapter));
    rdma_host_destroy(&adapter->host);
    object_unref(adapter);
}

/* Does the work of the adapter's thread. */
static void pass_time(RdmaAdapter *adapter, int64_t duration, unsigned rounds)
{
    RdmaHost *host = &adapter->host;
    int64_t end = now + duration;

    for (; rounds; rounds--) {
        rdma_host_wait(host, false);
        if (host->sleeping && !host->ready_count) {
            if (rdma_host_next_deadline(host) > end) {
                break;
            }
            now = MAX(now, rdma_host_next_deadline(host));
        }
        if (!rounds_left) {
            break;
        }
        rounds_left--;
        rdma_host_dispatch(host);
        rdma_adapter_send_interrupts(adapter);
    }
    now = end;
}

static void access_bar(PCIDevice *device, const Step *step)
{
    PCIIORegion *region = &device->io_regions[step->bar % PCI_ROM_SLOT];
    RDMA_UNINITIALIZED uint8_t data[STEP_MAX_DATA];

    if (region->size && region->addr != PCI_BAR_UNMAPPED) {
        uint64_t offset = step->address % region->size;

        memcpy(data, step->data, step->size);
        address_space_rw(&address_space_memory, region->addr + offset,
                         MEMTXATTRS_UNSPECIFIED, data,
                         MIN(step->size, region->size - offset),
                         step->kind == STEP_WRITE_BAR);
    }
}

static uint32_t number_in(const Step *step)
{
    uint8_t bytes[sizeof(uint32_t)] = {};

    memcpy(bytes, step->data, MIN(step->size, sizeof(bytes)));
    return ldl_le_p(bytes);
}

/* QEMU then redraws its memory map once for a run of changes. */
static void set_map_frozen(bool wanted)
{
    static bool frozen;

    if (wanted && !frozen) {
        memory_region_transaction_begin();
    } else if (frozen && !wanted) {
        memory_region_transaction_commit();
    }
    frozen = wanted;
}

static void write_config(PCIDevice *device, const Step *step)
{
    if (step->size == 1 || step->size == 2 || step->size == 4) {
        pci_host_config_write_common(
            device, step->address % PCI_CONFIG_SPACE_SIZE,
            PCI_CONFIG_SPACE_SIZE, number_in(step), step->size);
    }
}

/* NULL unless all of it is in the guest's memory. */
static void *memory_at(uint64_t address, size_t size)
{
    uint8_t *memory = memory_region_get_ram_ptr(current_machine->ram);

    return address + size <= current_machine->ram_size ? memory + address
                                                       : nullptr;
}

static void write_memory(const Step *step)
{
    bool fills = step->kind == STEP_FILL_MEMORY;
    uint32_t fill = number_in(step);
    size_t size = fills
                      ? MIN(extract32(fill, 0, FILL_LENGTH_BITS), LONGEST_FILL)
                      : step->size;
    void *memory = memory_at(step->address, size);

    if (memory && fills) {
        memset(memory, fill >> FILL_LENGTH_BITS, size);
    } else if (memory) {
        memcpy(memory, step->data, size);
    }
}

static void play_step(RdmaAdapter *adapter, const Step *step)
{
    int64_t duration = STEP_TIME;

    set_map_frozen(step->kind == STEP_WRITE_CONFIG);
    switch (step->kind) {
    case STEP_WRITE_MEMORY:
    case STEP_FILL_MEMORY:
        write_memory(step);
        return;
    case STEP_WRITE_BAR:
    case STEP_READ_BAR:
        access_bar(PCI_DEVICE(adapter), step);
        break;
    case STEP_WRITE_CONFIG:
        write_config(PCI_DEVICE(adapter), step);
        return;
    case STEP_FRAME:
        qemu_send_packet(cable, step->data, step->size);
        break;
    default:
        duration = MIN(step->address * RDMA_US, LONGEST_WAIT);
        qemu_clock_advance_virtual_time(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
                                        duration);
    }
    pass_time(adapter, duration, step->rounds);
}

unsigned player_play(const Script *script)
{
    static unsigned played;
    RdmaAdapter *adapter;

    BQL_LOCK_GUARD();
    now = START_TIME;
    rounds_left = ROUNDS_PER_SCRIPT;
    successes = 0;
    set_map_frozen(true);
    adapter = plug(script->device);
    if (!adapter) {
        return 0;
    }
    for (unsigned i = 0; i < script->steps->len; i++) {
        play_step(adapter, script_step(script, i));
    }
    set_map_frozen(false);
    /* Time-outs get a turn, but work may still be under way at the unplug. */
    pass_time(adapter, RDMA_SECOND, STEP_USUAL_ROUNDS / 4);
    set_map_frozen(true);
    unplug(adapter);
    set_map_frozen(false);
    qemu_madvise(memory_at(0, 0), current_machine->ram_size,
                 QEMU_MADV_DONTNEED);
    /* QEMU frees on another thread, which seldom wins the lock from us. */
    if (++played % SCRIPTS_PER_DRAIN == 0) {
        drain_call_rcu();
    }
    return successes;
}
