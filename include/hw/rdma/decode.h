/*
 * Between what users type or read, and the layouts and tables of a firmware.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef HW_RDMA_DECODE_H
#define HW_RDMA_DECODE_H

#include "hw/rdma/command.h"
#include "hw/rdma/host.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* text.c */

/* Sets @error and returns false. */
bool rdma_reject(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Decimal, or hexadecimal after 0x. */
bool rdma_parse_number(const char *text, uint64_t max, uint64_t *value,
                       GError **error);
/* Appends @word to a list with commas. */
void rdma_list_add(GString *list, const char *word);

const char *rdma_value_name(const RdmaNamedValue *names, unsigned value);
/* In any letter case. The error lists the names, which are those of @what. */
bool rdma_value_parse(const RdmaNamedValue *names, const char *what,
                      const char *text, unsigned *value, GError **error);

/* Identifiers and fields are strings: JSON's numbers stop short of 64 bits. */
json_t *rdma_json_hex(uint64_t value);
json_t *rdma_json_bytes(const void *data, size_t size);
/* The names of the bits in @flags; NULL if there are none. */
json_t *rdma_json_flags(const RdmaNamedValue *names, unsigned flags);
/* Takes any bytes, where Jansson takes only UTF-8. */
json_t *rdma_json_text(const char *text);
/* The member's string, or "". */
const char *rdma_json_member(const json_t *object, const char *key);

/* An object becomes "{a=1 b=0x2}", without the fields that are zero. */
void rdma_format_value(GString *out, json_t *value);
char *rdma_format(json_t *value);

/* decode.c */

/* Each field by its name. */
json_t *rdma_decode(const RdmaLayout *layout, const void *data);

const RdmaCommand *rdma_command_by_opcode(const RdmaFirmware *firmware,
                                          unsigned opcode);
/* @pattern is a name or a shell pattern, in any letter case, or "any". */
bool rdma_command_matches(const char *pattern, const char *name);
/* The rows that match, by opcode; an error if none does. */
GPtrArray *rdma_commands_matching(const RdmaFirmware *firmware,
                                  const char *pattern, GError **error);

/* Makes @call one of @command, which may be NULL, with empty mailboxes. */
void rdma_call_prepare(RdmaCall *call, const RdmaCommand *command);

typedef enum RdmaSide {
    RDMA_REQUEST, /* the arguments and the input mailbox */
    RDMA_REPLY,   /* the arguments and the output mailbox */
} RdmaSide;

/*
 * A field of a call, and a value for it. "arguments.", "input." or "output."
 * may start the name, and must where both parts have such a field.
 */
typedef struct RdmaSetting {
    char *name;
    char *value;
} RdmaSetting;

GPtrArray *rdma_settings_new(void);
/* @text is FIELD=VALUE. */
bool rdma_settings_add(GPtrArray *settings, const char *text, GError **error);

/* Prepares @call with the mailboxes that the arguments in @settings choose. */
bool rdma_call_build(const RdmaFirmware *firmware, RdmaCall *call,
                     const RdmaCommand *command, const GPtrArray *settings,
                     GError **error);
bool rdma_call_assign(const RdmaFirmware *firmware, RdmaCall *call,
                      RdmaSide side, const GPtrArray *settings, GError **error);
/* Whether the request has all these values. */
bool rdma_call_has(const RdmaFirmware *firmware, RdmaCall *call,
                   const GPtrArray *settings);

#endif
