/*
 * Gives each boot a process, several at once, and reports in the plan's order.
 *
 * The workers are forked, so this process must never start GLib's threads: it
 * uses no main loop, signal source or GSubprocess.
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "cli.h"
#include "process.h"

/* A result's verdict, seconds, reason, output and logs; one line on a pipe. */
#define OUTCOME_TYPE "(udayayay)"

enum {
    READ_SIZE = 64 * 1024,
};

typedef struct Worker {
    pid_t pid; /* 0 if there is none */
    int pipe;
    GString *line;
    guint next; /* the trials that it still has */
    guint end;
} Worker;

typedef struct Runner {
    Check *check;
    Worker workers[MAX_JOBS];
    sigset_t usual_mask;
    int signals;
    unsigned boots;
    guint reported;
    guint limit;  /* of the trials that count */
    bool gave_up; /* at the last of them */
} Runner;

static Trial *trial_at(const Runner *runner, guint index)
{
    return runner->check->trials->pdata[index];
}

static GVariant *pack(const Result *result)
{
    return g_variant_ref_sink(g_variant_new(
        "(ud^ay^ay^ay)", result->verdict, result->seconds, result->reason ?: "",
        result->output ?: "", result->logs ?: ""));
}

static Result unpack(const Trial *trial)
{
    Result result = { trial->target, trial->name, VERDICT_SKIPPED,
                      trial->skip_reason, .output = "" };

    if (trial->outcome) {
        g_variant_get(trial->outcome, "(ud^&ay^&ay^&ay)", &result.verdict,
                      &result.seconds, &result.reason, &result.output,
                      &result.logs);
    }
    return result;
}

static void send_result(const Result *result, void *pipe)
{
    g_autoptr(GVariant) outcome = pack(result);
    g_autofree char *text = g_variant_print(outcome, false);

    fprintf(pipe, "%s\n", text);
    fflush(pipe);
}

G_NORETURN static void work(Runner *runner, const Worker *worker, int pipe)
{
    Check *check = runner->check;

    signal(SIGINT, SIG_DFL); /* a shell's background job ignores it */
    sigprocmask(SIG_SETMASK, &runner->usual_mask, NULL);
    if (check->jobs > 1) {
        g_autofree char *name = check->options.name;

        check->options.name =
            g_strdup_printf("%s-%td", name, worker - runner->workers + 1);
    }
    check_boot(check, runner->boots, worker->next, worker->end, send_result,
               fdopen(pipe, "w"));
    _exit(EXIT_SUCCESS);
}

/* Guests that do not start end the check there, as if it had one job. */
static void give_up_at(Runner *runner, guint index)
{
    runner->gave_up = true;
    runner->limit = index + 1;
    for (int i = 0; i < runner->check->jobs; i++) {
        if (runner->workers[i].pid && runner->workers[i].next > index) {
            kill(runner->workers[i].pid, SIGKILL);
        }
    }
}

static void take_outcome(Runner *runner, Worker *worker, GVariant *outcome)
{
    guint index = worker->next;
    Trial *trial = trial_at(runner, index);

    trial->outcome = outcome;
    if (unpack(trial).verdict == VERDICT_UNTESTED && index < runner->limit &&
        !runner->check->signal) {
        give_up_at(runner, index);
    }
    worker->next++;
}

static void lose_trial(Runner *runner, Worker *worker, const char *what,
                       const char *why)
{
    g_autofree char *reason = g_strconcat(what, why, NULL);
    const Result result = { .verdict = VERDICT_UNTESTED, .reason = reason };

    take_outcome(runner, worker, pack(&result));
}

static void start_worker(Runner *runner, Worker *worker, guint first)
{
    int ends[2] = { -1, -1 };
    pid_t pid;

    worker->next = worker->end = first;
    while (worker->end < runner->limit &&
           trials_can_share_boot(trial_at(runner, first),
                                 trial_at(runner, worker->end))) {
        trial_at(runner, worker->end++)->is_taken = true;
    }
    runner->boots++;
    pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : process_fork();
    if (pid == 0) {
        work(runner, worker, ends[1]);
    } else if (pid < 0) {
        lose_trial(runner, worker,
                   "cannot start a process: ", g_strerror(errno));
        close(ends[0]);
    } else {
        worker->pid = pid;
        worker->pipe = ends[0];
        worker->line = g_string_new(NULL);
    }
    close(ends[1]);
}

