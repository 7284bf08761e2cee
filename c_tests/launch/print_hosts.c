/* Checks that the ranks form one job, and prints its size and the host of each rank. Usage: print_hosts [hang|abort] */
#include "check.h"
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int sent[size], received[size];
    for (int peer = 0; peer < size; peer++) sent[peer] = rank * size + peer;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++) CHECK_EQ(received[peer], peer * size + rank);

    char host[65] = "", hosts[size][sizeof host];
    gethostname(host, sizeof host - 1);
    MPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d ranks:", size);
        for (int peer = 0; peer < size; peer++) printf(" %s", hosts[peer]);
        printf("\n");
        fflush(stdout);
    }
    if (argc > 1) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (strcmp(argv[1], "abort") == 0 && rank == size - 1) MPI_Abort(MPI_COMM_WORLD, 42);
        pause();
    }
    MPI_Finalize();
}
