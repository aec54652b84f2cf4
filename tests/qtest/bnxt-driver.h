/*
 * A test's driver for bnxt-sim: HWRM, rings, and one network interface.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef TESTS_BNXT_DRIVER_H
#define TESTS_BNXT_DRIVER_H

#include "hw/rdma/bnxt/entries.h"
#include "hw/rdma/bnxt/hwrm-function.h"
#include "hw/rdma/bnxt/hwrm-rings.h"
#include "machine.h"

#define CARD_MAC           UINT64_C(0x020000000001)
#define CARD_RING_SIZE     64
#define CARD_BUFFER_SIZE   2048
#define CARD_WIDE_DOORBELL 0x10000
#define CARD_REQUEST_SIZE  128

typedef struct Ring {
    HwrmRingType type;
    uint16_t id;
    uint16_t logical_id; /* a notification ring's vector */
    uint64_t address;
    uint32_t index;                 /* free-running */
    uint8_t entry[bnxt_entry_size]; /* the last that was polled */
} Ring;

/* An RX ring, and what serves it. */
typedef struct Receiver {
    Ring rx;
    Ring aggregation;
    Ring completions;
    uint16_t group; /* on the 574xx */
} Receiver;

typedef struct Card {
    Machine machine;
    bool p5;
    QPCIBar registers;
    QPCIBar doorbells;
    uint64_t request;
    uint64_t response;
    uint64_t messages; /* a word for each vector */
    uint16_t sequence;
    uint8_t reply[HWRM_MAX_RESPONSE];

    /* From card_register(). */
    uint16_t next_logical_id;
    Ring events;

    /* From card_open(). */
    uint16_t statistics;
    uint64_t counters;
    Ring tx;
    Ring tx_completions;
    Receiver receiver;
    uint16_t vnic;
    uint16_t filter;
} Card;

typedef struct Setting {
    RdmaField field;
    uint64_t value;
} Setting;

#define SETTINGS(...) ((const Setting[]){ __VA_ARGS__ __VA_OPT__(, ){} })
void card_apply(uint8_t *buffer, const Setting *settings);

/* Adds @test once for each model, whose name it gets. */
void card_add_test(const char *name, void (*test)(const void *model));

/* With its BARs mapped and MSI-X on. @properties begins with a comma. */
Card *card_start(const char *model, const char *properties);
void card_map(Card *card);
/* Resets the function, registers, reserves rings and makes the event ring. */
void card_register(Card *card);
/* Makes an interface for CARD_MAC, whose link stays down. */
void card_open(Card *card);
/* All of the above, and the MAC loops frames back. */
Card *card_new(const char *model);
void card_free(Card *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Card, card_free)

/* Posts a request, and gives it a sequence number and a place to respond. */
void card_post(Card *card, uint8_t *request, unsigned size);
/* Fetches card->reply if it has come. */
bool card_has_reply(Card *card);
unsigned card_command(Card *card, unsigned opcode, const Setting *settings);
/* Requires success, and returns the new object's identifier. */
uint16_t card_create(Card *card, unsigned opcode, const Setting *settings);

/* HWRM(card, VNIC_FREE, { hwrm_object.id, 1 }) requires success. */
#define HWRM_REFUSED(status, card, name, ...)                                  \
    g_assert_cmphex(card_command(card, HWRM_##name, SETTINGS(__VA_ARGS__)),    \
                    ==, HWRM_##status)
#define HWRM(...) HWRM_REFUSED(SUCCESS, __VA_ARGS__)
#define HWRM_CREATE(card, name, ...)                                           \
    card_create(card, HWRM_##name, SETTINGS(__VA_ARGS__))

/* Returns the status. @settings override those of a sound request. */
unsigned card_try_ring(Card *card, Ring *ring, HwrmRingType type,
                       const Setting *settings);
/* One with a vector of its own. */
void card_open_nq(Card *card, Ring *ring);
void card_open_tx(Card *card, Ring *ring);
void card_open_receiver(Card *card, Receiver *receiver);

/* Tells the device ring->index. */
void card_ring(Card *card, const Ring *ring, bool arm);
/* Writes an entry, but rings no doorbell. */
void card_push(Card *card, Ring *ring, const Setting *settings);
/* Takes the next entry, if there is one. */
bool card_poll(Card *card, Ring *ring);
/* Whether the ring's vector has fired since the last call. */
bool card_interrupted(Card *card, const Ring *ring);

/* Returns the buffer. */
uint64_t card_post_buffer(Card *card, Ring *ring, unsigned size);
/* One long descriptor, with @offloads in its second entry. */
void card_send(Card *card, const uint8_t *frame, size_t size,
               const Setting *offloads);
/* Waits for the completion of a frame. */
void card_receive(Card *card, Receiver *receiver,
                  uint8_t completion[bnxt_rx_completion_size]);

#endif
