/* Rank 0 receives from any rank twice: from rank 1, then from rank 2. The argument selects what separates the two. */
#include "program.h"

static void separate_phases(MPI_Win win) {
    MPI_Request request;
    if (is_mode("reduce")) MPI_Reduce(data, other, 1, MPI_INT, MPI_SUM, 0, WORLD);
    if (is_mode("empty")) MPI_Allreduce(data, other, 0, MPI_INT, MPI_SUM, WORLD);
    if (is_mode("bcast_from_sender")) MPI_Bcast(data, 1, MPI_INT, 2, WORLD);
    /* These order the phases in every implementation. */
    if (is_mode("bcast")) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (is_mode("allreduce")) MPI_Allreduce(data, other, 1, MPI_INT, MPI_SUM, WORLD);
    if (is_mode("ibarrier")) MPI_Ibarrier(WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (is_mode("fence")) MPI_Win_fence(0, win);
    int sender = is_mode("message") ? 0 : is_mode("ssend") ? 1 : -1;
    if (rank == sender) MPI_Send(data, 1, MPI_INT, 2, 1, WORLD);
    if (rank == 2 && sender >= 0) MPI_Recv(data, 1, MPI_INT, sender, 1, WORLD, MPI_STATUS_IGNORE);
}

static void run(void) {
    MPI_Win win;
    MPI_Win_create(other, sizeof other, 1, MPI_INFO_NULL, WORLD, &win);
    if (rank == 0) MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) (is_mode("ssend") ? MPI_Ssend : MPI_Send)(data, 1, MPI_INT, 0, 0, WORLD);
    separate_phases(win);
    if (rank == 0) MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 2) MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
    MPI_Win_free(&win);
}
