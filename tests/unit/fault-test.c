/*
 * The fault grammar, its triggers, and fields by name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hw/rdma/fault.h"
#include "hw/rdma/packet.h"
#include "toy-firmware.h"

#define PORTS 2

static GPtrArray *parse(const char *text, GError **error)
{
    return rdma_faults_parse(text, &toy_firmware, PORTS, error);
}

static RdmaFaultSet set;

static RdmaFault *arm(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) faults = parse(text, &error);

    g_assert_no_error(error);
    rdma_faults_clear(&set);
    while (faults->len) {
        rdma_faults_add(&set, g_ptr_array_steal_index(faults, 0));
    }
    return set.faults[0];
}

static bool fires(const RdmaOccasion *occasion)
{
    unsigned index = 0;

    return rdma_faults_next(&set, occasion, &index);
}

static RdmaOccasion packet(unsigned port, uint64_t qpn, uint64_t opcode)
{
    return (RdmaOccasion){ RDMA_SITE_PACKET, qpn, .port = port,
                           .opcode = opcode };
}

/* An x for each of @count packets that a fault fires on. */
static char *pattern_of(const char *text, unsigned count)
{
    RdmaOccasion occasion = packet(1, 1, 0);
    char *pattern = g_strnfill(count, '.');

    arm(text);
    for (unsigned i = 0; i < count; i++) {
        pattern[i] = fires(&occasion) ? 'x' : '.';
    }
    return pattern;
}

static void test_spellings(void)
{
    RdmaFault *fault = arm(" Fail-Command:query_qp\tSTATUS=full  nth=0x10\r\n"
                           "\n;delay-command any for=1.5ms+link-down:port=2;");

    g_assert_cmpuint(set.count, ==, 3);
    g_assert_cmpstr(fault->text, ==,
                    "Fail-Command query_qp STATUS=full nth=0x10");
    g_assert_cmpuint(fault->status, ==, TOY_FULL);
    g_assert_cmpuint(fault->trigger.nth, ==, 16);
    g_assert_cmpint(set.faults[1]->duration, ==, 1500 * RDMA_US);
    g_assert_cmpuint(set.faults[2]->port, ==, 2);
    g_assert_cmpuint(arm("fail-command any")->status, ==, TOY_INTERNAL);
    g_assert_cmpuint(arm("limit qps max=1")->status, ==, TOY_FULL);
}

static void test_sites(void)
{
    static const struct {
        const char *text;
        RdmaSite site;
    } cases[] = {
        { "firmware-error", RDMA_SITE_NOW },
        { "firmware-stop", RDMA_SITE_NOW },
        { "firmware-error *_QP nth=2", RDMA_SITE_COMMAND },
        { "pause-guest for=1s", RDMA_SITE_NOW },
        { "lose-interrupt vector=3 nth=1", RDMA_SITE_INTERRUPT },
        { "lose-interrupt QUERY_QP", RDMA_SITE_COMMAND },
        { "qp-error 0x48", RDMA_SITE_NOW },
        { "qp-error any nth=5", RDMA_SITE_SEND_WQE },
        { "cq-error 3 after=2", RDMA_SITE_CQE },
        { "srq-error * every=2", RDMA_SITE_SRQ_WQE },
        { "patch-reply CONFIGURE if.arguments.mode=1 set.size=3",
          RDMA_SITE_COMMAND },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpint(arm(cases[i].text)->site, ==, cases[i].site);
        g_assert_true(rdma_faults_watch(&set, cases[i].site));
        g_assert_false(rdma_faults_watch(&set, RDMA_SITE_PACKET));
    }
    rdma_faults_clear(&set);
    g_assert_cmpuint(set.sites, ==, 0);
}

