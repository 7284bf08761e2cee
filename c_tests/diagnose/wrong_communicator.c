/* A send and its receive use different communicators. */
#include "program.h"

static void run(void) {
    MPI_Comm solver;
    MPI_Comm_dup(WORLD, &solver);
    MPI_Comm_set_name(solver, "solver");
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
    else MPI_Recv(data, 1, MPI_INT, 0, 0, solver, MPI_STATUS_IGNORE);
}
