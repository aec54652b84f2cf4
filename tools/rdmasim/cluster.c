/*
 * Starts and stops a set of guests, and keeps the verdict on them.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib-unix.h>
#include <signal.h>

#include "cli.h"
#include "cluster-debug.h"
#include "process.h"

enum {
    STEP_TIMEOUT_SECONDS = 300,
    CRASH_REPORT_SECONDS = 2, /* for the kernel to finish its backtrace */
    QUIT_SECONDS = 10,
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };

/* Signal sources carry only one pointer, and one cluster runs at a time. */
static Cluster *current;

bool cluster_fail(Cluster *cluster, const char *format, ...)
{
    va_list args;

    if (cluster->failure) {
        return false;
    }
    va_start(args, format);
    cluster->failure = g_strdup_vprintf(format, args);
    va_end(args);
    cluster->status = cluster->booted ? EXIT_FAILURE : EXIT_UNTESTED;
    return true;
}

static gboolean on_signal(gpointer number)
{
    current->signal = GPOINTER_TO_INT(number);
    cluster_fail(current, "interrupted (%s)", g_strsignal(current->signal));
    return G_SOURCE_CONTINUE;
}

static gboolean on_timeout(gpointer opaque)
{
    Cluster *cluster = opaque;
    g_autoptr(GString) late = g_string_new(NULL);
    const Node *booting = NULL;

    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        if (node->state == NODE_BOOTING) {
            g_string_append_printf(late, "; node%u is still booting", i);
            booting = node;
        } else if (node->state == NODE_BUSY && cluster->job) {
            g_string_append_printf(late, "; node%u is still %s%s", i,
                                   cluster->job->is_setup ? "" : "in ",
                                   node->at_barrier ? "rdmasim-barrier"
                                                    : cluster->job->title);
        }
    }
    if (cluster_fail(cluster, "timed out after %g s%s", cluster->timeout,
                     late->str) &&
        booting) {
        kernel_log_append_recent(booting->console, cluster->evidence);
    }
    cluster->timer = 0;
    return G_SOURCE_REMOVE;
}

void cluster_set_timeout(Cluster *cluster, double seconds)
{
    g_clear_handle_id(&cluster->timer, g_source_remove);
    cluster->timeout = seconds;
    if (seconds > 0) {
        cluster->timer =
            g_timeout_add((guint)(seconds * 1000), on_timeout, cluster);
    }
}

void cluster_limit_job(Cluster *cluster, double usual)
{
    const GuestOptions *options = cluster->options;

    cluster_set_timeout(cluster, options->timeout > 0 || options->gdb
                                     ? options->timeout
                                     : usual);
}

/* A crash is the likely cause of any other failure, so it is named first. */
static void blame_crash(Cluster *cluster)
{
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];
        const KernelLog *crash = node_crash(node);
        g_autofree char *other = NULL;

        if (!crash) {
            continue;
        }
        other = g_steal_pointer(&cluster->failure);
        /* A built-in driver is loaded before the agent starts. */
        if (strstr(crash->report->str, node->adapter->adapter->prefix)) {
            cluster->booted = true;
        }
        cluster_fail(cluster, "node%u: the kernel %s: %s%s%s", i,
                     node->console->panicked ? "panicked" : "reported",
                     crash->headline, other ? "; " : "", other ?: "");
        g_string_assign(cluster->evidence, crash->report->str);
        return;
    }
}

static gboolean on_crash_reported(gpointer opaque)
{
    Cluster *cluster = opaque;

    cluster->crashed = true;
    cluster->crash_timer = 0;
    return G_SOURCE_REMOVE;
}

void cluster_on_crash(Node *node)
{
    Cluster *cluster = node->cluster;
    /*
     * Someone at a shell or in gdb wants to look around, and only a boot that
     * goes on can tell whether the kernel is testable.
     */
    bool may_go_on = cluster->options->gdb || !cluster->booted ||
                     (cluster->job && cluster->job->input != INPUT_NONE);

    if (node_crash(node) && !cluster->crash_timer &&
        (!may_go_on || (node->console->panicked && !cluster->options->gdb))) {
        cluster->crash_timer = g_timeout_add(CRASH_REPORT_SECONDS * 1000,
                                             on_crash_reported, cluster);
    }
}

bool cluster_wait(Cluster *cluster, NodeState state)
{
    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        while (node->state != state && node->state != NODE_IDLE) {
            if (cluster->failure || cluster->crashed || !node->qemu) {
                return false;
            }
            g_main_context_iteration(NULL, true);
        }
    }
    return !cluster->failure && !cluster->crashed;
}

Cluster *cluster_new(const GuestOptions *options)
{
    Cluster *cluster = g_new0(Cluster, 1);

    cluster->options = options;
    cluster->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    cluster->watches = g_cancellable_new();
    cluster->evidence = g_string_new(NULL);
    cluster->out = stdout;
    cluster->err = stderr;
    for (int i = 0; i < options->nodes; i++) {
        g_ptr_array_add(cluster->nodes, node_new(cluster, i));
    }
    return cluster;
}

