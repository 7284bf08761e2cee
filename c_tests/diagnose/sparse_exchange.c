/* Rounds of sparse neighbor discovery on one tag. The argument selects the collective that separates them. */
#include "program.h"

static void exchange(int round) {
    MPI_Request send, barrier = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Issend(&round, 1, MPI_INT, (rank + 1) % size, 12, WORLD, &send);
    for (int is_sent = 0, is_done = 0, is_found; !is_done;) {
        MPI_Iprobe(MPI_ANY_SOURCE, 12, WORLD, &is_found, &status);
        if (is_found) MPI_Recv(data, 1, MPI_INT, status.MPI_SOURCE, 12, WORLD, MPI_STATUS_IGNORE);
        MPI_Test(is_sent ? &barrier : &send, is_sent ? &is_done : &is_sent, MPI_STATUS_IGNORE);
        if (is_sent && !is_done && barrier == MPI_REQUEST_NULL) MPI_Ibarrier(WORLD, &barrier);
    }
}

static void run(void) {
    for (int round = 0; round < 10; round++) {
        MPI_Comm comm;
        exchange(round);
        if (is_mode("barrier")) MPI_Barrier(WORLD);
        else MPI_Comm_dup(WORLD, &comm), MPI_Comm_free(&comm);
    }
}
