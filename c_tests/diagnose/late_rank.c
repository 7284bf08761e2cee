/* The last rank is late for the call that the argument selects. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    MPI_Win win;
    int last = size - 1, flag = 0;
    MPI_Win_create(other, sizeof other, 1, MPI_INFO_NULL, WORLD, &win);
    /* More collectives than one exchange of arrival times covers. */
    for (int i = 0; i < 300; i++) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (rank == last) usleep(500000);
    if (is_mode("allreduce")) MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
    if (is_mode("bcast")) MPI_Bcast(data, 1, MPI_INT, last, WORLD);
    if (is_mode("fence")) MPI_Win_fence(0, win);
    if (is_mode("ibarrier")) MPI_Ibarrier(WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (is_mode("send") && rank != last) MPI_Send(data, 1 << 18, MPI_INT, last, 0, WORLD);
    for (int i = 0; is_mode("send") && rank == last && i < last; i++) MPI_Recv(data, 1 << 18, MPI_INT, i, 0, WORLD, MPI_STATUS_IGNORE);
    if (is_mode("chain") && rank != last) MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    while (is_mode("poll") && rank != last && !flag) MPI_Iprobe(last, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    if (is_mode("poll") && rank != last) MPI_Recv(data, 1, MPI_INT, last, 0, WORLD, MPI_STATUS_IGNORE);
    if ((is_mode("chain") || is_mode("poll")) && rank > 0) MPI_Send(data, 1, MPI_INT, rank - 1, 0, WORLD);
    MPI_Win_free(&win);
}
