/* A rank that fails after MPI_Finalize sets the exit status, but does not terminate the other ranks. */
#include "check.h"
#include <unistd.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Finalize();
    if (rank != 0) return 9;
    usleep(100000);
    puts("results saved");
}
