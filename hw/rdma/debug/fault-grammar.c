/*
 * The fault grammar: ACTION [SUBJECT] [OPTION=VALUE]...
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fault.h"
#include "hw/rdma/packet.h"

/* Commas belong to QEMU's option syntax. */
#define FAULT_SEPARATORS ";+\n"
#define TOKEN_SEPARATORS ": \t\r"

#define MAX_DURATION (3600 * RDMA_SECOND)
#define MAX_NUMBER   UINT32_MAX
#define MAX_STATUS   UINT8_MAX /* what a driver gets to see of it */
#define DEFAULT_SEED 1

typedef enum Option {
    OPTION_STATUS,
    OPTION_FOR,
    OPTION_SET,
    OPTION_IF,
    OPTION_MAX,
    OPTION_VECTOR,
    OPTION_PORT,
    OPTION_QP,
    OPTION_SERVICE,
    OPTION_OPCODE,
    OPTION_NTH,
    OPTION_EVERY,
    OPTION_RATE,
    OPTION_SEED,
    OPTION_AFTER,
    OPTION_TIMES,
    OPTION_COUNT,
} Option;

/* How each starts. */
static const char *const option_names[OPTION_COUNT] = {
    [OPTION_STATUS] = "status=",   [OPTION_FOR] = "for=",
    [OPTION_SET] = "set.",         [OPTION_IF] = "if.",
    [OPTION_MAX] = "max=",         [OPTION_VECTOR] = "vector=",
    [OPTION_PORT] = "port=",       [OPTION_QP] = "qp=",
    [OPTION_SERVICE] = "service=", [OPTION_OPCODE] = "opcode=",
    [OPTION_NTH] = "nth=",         [OPTION_EVERY] = "every=",
    [OPTION_RATE] = "rate=",       [OPTION_SEED] = "seed=",
    [OPTION_AFTER] = "after=",     [OPTION_TIMES] = "times=",
};

#define HAS(option) (1u << OPTION_##option)
#define SCHEDULES   (HAS(NTH) | HAS(EVERY) | HAS(RATE))
#define TRIGGERS    (SCHEDULES | HAS(SEED) | HAS(AFTER) | HAS(TIMES))
#define ON_COMMAND  (TRIGGERS | HAS(IF))
#define ON_PACKET (TRIGGERS | HAS(PORT) | HAS(QP) | HAS(SERVICE) | HAS(OPCODE))

typedef enum Subject {
    NO_SUBJECT,
    COMMAND,
    OPTIONAL_COMMAND,
    OBJECT,
    RESOURCE,
} Subject;

typedef struct Syntax {
    const char *name;
    Subject subject;
    RdmaSite site; /* without a command; for an object, with a trigger */
    unsigned allowed;
    unsigned required;
} Syntax;

#define COMMAND_ROW(name, allowed, required)                                   \
    { name, COMMAND, RDMA_SITE_COMMAND, ON_COMMAND | (allowed), required }
#define PACKET_ROW(name, required)                                             \
    { name, NO_SUBJECT, RDMA_SITE_PACKET, ON_PACKET | (required), required }

static const Syntax actions[] = {
    [RDMA_FAIL_COMMAND] = COMMAND_ROW("fail-command", HAS(STATUS), 0),
    [RDMA_DELAY_COMMAND] = COMMAND_ROW("delay-command", HAS(FOR), HAS(FOR)),
    [RDMA_HANG_COMMAND] = COMMAND_ROW("hang-command", 0, 0),
    [RDMA_PATCH_REPLY] = COMMAND_ROW("patch-reply", HAS(SET), HAS(SET)),
    [RDMA_LIMIT] = { "limit", RESOURCE, RDMA_SITE_COMMAND,
                     HAS(MAX) | HAS(STATUS), HAS(MAX) },
    [RDMA_PAUSE_GUEST] = { "pause-guest", OPTIONAL_COMMAND, RDMA_SITE_NOW,
                           ON_COMMAND | HAS(FOR), 0 },
    [RDMA_RESUME_GUEST] = { "resume-guest", NO_SUBJECT, RDMA_SITE_NOW, 0, 0 },
    [RDMA_FIRMWARE_ERROR] = { "firmware-error", OPTIONAL_COMMAND, RDMA_SITE_NOW,
                              ON_COMMAND, 0 },
    [RDMA_FIRMWARE_STOP] = { "firmware-stop", OPTIONAL_COMMAND, RDMA_SITE_NOW,
                             ON_COMMAND, 0 },
    [RDMA_LOSE_INTERRUPT] = { "lose-interrupt", OPTIONAL_COMMAND,
                              RDMA_SITE_INTERRUPT, ON_COMMAND | HAS(VECTOR),
                              0 },
    [RDMA_QP_FAULT] = { "qp-error", OBJECT, RDMA_SITE_SEND_WQE, TRIGGERS, 0 },
    [RDMA_CQ_FAULT] = { "cq-error", OBJECT, RDMA_SITE_CQE, TRIGGERS, 0 },
    [RDMA_SRQ_FAULT] = { "srq-error", OBJECT, RDMA_SITE_SRQ_WQE, TRIGGERS, 0 },
    [RDMA_DROP_PACKET] = PACKET_ROW("drop-packet", 0),
    [RDMA_CORRUPT_PACKET] = PACKET_ROW("corrupt-packet", 0),
    [RDMA_DUPLICATE_PACKET] = PACKET_ROW("duplicate-packet", 0),
    [RDMA_DELAY_PACKET] = PACKET_ROW("delay-packet", HAS(FOR)),
    [RDMA_REORDER_PACKET] = PACKET_ROW("reorder-packet", 0),
    [RDMA_LINK_DOWN] = { "link-down", NO_SUBJECT, RDMA_SITE_NOW,
                         HAS(PORT) | HAS(FOR), 0 },
    [RDMA_LINK_UP] = { "link-up", NO_SUBJECT, RDMA_SITE_NOW, HAS(PORT), 0 },
    [RDMA_RECUT_STREAM] = { "recut-stream", NO_SUBJECT, RDMA_SITE_FPDU,
                            TRIGGERS | HAS(QP), 0 },
};

