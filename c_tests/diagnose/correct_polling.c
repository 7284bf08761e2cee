/* A correct job whose tests fail for a long time: while collectives run, or while one rank computes. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    int flag = 0, is_running = 1;
    MPI_Irecv(other, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (double end = MPI_Wtime() + 2.5; is_running; usleep(1000)) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        is_running = MPI_Wtime() < end;
        if (is_mode("collectives")) MPI_Allreduce(MPI_IN_PLACE, &is_running, 1, MPI_INT, MPI_LAND, WORLD);
        else if (rank == 0) usleep(2500000), is_running = 0;
    }
    MPI_Send(data, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
