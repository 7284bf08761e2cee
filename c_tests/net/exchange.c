/* All ranks exchange messages concurrently, at sizes around each protocol threshold. Usage: exchange [MAX_BYTES] */
#include "net.h"

static void exchange_all_pairs(size_t len, int send_stride, int recv_stride) {
    MPI_Datatype strided_type;
    CHECK_OK(MPI_Type_create_resized(MPI_BYTE, 0, 2, &strided_type));
    CHECK_OK(MPI_Type_commit(&strided_type));
    MPI_Request requests[2 * size];
    unsigned char *data = calloc(len + 1, send_stride), *recv_buffers[size];
    for (size_t index = 0; index < len; index++) data[index * send_stride] = get_pattern_byte(index, rank);
    for (int peer = 0; peer < size; peer++) {
        recv_buffers[peer] = calloc(len + 1, recv_stride);
        CHECK_OK(
            MPI_Isend(data, len, send_stride == 1 ? MPI_BYTE : strided_type, peer, 0, MPI_COMM_WORLD, &requests[peer]));
        CHECK_OK(MPI_Irecv(recv_buffers[peer], len, recv_stride == 1 ? MPI_BYTE : strided_type, peer, 0, MPI_COMM_WORLD,
                           &requests[size + peer]));
    }
    CHECK_OK(MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE));
    for (int peer = 0; peer < size; peer++) {
        CHECK_EQ(recv_buffers[peer][len * recv_stride], 0);
        for (size_t index = 0; index < len; index++)
            recv_buffers[peer][index] = recv_buffers[peer][index * recv_stride];
        check_pattern(recv_buffers[peer], len, peer);
        free(recv_buffers[peer]);
    }
    free(data);
    CHECK_OK(MPI_Type_free(&strided_type));
}

/* Small and large messages match in order, even if they exceed the capacity of a ring or receive queue. */
static void test_burst_order(int message_count) {
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request requests[message_count];
    unsigned char *data[message_count], *recv_buffer = malloc(200000);
    int lengths[message_count];
    for (int sequence = 0; sequence < message_count; sequence++) {
        lengths[sequence] = sequence % 300 == 299 ? 200000 : sequence % 41 == 40 ? 9000 : sequence % 230;
        data[sequence] = create_pattern(lengths[sequence], sequence);
        CHECK_OK(MPI_Isend(data[sequence], lengths[sequence], MPI_BYTE, next, sequence, MPI_COMM_WORLD,
                           &requests[sequence]));
    }
    for (int sequence = 0; sequence < message_count; sequence++) {
        MPI_Status status;
        CHECK_OK(MPI_Recv(recv_buffer, 200000, MPI_BYTE, previous, MPI_ANY_TAG, MPI_COMM_WORLD, &status));
        CHECK_EQ(status.MPI_TAG, sequence);
        check_pattern(recv_buffer, lengths[sequence], sequence);
    }
    CHECK_OK(MPI_Waitall(message_count, requests, MPI_STATUSES_IGNORE));
    for (int sequence = 0; sequence < message_count; sequence++) free(data[sequence]);
    free(recv_buffer);
}

/* A truncated large message does not write past the end of the receive buffer. */
static void test_truncation(void) {
    enum { LENGTH = 400000, RECV_CAPACITY = 300001 };
    unsigned char *data = create_pattern(LENGTH, 9), *recv_buffer = calloc(LENGTH, 1);
    CHECK_OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    if (rank == 0) CHECK_OK(MPI_Send(data, LENGTH, MPI_BYTE, size - 1, 0, MPI_COMM_WORLD));
    if (rank == size - 1) {
        CHECK_ERROR(MPI_Recv(recv_buffer, RECV_CAPACITY, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_TRUNCATE);
        check_pattern(recv_buffer, RECV_CAPACITY, 9);
        CHECK_EQ(recv_buffer[RECV_CAPACITY], 0);
    }
    free(data);
    free(recv_buffer);
}

/* A message wakes a sleeping receiver. */
static void test_wakeup(void) {
    int value = rank;
    if (rank == 0) usleep(50000);
    CHECK_OK(MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD));
    CHECK_EQ(value, 0);
}

int main(int argc, char **argv) {
    init_mpi();
    size_t lengths[] = {0,    1,     216,   217,    4073,   8128,
                        8129, 65536, 65537, 131072, 131073, argc > 1 ? atol(argv[1]) : 5000001};
    for (size_t index = 0; index < sizeof lengths / sizeof *lengths; index++) exchange_all_pairs(lengths[index], 1, 1);
    exchange_all_pairs(140001, 2, 1);
    exchange_all_pairs(140001, 1, 2);
    test_burst_order(700);
    test_wakeup();
    test_truncation();
    exchange_all_pairs(lengths[sizeof lengths / sizeof *lengths - 1], 1, 1);
    return MPI_Finalize();
}
