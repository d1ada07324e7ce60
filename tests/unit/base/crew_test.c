#include "base/crew.h"

#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    Task task;
    size_t runs;
    sem_t *signals, *awaits; /* Either may be NULL. */
} Job;

static void run_job(Task *task) {
    Job *job = (Job *)task;
    if (job->signals) sem_post(job->signals);
    if (job->awaits) sem_wait(job->awaits);
    job->runs++;
}

static void every_task_runs_once_for_each_submission(void **state) {
    (void)state;
    enum { JOBS = 16, ROUNDS = 200 };
    for (size_t workers = 1; workers <= 7; workers += 3) {
        Crew *crew = crew_new(workers);
        Job jobs[JOBS];
        Task *tasks[JOBS];
        for (size_t i = 0; i < JOBS; i++) {
            jobs[i] = (Job){.task = {.run = run_job}};
            tasks[i] = &jobs[i].task;
        }
        for (size_t round = 1; round <= ROUNDS; round++) {
            crew_submit(crew, tasks, JOBS);
            for (size_t i = 0; i < JOBS; i++) {
                size_t any = (i * 5 + round) % JOBS;
                crew_await(crew, tasks[any]);
                assert_int_equal(jobs[any].runs, round);
            }
        }
        crew_free(crew);
    }
}

static void the_waiting_thread_does_other_tasks(void **state) {
    (void)state;
    sem_t begun, released;
    sem_init(&begun, 0, 0);
    sem_init(&released, 0, 0);
    Job held = {{.run = run_job}, .signals = &begun, .awaits = &released};
    Job releasing = {{.run = run_job}, .signals = &released};
    Crew *crew = crew_new(2);
    crew_submit(crew, (Task *[]){&held.task, &releasing.task}, 2);
    sem_wait(&begun);
    crew_await(crew, &held.task);
    assert_int_equal(held.runs + releasing.runs, 2);
    crew_free(crew);
}

static void a_cancelled_task_does_not_run(void **state) {
    (void)state;
    Job kept = {.task = {.run = run_job}}, cancelled = kept, added = kept;
    Crew *crew = crew_new(1);
    crew_submit(crew, (Task *[]){&kept.task, &cancelled.task}, 2);
    crew_cancel(crew, &cancelled.task);
    crew_submit(crew, (Task *[]){&added.task}, 1);
    crew_await(crew, &added.task);
    crew_await(crew, &kept.task);
    crew_free(crew);
    assert_int_equal(kept.runs + added.runs, 2);
    assert_int_equal(cancelled.runs, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_for_each_submission),
        cmocka_unit_test(the_waiting_thread_does_other_tasks),
        cmocka_unit_test(a_cancelled_task_does_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