static void start_workers(Runner *runner)
{
    Worker *worker = runner->workers;
    const Worker *end = worker + runner->check->jobs;

    for (guint i = runner->reported; i < runner->limit; i++) {
        if (trial_at(runner, i)->is_taken || trial_at(runner, i)->skip_reason) {
            continue;
        }
        while (worker < end && worker->pid) {
            worker++;
        }
        if (worker == end) {
            return;
        }
        start_worker(runner, worker, i);
    }
}

/* The trials that follow a failure go back, to get a fresh boot. */
static void end_worker(Runner *runner, Worker *worker)
{
    int status = 0;

    waitpid(worker->pid, &status, 0);
    worker->pid = 0;
    close(worker->pipe);
    g_string_free(worker->line, true);
    if (status != 0 && worker->next < worker->end && !runner->check->signal) {
        g_autofree char *how = process_describe_status(status);

        lose_trial(runner, worker, "the process that ran the guests ", how);
    }
    for (guint i = worker->next; i < worker->end; i++) {
        trial_at(runner, i)->is_taken = false;
    }
}

static void read_worker(Runner *runner, Worker *worker)
{
    char buffer[READ_SIZE];
    ssize_t length = read(worker->pipe, buffer, sizeof(buffer));
    GString *line = worker->line;

    if (length <= 0) {
        end_worker(runner, worker);
    }
    for (ssize_t i = 0; i < length; i++) {
        g_string_append_c(line, buffer[i]);
        if (buffer[i] == '\n') {
            GVariant *outcome = g_variant_parse(G_VARIANT_TYPE(OUTCOME_TYPE),
                                                line->str, NULL, NULL, NULL);

            g_assert(outcome);
            take_outcome(runner, worker, outcome);
            g_string_truncate(line, 0);
        }
    }
}

static void pass_on_signal(Runner *runner)
{
    struct signalfd_siginfo info;

    if (read(runner->signals, &info, sizeof(info)) != sizeof(info)) {
        return;
    }
    runner->check->signal = (int)info.ssi_signo;
    for (int i = 0; i < runner->check->jobs; i++) {
        if (runner->workers[i].pid) {
            kill(runner->workers[i].pid, runner->check->signal);
        }
    }
}

/* Waits for news; false if no worker is left to bring any. */
static bool attend_workers(Runner *runner)
{
    struct pollfd watched[MAX_JOBS + 1];
    int jobs = runner->check->jobs;
    bool busy = false;

    for (int i = 0; i < jobs; i++) {
        const Worker *worker = &runner->workers[i];

        watched[i] =
            (struct pollfd){ worker->pid ? worker->pipe : -1, POLLIN, 0 };
        busy |= worker->pid != 0;
    }
    watched[jobs] = (struct pollfd){ runner->signals, POLLIN, 0 };
    poll(watched, jobs + 1, busy ? -1 : 0);
    if (watched[jobs].revents) {
        pass_on_signal(runner);
    }
    for (int i = 0; i < jobs; i++) {
        if (watched[i].revents) {
            read_worker(runner, &runner->workers[i]);
        }
    }
    return busy;
}

static void report_trial(Runner *runner, guint index)
{
    Trial *trial = trial_at(runner, index);
    const Result result = unpack(trial);

    report_add(&runner->check->report, index + 1, &result);
    g_clear_pointer(&trial->outcome, g_variant_unref);
}

static void report_in_order(Runner *runner)
{
    while (runner->reported < runner->limit &&
           (trial_at(runner, runner->reported)->outcome ||
            trial_at(runner, runner->reported)->skip_reason)) {
        report_trial(runner, runner->reported++);
    }
}

bool check_run(Check *check)
{
    Runner runner = { .check = check, .limit = check->trials->len };
    sigset_t endings = process_ending_signals();

    signal(SIGCHLD, SIG_DFL); /* if ignored, it would hide workers' statuses */
    sigprocmask(SIG_BLOCK, &endings, &runner.usual_mask);
    runner.signals = signalfd(-1, &endings, SFD_CLOEXEC);
    do {
        report_in_order(&runner);
        if (!check->signal) {
            start_workers(&runner);
        }
    } while (attend_workers(&runner));
    /* An interruption leaves gaps, but loses no verdict. */
    for (guint i = runner.reported; i < runner.limit; i++) {
        if (trial_at(&runner, i)->outcome) {
            report_trial(&runner, i);
        }
    }
    close(runner.signals);
    sigprocmask(SIG_SETMASK, &runner.usual_mask, NULL);
    return !runner.gave_up && !check->signal;
}
