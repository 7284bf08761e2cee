/* Invalid arguments and mismatched counts either succeed or return an error, and leave the communicator usable. */
#include "forms.h"

enum { MAX_COUNT = 30000 };
static int rank, rank_count, send_buffer[MAX_COUNT], recv_buffer[MAX_COUNT];

static void test_invalid_arguments(MPI_Comm comm) {
    int negative[rank_count], zeros[rank_count];
    for (int r = 0; r < rank_count; r++) negative[r] = -1, zeros[r] = 0;
    CHECK_ERROR(MPI_Bcast(recv_buffer, 1, MPI_INT, rank_count, comm), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(recv_buffer, 1, MPI_INT, MPI_ROOT, comm), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(recv_buffer, -1, MPI_INT, 0, comm), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Bcast(NULL, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Bcast(recv_buffer, 1, MPI_DATATYPE_NULL, 0, comm), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Ibarrier(comm, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Allreduce(send_buffer, recv_buffer, 1, MPI_INT, MPI_OP_NULL, comm), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(send_buffer, recv_buffer, 1, MPI_DOUBLE, MPI_BAND, comm), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(recv_buffer, recv_buffer, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(send_buffer, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allgather(recv_buffer + rank, 1, MPI_INT, recv_buffer, 1, MPI_INT, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allgatherv(send_buffer, 0, MPI_INT, recv_buffer, negative, zeros, MPI_INT, comm), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Allgatherv(send_buffer, 0, MPI_INT, recv_buffer, NULL, zeros, MPI_INT, comm), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Reduce_scatter(send_buffer, recv_buffer, negative, MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT);
    CHECK_OK(MPI_Allreduce(NULL, NULL, 0, MPI_INT, MPI_SUM, comm));
    CHECK_OK(MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, NULL, zeros, zeros, MPI_INT, comm));
    CHECK_OK(MPI_Exscan(send_buffer, rank == 0 ? NULL : recv_buffer, 1, MPI_INT, MPI_SUM, comm));
    CHECK_OK(MPI_Reduce(send_buffer, rank == 0 ? recv_buffer : NULL, 1, MPI_INT, MPI_SUM, 0, comm));
    CHECK_OK(MPI_Gatherv(send_buffer, 0, MPI_INT, NULL, rank ? NULL : zeros, rank ? NULL : zeros,
                         rank ? MPI_DATATYPE_NULL : MPI_INT, 0, comm));
}

static void check_result(int code, int expected_class, int send_count, int recv_count) {
    CHECK_ERROR(code, expected_class);
    for (int i = 0; i < MAX_COUNT; i++) CHECK_EQ(recv_buffer[i], i < send_count && i < recv_count ? 7 : 0);
    memset(recv_buffer, 0, sizeof recv_buffer);
}

/* Rank 0 sends, and the last rank has a different count. */
static void test_mismatched_counts(MPI_Comm comm, int send_count, int last_rank_count) {
    int recv_count = rank == rank_count - 1 ? last_rank_count : send_count,
        expected_class = recv_count < send_count ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
    for (int i = 0; i < MAX_COUNT; i++) send_buffer[i] = 7, recv_buffer[i] = rank == 0 && i < send_count ? 7 : 0;
    check_result(MPI_Bcast(recv_buffer, recv_count, MPI_INT, 0, comm),
                 recv_count == send_count ? MPI_SUCCESS : MPI_ERR_TRUNCATE, send_count, recv_count);
    if (send_count * rank_count <= MAX_COUNT)
        check_result(MPI_Scatter(send_buffer, send_count, MPI_INT, recv_buffer, recv_count, MPI_INT, 0, comm),
                     expected_class, send_count, recv_count);
}

int main(int argc, char **argv) {
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &rank_count);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    test_mismatched_counts(comm, 2, 5);
    test_mismatched_counts(comm, 5, 2);
    test_invalid_arguments(comm);
    warm_up_collectives(comm);
    static const int counts[] = {0, 1, 100, 5000, 10000, MAX_COUNT};
    for (int i = 0; i < 36; i++) test_mismatched_counts(comm, counts[i / 6], counts[i % 6]);

    int has_failed = MPI_Allreduce(send_buffer, recv_buffer, rank == 0 ? 1 : 2, MPI_INT, MPI_SUM, comm) != MPI_SUCCESS;
    CHECK_OK(MPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_LOR, comm));
    CHECK(has_failed);
    return MPI_Finalize();
}
