/* Flow control throttles the sender of a slow receiver, and a correct program still completes.
 * Usage: flow_control SEND_COUNT REQUEST_COUNT */
#include "usage.h"

static int rank;

static long get_unexpected_bytes(void) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    unsigned long long bytes = 0;
    int index, count;
    CHECK_OK(MPI_T_pvar_get_index("unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL, &index));
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    CHECK_OK(MPI_T_pvar_read(session, handle, &bytes));
    MPI_T_pvar_handle_free(session, &handle);
    MPI_T_pvar_session_free(&session);
    return (long)bytes;
}

/* The receiver polls without receiving until the sender is throttled. */
static void test_blocking_sends(int send_count) {
    int flag, value;
    for (int sequence = 0; sequence < send_count && rank == 0; sequence++)
        MPI_Send(&sequence, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 0) return;
    for (long queued_bytes = 0, previous_bytes = -1; queued_bytes != previous_bytes || queued_bytes < 1 << 20;) {
        for (int poll = 0; poll < 20000; poll++) MPI_Iprobe(0, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        previous_bytes = queued_bytes, queued_bytes = get_unexpected_bytes();
        CHECK(queued_bytes < 16 << 20);
    }
    for (int sequence = 0; sequence < send_count; sequence++) {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(value, sequence);
    }
}

static void test_reverse_receive_order(int count) {
    MPI_Request *requests = malloc(count * sizeof *requests);
    int *values = malloc(count * sizeof *values);
    for (int tag = 0; tag < count; tag++) {
        int last = count - 1 - tag;
        if (rank == 0) values[tag] = tag, MPI_Isend(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
        else MPI_Recv(&values[last], 1, MPI_INT, 0, last, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < count; tag++) CHECK_EQ(values[tag], tag);
    free(values);
    free(requests);
}

int main(int argc, char **argv) {
    int provided;
    CHECK(argc == 3);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_blocking_sends(atoi(argv[1]));
    MPI_Barrier(MPI_COMM_WORLD);
    test_reverse_receive_order(atoi(argv[2]));
    MPI_T_finalize();
    return MPI_Finalize();
}
