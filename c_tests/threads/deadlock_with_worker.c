/* Below MPI_THREAD_SERIALIZED, a worker thread that keeps making inquiries does not hide a deadlock. */
#include "check.h"
#include <pthread.h>
#include <unistd.h>

static void *query_rank_forever(void *unused) {
    for (int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS;) usleep(100);
    return unused;
}

int main(void) {
    int provided, value;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    CHECK_EQ(pthread_create(&thread, NULL, query_rank_forever, NULL), 0);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 0;
}
