/* Two ranks describe the fields of a structure in different orders. */
#include "program.h"

static void run(void) {
    MPI_Datatype types[] = {rank ? MPI_INT : MPI_FLOAT, rank ? MPI_FLOAT : MPI_INT}, pair;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, types, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0) MPI_Send(data, 1, pair, 1, 0, WORLD);
    else MPI_Recv(data, 1, pair, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}
