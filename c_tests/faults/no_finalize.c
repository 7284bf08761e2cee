/* A program whose ranks all exit together without MPI_Finalize still succeeds. */
#include "check.h"

int main(void) {
    MPI_Init(NULL, NULL);
    return MPI_Barrier(MPI_COMM_WORLD);
}
