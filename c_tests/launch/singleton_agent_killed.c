/* A program that spawns without a launcher does not wait forever for children whose agent was killed. */
#include "check.h"
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Comm intercomm;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&intercomm);
    int is_child = intercomm != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &intercomm, MPI_ERRCODES_IGNORE);
    MPI_Barrier(intercomm);
    if (is_child) kill(getppid(), SIGKILL);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, intercomm, MPI_STATUS_IGNORE);
    for (;;) pause();
}