static const RdmaNamedValue resources[] = {
    { "qps", RDMA_RESOURCE_QP },   { "cqs", RDMA_RESOURCE_CQ },
    { "srqs", RDMA_RESOURCE_SRQ }, { "regions", RDMA_RESOURCE_KEY },
    { "ahs", RDMA_RESOURCE_AH },   { 0 },
};

static const RdmaNamedValue services[] = {
    { "rc", IB_SERVICE_RC },
    { "uc", IB_SERVICE_UC },
    { "ud", IB_SERVICE_UD },
    { "xrc", IB_SERVICE_XRC },
    { 0 },
};

static const RdmaNamedValue time_units[] = {
    { "us", RDMA_US },
    { "ms", RDMA_MS },
    { "s", RDMA_SECOND },
    { 0 },
};

typedef struct Parser {
    const RdmaFirmware *firmware;
    unsigned port_count;
    RdmaFault *fault;
    const Syntax *syntax;
    bool has_subject;
    unsigned given;
} Parser;

const char *rdma_resource_name(RdmaResource resource)
{
    return rdma_value_name(resources, resource);
}

static bool parse_action(Parser *parser, const char *token, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (!g_ascii_strcasecmp(token, actions[i].name)) {
            parser->syntax = &actions[i];
            parser->fault->action = i;
            return true;
        }
        rdma_list_add(known, actions[i].name);
    }
    return rdma_reject(error, "the faults are %s", known->str);
}

static bool parse_subject(Parser *parser, const char *token, GError **error)
{
    RdmaFault *fault = parser->fault;
    g_autoptr(GPtrArray) commands = NULL;

    if (parser->has_subject || parser->syntax->subject == NO_SUBJECT) {
        return rdma_reject(error, "expected OPTION=VALUE, or ';' or '+' before "
                                  "another fault");
    }
    parser->has_subject = true;
    switch (parser->syntax->subject) {
    case RESOURCE:
        return rdma_value_parse(resources, "resources", token, &fault->resource,
                                error);
    case OBJECT:
        return !g_ascii_strcasecmp(token, "any") || g_str_equal(token, "*") ||
               rdma_parse_number(token, MAX_NUMBER, &fault->number, error);
    default:
        fault->command = g_strdup(token);
        commands = rdma_commands_matching(parser->firmware, token, error);
        return commands;
    }
}

static bool parse_count(const char *text, uint64_t max, uint64_t *value,
                        GError **error)
{
    return rdma_parse_number(text, max, value, error) &&
           (*value || rdma_reject(error, "counting starts at 1"));
}

static bool parse_status(Parser *parser, const char *text, GError **error)
{
    unsigned *status = &parser->fault->status;
    uint64_t number;

    if (g_ascii_isdigit(*text)) {
        if (!rdma_parse_number(text, MAX_STATUS, &number, error)) {
            return false;
        }
        *status = number;
    } else if (!rdma_value_parse(parser->firmware->statuses, "statuses", text,
                                 status, error)) {
        return false;
    }
    return *status || rdma_reject(error, "that status means success");
}

