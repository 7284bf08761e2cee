/* A parent and the child that it spawned both receive. */
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Comm intercomm;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&intercomm);
    if (intercomm == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &intercomm, MPI_ERRCODES_IGNORE);
    MPI_Recv(&argc, 1, MPI_INT, 0, 0, intercomm, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