static void test_errors_name_the_token(void)
{
    static const char *const cases[][2] = {
        { "explode", "'explode': the faults are fail-command, " },
        { "link-up; fail-command NOPE", "'NOPE': the firmware has no such" },
        { "fail-command", "'fail-command' needs a command's name" },
        { "fail-command any status=BAD", "'status=BAD': the statuses are OK" },
        { "fail-command any status=OK", "'status=OK': that status means" },
        { "fail-command any status=0x100", "'status=0x100': expected a num" },
        { "fail-command any nth=0", "'nth=0': counting starts at 1" },
        { "fail-command any nth=-1", "'nth=-1': expected a number" },
        { "fail-command any nth=1 nth=2", "'nth=2': the option is given" },
        { "fail-command any nth=1 every=2", "'every=2': choose one of" },
        { "fail-command any,nth=1", "'any,nth=1': words are separated" },
        { "fail-command any port=1", "'port=1': fail-command takes status=" },
        { "hang-command any link-up", "'link-up': expected OPTION=VALUE" },
        { "delay-command any", "'delay-command any' needs for=" },
        { "delay-command any for=5", "'for=5': expected a time" },
        { "delay-command any for=nans", "'for=nans': expected a time" },
        { "delay-command any for=1e30s", "'for=1e30s': expected a time" },
        { "drop-packet rate=5", "'rate=5': expected a rate" },
        { "drop-packet rate=nan", "'rate=nan': expected a rate" },
        { "drop-packet seed=1", "'drop-packet seed=1': seed= needs rate=" },
        { "drop-packet port=3", "'port=3': expected a number up to 2" },
        { "drop-packet service=tcp", "'service=tcp': the services are rc" },
        { "limit eqs max=1", "'eqs': the resources are qps" },
        { "limit qps", "'limit qps' needs max=" },
        { "qp-error", "'qp-error' needs a number" },
        { "resume-guest for=1s", "'for=1s': resume-guest takes no options" },
        { "firmware-error nth=1", "'firmware-error nth=1' needs a command" },
        { "lose-interrupt any vector=1",
          "'lose-interrupt any vector=1': give" },
        { "patch-reply QUERY_QP", "'patch-reply QUERY_QP' needs set.FIELD=" },
        { "patch-reply QUERY_QP set.x=1", "'x=1': the fields of QUERY_QP's" },
        { "patch-reply QUERY_QP set.size=256",
          "'size=256': expected a number" },
        { "patch-reply QUERY_QP set.mode=1",
          "'mode=1': say arguments.mode or" },
        { "patch-reply QUERY_QP set.text=abc", "'text=abc': expected 1 to 32" },
        { "patch-reply CONFIGURE set.size=1", "'size=1': the fields of" },
        { "fail-command *_QP if.size=1", "'size=1': the fields of QUERY_QP's" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *start = NULL;

        g_assert_null(parse(cases[i][0], &error));
        start = g_strndup(error->message, strlen(cases[i][1]));
        g_assert_cmpstr(start, ==, cases[i][1]);
    }
}

/* Any text parses or is refused, and what parses can be written back. */
static void test_random_text(void)
{
    static const char *const words[] = {
        "fail-command",
        "patch-reply",
        "limit",
        "qp-error",
        "drop-packet",
        "pause-guest",
        "any",
        "QUERY_QP",
        "qps",
        "[",
        "*",
        "nth=",
        "rate=",
        "for=",
        "max=",
        "set.",
        "if.",
        "size",
        "text",
        "=",
        "1",
        "0x",
        "ff",
        "%",
        "ms",
        "\xff",
        " ",
        " ",
        " ",
        ":",
        ";",
    };
    unsigned accepted = 0;

    for (int round = 0; round < 100000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) faults = NULL;

        for (int i = g_test_rand_int_range(1, 9); i > 0; i--) {
            g_string_append(
                text, words[g_test_rand_int_range(0, G_N_ELEMENTS(words))]);
        }
        faults = parse(text->str, &error);
        g_assert_true(!faults != !error);
        for (unsigned i = 0; faults && i < faults->len; i++) {
            const RdmaFault *fault = faults->pdata[i];

            g_assert_cmpstr(arm(fault->text)->text, ==, fault->text);
            accepted++;
        }
    }
    g_assert_cmpuint(accepted, >, 100);
}

