/* Ranks interleave blocking and nonblocking collectives differently. The standard forbids it, but other libraries allow
 * it. */
#include "check.h"

int main(void) {
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < 20; i++) {
        int count = 1, max_rank = rank;
        MPI_Request request;
        if (rank == 0) MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Allreduce(MPI_IN_PLACE, &max_rank, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        if (rank != 0) MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(count == size && max_rank == size - 1);
    }
    return MPI_Finalize();
}
