/* Both ranks receive first, beside another thread. The argument selects what that thread does. */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "program.h"
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

static sem_t semaphore;

static void *receive_message(void *unused) {
    MPI_Recv(other, 1, MPI_INT, (rank + 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void *send_after_wakeup(void *unused) {
    if (is_mode("timeout")) sem_timedwait(&semaphore, &(struct timespec){time(NULL) + 3, 0});
    else while (sem_wait(&semaphore) != 0) {}
    MPI_Send(data, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
    return unused;
}

static void post_semaphore(int number) { (void)number, sem_post(&semaphore); }

static void run(void) {
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_create(&thread, NULL, is_mode("join") ? receive_message : send_after_wakeup, NULL);
    if (is_mode("alarm")) signal(SIGALRM, post_semaphore), alarm(2);
    timer_t timer;
    if (is_mode("terminate")) {
        signal(SIGTERM, post_semaphore);
        timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {2, 0}}, NULL);
    }
    if (!is_mode("join")) receive_message(NULL);
    pthread_join(thread, NULL);
}