static bool parse_duration(const char *text, int64_t *duration, GError **error)
{
    char *suffix;
    double count = g_ascii_strtod(text, &suffix);
    unsigned unit;

    if (!rdma_value_parse(time_units, "", suffix, &unit, NULL) ||
        !(count * unit >= RDMA_US && count * unit <= MAX_DURATION)) {
        return rdma_reject(error, "expected a time from 1us to 3600s, such as "
                                  "250us, 20ms or 1.5s");
    }
    *duration = count * unit;
    return true;
}

static bool parse_rate(const char *text, double *rate, GError **error)
{
    char *suffix;

    *rate = g_ascii_strtod(text, &suffix);
    if (*suffix == '%') {
        *rate /= 100;
        suffix++;
    }
    return (!*suffix && *rate > 0 && *rate <= 1) ||
           rdma_reject(error, "expected a rate above 0 and up to 100%%, such "
                              "as 5%% or 0.05");
}

static bool parse_value(Parser *parser, Option option, const char *text,
                        GError **error)
{
    RdmaFault *fault = parser->fault;
    RdmaTrigger *trigger = &fault->trigger;
    unsigned service = 0;
    bool valid;

    switch (option) {
    case OPTION_STATUS:
        return parse_status(parser, text, error);
    case OPTION_FOR:
        return parse_duration(text, &fault->duration, error);
    case OPTION_SET:
        return rdma_settings_add(fault->patches, text, error);
    case OPTION_IF:
        return rdma_settings_add(fault->conditions, text, error);
    case OPTION_MAX:
        return rdma_parse_number(text, MAX_NUMBER, &fault->maximum, error);
    case OPTION_VECTOR:
    case OPTION_QP:
        return rdma_parse_number(text, MAX_NUMBER, &fault->number, error);
    case OPTION_PORT:
        return parse_count(text, parser->port_count, &fault->port, error);
    case OPTION_SERVICE:
        valid = rdma_value_parse(services, "services", text, &service, error);
        fault->service = service;
        return valid;
    case OPTION_OPCODE:
        return rdma_parse_number(text, UINT8_MAX, &fault->opcode, error);
    case OPTION_NTH:
        return parse_count(text, MAX_NUMBER, &trigger->nth, error);
    case OPTION_EVERY:
        return parse_count(text, MAX_NUMBER, &trigger->every, error);
    case OPTION_RATE:
        return parse_rate(text, &trigger->rate, error);
    case OPTION_SEED:
        return rdma_parse_number(text, MAX_NUMBER, &trigger->seed, error);
    case OPTION_AFTER:
        return rdma_parse_number(text, MAX_NUMBER, &trigger->after, error);
    default:
        return parse_count(text, MAX_NUMBER, &trigger->times, error);
    }
}

static char *list_options(unsigned options)
{
    GString *list = g_string_new(NULL);

    for (Option option = 0; option < OPTION_COUNT; option++) {
        if (options & 1u << option) {
            rdma_list_add(list, option_names[option]);
            if (option == OPTION_SET || option == OPTION_IF) {
                g_string_append(list, "FIELD=");
            }
        }
    }
    return g_string_free(list, false);
}

static bool parse_option(Parser *parser, const char *token, GError **error)
{
    const Syntax *syntax = parser->syntax;
    g_autofree char *known = NULL;

    for (Option option = 0; option < OPTION_COUNT; option++) {
        size_t length = strlen(option_names[option]);
        unsigned bit = 1u << option;

        if (!(syntax->allowed & bit) ||
            g_ascii_strncasecmp(token, option_names[option], length)) {
            continue;
        }
        if (parser->given & bit & ~(HAS(SET) | HAS(IF))) {
            return rdma_reject(error, "the option is given twice");
        }
        if (bit & SCHEDULES && parser->given & SCHEDULES) {
            return rdma_reject(error, "choose one of nth=, every= and rate=");
        }
        parser->given |= bit;
        return parse_value(parser, option, token + length, error);
    }
    known = list_options(syntax->allowed);
    return rdma_reject(error, "%s takes %s", syntax->name,
                       *known ? known : "no options");
}

/* Tries the fields on each command that the fault names. */
static bool check_fields(const Parser *parser, GError **error)
{
    const RdmaFault *fault = parser->fault;
    g_autoptr(GPtrArray) commands =
        rdma_commands_matching(parser->firmware, fault->command, NULL);

    for (unsigned i = 0; i < commands->len; i++) {
        g_autofree RdmaCall *call = g_new0(RdmaCall, 1);
        const RdmaCommand *command = commands->pdata[i];

        call->opcode = command->opcode;
        if (!rdma_call_build(parser->firmware, call, command, fault->conditions,
                             error) ||
            !rdma_call_assign(parser->firmware, call, RDMA_REPLY,
                              fault->patches, error)) {
            return false;
        }
    }
    return true;
}

