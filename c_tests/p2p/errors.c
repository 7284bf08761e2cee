/* Invalid arguments and truncation raise the expected error class on the expected handler, and corrupt no state. */
#include "world.h"

enum { LARGE_COUNT = 300000 };
static char send_buffer[LARGE_COUNT], recv_buffer[LARGE_COUNT];

static void test_truncation(MPI_Comm comm, int bytes, int capacity, int is_preposted) {
    MPI_Request send, receive;
    MPI_Status status;
    memset(recv_buffer, 0, LARGE_COUNT);
    if (is_preposted) MPI_Irecv(recv_buffer, capacity, MPI_CHAR, previous, 0, comm, &receive);
    MPI_Barrier(comm);
    MPI_Isend(send_buffer, bytes, MPI_CHAR, next, 0, comm, &send);
    if (!is_preposted) MPI_Probe(previous, 0, comm, &status);
    CHECK_ERROR(is_preposted ? MPI_Wait(&receive, &status)
                             : MPI_Recv(recv_buffer, capacity, MPI_CHAR, previous, 0, comm, &status),
                MPI_ERR_TRUNCATE);
    CHECK_OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    CHECK(status.MPI_SOURCE == previous && memcmp(recv_buffer, send_buffer, capacity) == 0 &&
          recv_buffer[capacity] == 0);
}

int main(int argc, char **argv) {
    MPI_Comm comm;
    MPI_Request request, stale;
    void *memory;
    init_mpi(MPI_THREAD_SINGLE);
    if (argc > 1) MPI_Send(send_buffer, 1, MPI_CHAR, atoi(argv[1]), 0, MPI_COMM_WORLD);
    memset(send_buffer, 1, LARGE_COUNT);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Send(send_buffer, -1, MPI_CHAR, 0, 0, comm), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send_c(send_buffer, (MPI_Count)1 << 62, MPI_DOUBLE, 0, 0, comm), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_CHAR, 0, 0, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Send(MPI_IN_PLACE, 1, MPI_CHAR, 0, 0, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Send(send_buffer, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Send(send_buffer, 1, MPI_CHAR, size, 0, comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(send_buffer, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(send_buffer, 1, MPI_CHAR, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Recv(recv_buffer, 1, MPI_CHAR, -77, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Irecv(recv_buffer, 1, MPI_CHAR, 0, -77, comm, &request), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Isend(send_buffer, 1, MPI_CHAR, 0, 0, comm, NULL), MPI_ERR_ARG);
    for (int is_preposted = 0; is_preposted < 2; is_preposted++)
        for (int bytes = 3; bytes <= LARGE_COUNT; bytes *= 10) {
            test_truncation(comm, bytes, 0, is_preposted);
            test_truncation(comm, bytes, bytes - 1, is_preposted);
        }

    MPI_Recv_init(recv_buffer, 1, MPI_CHAR, 0, 0, comm, &request);
    MPI_Start(&request);
    CHECK_ERROR(MPI_Start(&request), MPI_ERR_REQUEST);
    MPI_Cancel(&request);
    stale = request;
    MPI_Request_free(&request);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    memset(&stale, 0x7b, sizeof stale);
    CHECK_ERROR(MPI_Waitall(1, &stale, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Request_free(&request), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Send(send_buffer, 1, MPI_CHAR, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Alloc_mem((MPI_Aint)1 << 60, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Free_mem(send_buffer), MPI_ERR_BASE);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
