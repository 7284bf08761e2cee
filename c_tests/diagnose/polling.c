/* Each rank polls for a tag that its peer does not send. The argument selects how. */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "program.h"
#include <pthread.h>

static MPI_Comm comm = WORLD;

static void *test_forever(void *unused) {
    MPI_Request request;
    MPI_Irecv(other, 1, MPI_INT, 1 - rank, 8, comm, &request);
    for (int flag = 0; !flag;) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return unused;
}

static void run(void) {
    MPI_Request send, receive;
    pthread_t thread;
    if (is_mode("thread")) MPI_Comm_dup(WORLD, &comm);
    MPI_Isend(data, 1, MPI_INT, 1 - rank, 7, comm, &send);
    if (is_mode("thread")) {
        pthread_create(&thread, NULL, test_forever, NULL);
        pthread_join(thread, NULL);
    } else if (is_mode("probe") && rank == 0) {
        for (int flag = 0; !flag; usleep(200000)) MPI_Iprobe(1, 8, comm, &flag, MPI_STATUS_IGNORE);
    } else if (is_mode("probe")) {
        MPI_Recv(other, 1, MPI_INT, 0, 8, comm, MPI_STATUS_IGNORE);
    } else if (is_mode("compute")) {
        MPI_Irecv(other, 1, MPI_INT, 1 - rank, 8, comm, &receive);
        for (;;) sleep(1);
    } else {
        test_forever(NULL);
    }
}