static const char *missing_subject(const Parser *parser)
{
    switch (parser->has_subject ? NO_SUBJECT : parser->syntax->subject) {
    case COMMAND:
        return "a command's name, or 'any'";
    case OPTIONAL_COMMAND:
        return parser->given &
                       (parser->syntax->site == RDMA_SITE_NOW ? ON_COMMAND
                                                              : HAS(IF))
                   ? "a command's name to go with its options"
                   : NULL;
    case OBJECT:
        return "a number, or 'any'";
    case RESOURCE:
        return "qps, cqs, srqs, regions or ahs";
    default:
        return NULL;
    }
}

static bool finish(Parser *parser, GError **error)
{
    const Syntax *syntax = parser->syntax;
    RdmaFault *fault = parser->fault;
    g_autofree char *options = list_options(syntax->required & ~parser->given);
    const char *missing = missing_subject(parser) ?: options;

    if (*missing) {
        return rdma_reject(error, "'%s' needs %s", fault->text, missing);
    }
    if (parser->given & HAS(SEED) && !(parser->given & HAS(RATE))) {
        return rdma_reject(error, "'%s': seed= needs rate=", fault->text);
    }
    if (parser->given & HAS(VECTOR) && fault->command) {
        return rdma_reject(error, "'%s': give a command or vector=, not both",
                           fault->text);
    }
    if (!fault->status) {
        fault->status = fault->action == RDMA_LIMIT
                            ? parser->firmware->exhausted_status
                            : parser->firmware->internal_error_status;
    }
    if (fault->command) {
        fault->site = RDMA_SITE_COMMAND;
        return check_fields(parser, error);
    }
    if (syntax->subject != OBJECT || parser->given) {
        fault->site = syntax->site;
    }
    return true;
}

static RdmaFault *new_fault(void)
{
    RdmaFault *fault = g_new(RdmaFault, 1);

    *fault = (RdmaFault){
        .conditions = rdma_settings_new(),
        .patches = rdma_settings_new(),
        .number = RDMA_FAULT_ANY,
        .port = RDMA_FAULT_ANY,
        .opcode = RDMA_FAULT_ANY,
        .service = RDMA_FAULT_ANY,
        .trigger.seed = DEFAULT_SEED,
    };
    return fault;
}

void rdma_fault_free(RdmaFault *fault)
{
    if (fault) {
        g_free(fault->text);
        g_free(fault->command);
        g_ptr_array_unref(fault->conditions);
        g_ptr_array_unref(fault->patches);
        g_clear_pointer(&fault->random, g_rand_free);
        g_free(fault);
    }
}

static bool parse_token(Parser *parser, const char *token, GError **error)
{
    if (strchr(token, ',')) {
        return rdma_reject(error, "words are separated by ':' or spaces, and "
                                  "faults by ';' or '+'");
    }
    if (!parser->syntax) {
        return parse_action(parser, token, error);
    }
    return strchr(token, '=') ? parse_option(parser, token, error)
                              : parse_subject(parser, token, error);
}

/* Adds nothing if @text is blank. */
static bool parse_fault(Parser *parser, const char *text, GPtrArray *faults,
                        GError **error)
{
    g_auto(GStrv) tokens = g_strsplit_set(text, TOKEN_SEPARATORS, 0);
    g_autoptr(GString) tidy = g_string_new(NULL);

    for (char **token = tokens; *token; token++) {
        if (!**token) {
            continue;
        }
        if (!parser->fault) {
            parser->fault = new_fault();
            g_ptr_array_add(faults, parser->fault);
        }
        if (!parse_token(parser, *token, error)) {
            g_prefix_error(error, "'%.64s': ", *token);
            return false;
        }
        g_string_append_printf(tidy, "%s%s", tidy->len ? " " : "", *token);
    }
    if (!parser->fault) {
        return true;
    }
    parser->fault->text = g_strdup(tidy->str);
    return finish(parser, error);
}

GPtrArray *rdma_faults_parse(const char *text, const RdmaFirmware *firmware,
                             unsigned port_count, GError **error)
{
    g_autoptr(GPtrArray) faults =
        g_ptr_array_new_with_free_func((GDestroyNotify)rdma_fault_free);
    g_auto(GStrv) parts = NULL;

    if (strlen(text) > RDMA_MAX_FAULT_TEXT) {
        rdma_reject(error, "the text is longer than %d bytes",
                    RDMA_MAX_FAULT_TEXT);
        return NULL;
    }
    parts = g_strsplit_set(text, FAULT_SEPARATORS, 0);
    for (char **part = parts; *part; part++) {
        Parser parser = { .firmware = firmware, .port_count = port_count };

        if (!parse_fault(&parser, *part, faults, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&faults);
}
