/* A spawned rank deadlocks after its parent job has exited. Only one parent rank was connected to it. */
#include "program.h"

static void run(void) {
    char path[4096] = "";
    MPI_Comm intercomm;
    MPI_Comm_get_parent(&intercomm);
    if (intercomm != MPI_COMM_NULL) {
        MPI_Comm_disconnect(&intercomm);
        MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
        MPI_Comm_spawn(path, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &intercomm, MPI_ERRCODES_IGNORE);
        MPI_Comm_disconnect(&intercomm);
    }
    MPI_Bcast(data, 100, MPI_INT, 0, WORLD);
}
