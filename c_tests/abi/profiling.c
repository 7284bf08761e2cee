/* A profiling tool that defines MPI_ functions intercepts the program's calls, but not the library's internal ones. */
#include "check.h"

static int send_count, barrier_count;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    send_count++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Barrier(MPI_Comm comm) {
    barrier_count++;
    return PMPI_Barrier(comm);
}

int main(void) {
    int rank, value = 7;
    MPI_Comm copy;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, copy);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
    MPI_Bcast(&value, 1, MPI_INT, 0, copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    CHECK_EQ(send_count, rank == 0);
    CHECK_EQ(barrier_count, 1);
    return 0;
}