static bool make_ssh_key(const RunDir *dir, GError **error)
{
    g_autofree char *key = run_dir_file(dir, "ssh-key");
    g_autoptr(GSubprocess) keygen =
        g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, error, "ssh-keygen", "-q",
                         "-t", "ed25519", "-N", "", "-C", "", "-f", key, NULL);

    return keygen && g_subprocess_wait_check(keygen, NULL, error);
}

static bool launch(Cluster *cluster, GError **error)
{
    sigset_t endings = process_ending_signals();

    if (!cluster_plan(cluster, error)) {
        return false;
    }
    current = cluster;
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        int number = ending_signals[i];

        if (sigismember(&endings, number)) {
            cluster->signal_watches[i] =
                g_unix_signal_add(number, on_signal, GINT_TO_POINTER(number));
        }
    }
    cluster->dir = run_dir_new(cluster->options->name, error);
    if (!cluster->dir || !make_ssh_key(cluster->dir, error) ||
        !cluster_start_networks(cluster, error)) {
        return false;
    }
    for (guint i = 0; i < cluster->nodes->len; i++) {
        if (!node_start(cluster->nodes->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

/* The user's limit covers all steps; without one, each step has its own. */
static void limit_step(Cluster *cluster)
{
    if (cluster->options->timeout == 0 && !cluster->options->gdb) {
        cluster_set_timeout(cluster, STEP_TIMEOUT_SECONDS);
    }
}

static bool run_setup(Cluster *cluster, const char *title, const char *option)
{
    const char *argv[] = { "rdmasim-up", option, NULL };
    const Job job = { .title = title, .argv = argv, .is_setup = true };

    limit_step(cluster);
    return cluster_run(cluster, &job);
}

bool cluster_start(Cluster *cluster)
{
    const GuestOptions *options = cluster->options;
    g_autoptr(GError) error = NULL;

    if (!launch(cluster, &error)) {
        cluster_fail(cluster, "%s", error->message);
        return false;
    }
    cluster_set_timeout(cluster, options->timeout);
    limit_step(cluster);
    if (!cluster_start_tracing(cluster, &error)) {
        cluster_fail(cluster, "%s", error->message);
        return false;
    }
    if (!cluster_wait(cluster, NODE_IDLE)) {
        return false;
    }
    cluster->booted = true;
    /* Every link is up before OpenSM starts, so one sweep finds them all. */
    if (!options->no_load &&
        (!run_setup(cluster, "loading the driver", "--load-only") ||
         !run_setup(cluster, "waiting for the ports",
                    options->no_wait ? "--no-wait" : NULL))) {
        return false;
    }
    if (options->timeout == 0) {
        cluster_set_timeout(cluster, 0);
    }
    return true;
}

static gboolean kill_stragglers(gpointer opaque)
{
    Cluster *cluster = opaque;

    for (guint i = 0; i < cluster->nodes->len; i++) {
        const Node *node = cluster->nodes->pdata[i];

        if (node->qemu) {
            cluster_fail(cluster, "node%u: QEMU did not quit within %d s", i,
                         QUIT_SECONDS);
            g_subprocess_force_exit(node->qemu);
        }
    }
    return G_SOURCE_CONTINUE;
}

void cluster_stop(Cluster *cluster)
{
    g_autofree char *reasons = NULL;
    guint deadline;

    if (cluster->stopping) {
        return;
    }
    cluster->stopping = true;
    cluster_set_timeout(cluster, 0);
    if (!cluster_is_clean(cluster) && !cluster->signal) {
        reasons = cluster_collect_reasons(cluster);
    }
    deadline = g_timeout_add_seconds(QUIT_SECONDS, kill_stragglers, cluster);
    for (guint i = 0; i < cluster->nodes->len; i++) {
        node_quit(cluster->nodes->pdata[i]);
    }
    for (guint i = 0; i < cluster->nodes->len; i++) {
        Node *node = cluster->nodes->pdata[i];

        while (node->qemu) {
            g_main_context_iteration(NULL, true);
        }
        node_flush_output(node);
    }
    g_source_remove(deadline);
    cluster_stop_tracing(cluster);
    g_clear_handle_id(&cluster->crash_timer, g_source_remove);
    g_cancellable_cancel(cluster->watches);
    if (!segment_stop(&cluster->fabric)) {
        cluster_fail(cluster, "the capture is incomplete");
    }
    segment_stop(&cluster->management);
    blame_crash(cluster);
    g_string_append(cluster->evidence, reasons ?: "");
}

void cluster_free(Cluster *cluster)
{
    cluster_stop(cluster);
    g_ptr_array_unref(cluster->nodes);
    g_clear_pointer(&cluster->dir, run_dir_free);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        g_clear_handle_id(&cluster->signal_watches[i], g_source_remove);
    }
    g_object_unref(cluster->watches);
    g_string_free(cluster->evidence, true);
    g_free(cluster->skip_reason);
    g_free(cluster->failure);
    g_free(cluster);
}

int cluster_conclude(Cluster *cluster)
{
    int number;
    int status;

    cluster_stop(cluster);
    fputs(cluster->evidence->str, stderr);
    if (cluster->failure) {
        cli_message("%s", cluster->failure);
    }
    number = cluster->signal;
    status = cluster->status;
    cluster_free(cluster);
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
    return status;
}
