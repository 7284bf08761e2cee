/* Both threads of each rank wait for a message. */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "program.h"
#include <pthread.h>

static void *receive_in_thread(void *unused) {
    MPI_Recv(other, 1, MPI_INT, 1 - rank, 2, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void run(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, receive_in_thread, NULL);
    MPI_Recv(data, 1, MPI_INT, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
}
