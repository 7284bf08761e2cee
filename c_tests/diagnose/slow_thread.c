/* Every main thread waits, for a message that another thread sends after a delay. */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "program.h"
#include <pthread.h>

static void *send_after_delay(void *unused) {
    sleep(2);
    MPI_Send(data, 1, MPI_INT, 1 - rank, 0, WORLD);
    return unused;
}

static void run(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_after_delay, NULL);
    MPI_Recv(other, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}
