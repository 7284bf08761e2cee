/* MPI_Init and MPI_Finalize return while another thread holds the locks of the standard streams. */
#include "check.h"
#include <pthread.h>
#include <semaphore.h>

static sem_t is_locked, may_unlock;

static void *lock_standard_streams(void *unused) {
    flockfile(stdin), flockfile(stdout), flockfile(stderr);
    sem_post(&is_locked);
    sem_wait(&may_unlock);
    funlockfile(stdin), funlockfile(stdout), funlockfile(stderr);
    return unused;
}

int main(void) {
    int provided;
    pthread_t thread;
    sem_init(&is_locked, 0, 0), sem_init(&may_unlock, 0, 0);
    printf("buffered output");
    CHECK_EQ(pthread_create(&thread, NULL, lock_standard_streams, NULL), 0);
    sem_wait(&is_locked);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Finalize();
    sem_post(&may_unlock);
    return pthread_join(thread, NULL);
}
