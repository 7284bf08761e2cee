/* A receive on a VCI still progresses after its rank has made only blocking calls for longer than the timer runs. */
#include "computation.h"

enum { COUNT = 1 << 19, MESSAGE_COUNT = 250, INTERVAL_MICROSECONDS = 1000 };
static int data[COUNT];

int main(void) {
    MPI_Comm comm;
    MPI_Request request;
    initialize(MPI_THREAD_MULTIPLE);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0) {
        MPI_Irecv(data, COUNT, MPI_INT, 1, 1, comm, &request);
        for (int i = 0; i < MESSAGE_COUNT; i++) usleep(INTERVAL_MICROSECONDS), MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
        compute();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(data[COUNT - 1], 7);
    } else {
        for (int i = 0; i < MESSAGE_COUNT; i++) MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        begin_partner_work();
        data[COUNT - 1] = 7;
        MPI_Send(data, COUNT, MPI_INT, 0, 1, comm);
        end_partner_work();
    }
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
