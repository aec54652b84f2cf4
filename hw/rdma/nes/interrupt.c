/*
 * The one interrupt, by INTx or MSI, and the timer that moderates it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qemu/osdep.h"
#include "hw/rdma/nes/nes.h"
#include "hw/pci/msi.h"

/* Shorter periods would only keep the host busy. */
#define SHORTEST_PERIOD (20 * RDMA_US)

uint32_t nes_interrupt_status(Nes *nes)
{
    const NesState *state = &nes->state;
    uint32_t mac =
        *nes_indexed(nes, NES_MAC_STATUS) & ~*nes_indexed(nes, NES_MAC_MASK);
    uint32_t interface = state->interface_status & ~state->interface_mask;

    return state->interrupt_status | (mac ? NES_INTERRUPT_MAC : 0) |
           (state->timer_status ? NES_INTERRUPT_TIMER : 0) |
           (interface ? NES_INTERRUPT_INTERFACE : 0);
}

static bool is_pending(Nes *nes)
{
    uint32_t mask = nes->state.interrupt_mask;

    return mask & NES_INTERRUPT_ENABLE && !nes->state.interrupt_held &&
           nes_interrupt_status(nes) & ~mask;
}

/* It runs only while its expiry would change something. */
static void update_timer(Nes *nes)
{
    const NesState *state = &nes->state;
    int64_t ticks = state->timer_control & ~NES_TIMER_ENABLE;

    if (state->timer_control & NES_TIMER_ENABLE && !state->timer_status &&
        !rdma_timer_running(&nes->periodic_timer)) {
        rdma_timer_start(
            &nes->periodic_timer,
            MAX(ticks * RDMA_US / NES_TIMER_TICKS_PER_US, SHORTEST_PERIOD));
    }
}

void nes_timer_expired(RdmaTimer *timer)
{
    Nes *nes = container_of(timer, Nes, periodic_timer);

    rdma_timer_stop(timer);
    nes->state.timer_status |= NES_TIMER_EXPIRED;
    nes_update_interrupt(nes);
}

/*
 * The driver neither masks nor acknowledges before it defers its work. So a
 * message, like a claim of the line, is the last until the mask is written.
 */
void nes_update_interrupt(Nes *nes)
{
    NesState *state = &nes->state;
    bool by_message = msi_enabled(PCI_DEVICE(nes));
    bool pending = is_pending(nes);

    update_timer(nes);
    if (state->intx && (!pending || by_message)) {
        state->intx = false;
        rdma_adapter_clear_intx(&nes->adapter);
    }
    if (pending && !state->intx && rdma_adapter_interrupt(&nes->adapter, 0)) {
        state->interrupt_held = by_message;
        state->intx = !by_message;
    }
}

bool nes_claim_interrupt(Nes *nes)
{
    if (!is_pending(nes)) {
        return false;
    }
    nes->state.interrupt_held = true;
    nes_update_interrupt(nes);
    return true;
}