static void test_triggers(void)
{
    static const char *const cases[][2] = {
        { "drop-packet", "xxxxxxxx" },
        { "drop-packet nth=3", "..x....." },
        { "drop-packet every=3", "..x..x.." },
        { "drop-packet after=5", ".....xxx" },
        { "drop-packet times=2", "xx......" },
        { "drop-packet after=1 every=2 times=2", "..x.x..." },
        { "drop-packet after=2 nth=2", "...x...." },
        { "drop-packet rate=100%", "xxxxxxxx" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *pattern = pattern_of(cases[i][0], 8);
        unsigned fired = 0;

        g_assert_cmpstr(pattern, ==, cases[i][1]);
        for (const char *c = pattern; *c; c++) {
            fired += *c == 'x';
        }
        g_assert_cmpuint(set.faults[0]->matched, ==, 8);
        g_assert_cmpuint(set.faults[0]->fired, ==, fired);
    }
}

static void test_a_seed_replays(void)
{
    enum {
        COUNT = 100000
    };
    g_autofree char *other_seed =
        pattern_of("drop-packet rate=5% seed=8", COUNT);
    g_autofree char *other_action =
        pattern_of("corrupt-packet rate=5% seed=7", COUNT);
    g_autofree char *first = pattern_of("drop-packet rate=5% seed=7", COUNT);
    g_autofree char *again = pattern_of("drop-packet rate=0.05 seed=7", COUNT);

    g_assert_true(g_str_equal(first, again));
    g_assert_false(g_str_equal(first, other_seed));
    g_assert_false(g_str_equal(first, other_action));
    g_assert_cmpfloat_with_epsilon(set.faults[0]->fired, COUNT * 0.05, 300);
}

static void test_packet_matching(void)
{
    const RdmaOccasion write = packet(1, 0x48, IB_SERVICE_RC | IB_WRITE_ONLY);
    const RdmaOccasion datagram = packet(2, 1, IB_SERVICE_UD | IB_SEND_ONLY);
    const RdmaOccasion raw = packet(1, RDMA_FAULT_ANY, RDMA_FAULT_ANY);
    static const char *const only_the_write[] = {
        "drop-packet service=rc",
        "drop-packet qp=0x48",
        "drop-packet opcode=10",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(only_the_write); i++) {
        arm(only_the_write[i]);
        g_assert_true(fires(&write));
        g_assert_false(fires(&datagram));
        g_assert_false(fires(&raw));
        g_assert_cmpuint(set.faults[0]->matched, ==, 1);
    }
    arm("drop-packet port=1");
    g_assert_true(fires(&raw));
    g_assert_false(fires(&datagram));
}

static void build(RdmaCall *call, unsigned opcode, const char *fields)
{
    g_autoptr(GPtrArray) settings = rdma_settings_new();
    g_auto(GStrv) words = g_strsplit(fields, " ", 0);

    for (char **word = words; *word; word++) {
        g_assert_true(rdma_settings_add(settings, *word, NULL));
    }
    *call = (RdmaCall){ .opcode = opcode };
    g_assert_true(rdma_call_build(&toy_firmware, call,
                                  rdma_command_by_opcode(&toy_firmware, opcode),
                                  settings, NULL));
}

static void test_replaced_command(void)
{
    g_autoptr(GPtrArray) found =
        rdma_commands_matching(&toy_firmware, "QUERY_QP", NULL);

    g_assert_cmpuint(found->len, ==, 1);
    g_assert_nonnull(((const RdmaCommand *)found->pdata[0])->output);
}

static void test_command_matching(void)
{
    RdmaCall call;
    RdmaOccasion occasion = { RDMA_SITE_COMMAND, .firmware = &toy_firmware,
                              .call = &call, .existing = 2 };

    arm("fail-command create_* if.number=1 if.size=4");
    build(&call, TOY_CREATE_QP, "number=1 size=4 address=9");
    g_assert_true(fires(&occasion));
    build(&call, TOY_CREATE_QP, "number=1 size=5");
    g_assert_false(fires(&occasion));
    build(&call, TOY_CREATE_QP, "number=2 size=4");
    g_assert_false(fires(&occasion));

    arm("limit qps max=3");
    g_assert_false(fires(&occasion));
    occasion.existing++;
    g_assert_true(fires(&occasion));
    build(&call, TOY_QUERY_QP, "");
    g_assert_false(fires(&occasion));
}

static void test_fields_by_name(void)
{
    static const uint8_t expected[toy_context_size] = {
        0xb0, 0x0a, 2, [8] = 0xff, [15] = 1, [16] = 0xc0, 0xde
    };
    g_autoptr(json_t) fields = NULL;
    g_autofree char *text = NULL;
    RdmaCall call;

    build(&call, TOY_CREATE_QP,
          "SIZE=0xab input.mode=2 address=0xff00000000000001 text=C0de");
    g_assert_cmpmem(call.input, toy_context_size, expected, sizeof(expected));
    rdma_set(call.input, toy_context.mode, 0);
    fields = rdma_decode(&toy_context_layout, call.input);
    g_assert_cmpstr(rdma_json_member(fields, "mode"), ==, "0x0");
    text = rdma_format(fields);
    g_assert_cmpstr(text, ==,
                    "{size=0xab address=0xff00000000000001 "
                    "text=c0de0000000000000000000000000000}");
}

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fault/spellings", test_spellings);
    g_test_add_func("/fault/sites", test_sites);
    g_test_add_func("/fault/errors-name-the-token", test_errors_name_the_token);
    g_test_add_func("/fault/random-text", test_random_text);
    g_test_add_func("/fault/triggers", test_triggers);
    g_test_add_func("/fault/a-seed-replays", test_a_seed_replays);
    g_test_add_func("/fault/packet-matching", test_packet_matching);
    g_test_add_func("/fault/replaced-command", test_replaced_command);
    g_test_add_func("/fault/command-matching", test_command_matching);
    g_test_add_func("/fault/fields-by-name", test_fields_by_name);
    status = g_test_run();
    rdma_faults_clear(&set);
    return status;
}
