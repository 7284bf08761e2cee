/* Concurrent collectives, and ranks that enter a collective late. */
#include "forms.h"
#include <unistd.h>

enum { REQUEST_COUNT = 120, PERSISTENT_COUNT = 6, LARGE_COUNT = 9000 };
static int rank, rank_count;

static void test_many_nonblocking(MPI_Comm comm) {
    static int values[REQUEST_COUNT], sums[REQUEST_COUNT], large_buffer[LARGE_COUNT];
    MPI_Request requests[REQUEST_COUNT];
    for (int i = 0; i < LARGE_COUNT; i++) large_buffer[i] = rank == 0 ? i : -1;
    for (int i = 0; i < REQUEST_COUNT; i++) {
        values[i] = i + rank;
        if (i == 21) MPI_Ibcast(large_buffer, LARGE_COUNT, MPI_INT, 0, comm, &requests[i]);
        else if (i % 3 == 0) MPI_Ibarrier(comm, &requests[i]);
        else if (i % 3 == 1) MPI_Ibcast(&values[i], 1, MPI_INT, i % rank_count, comm, &requests[i]);
        else MPI_Iallreduce(&values[i], &sums[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
    }
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(count, rank_count);
    for (int i = 0; i < REQUEST_COUNT; i++)
        MPI_Wait(&requests[rank % 2 ? i : REQUEST_COUNT - 1 - i], MPI_STATUS_IGNORE);
    for (int i = 1; i < REQUEST_COUNT; i += 3) CHECK_EQ(values[i], i + i % rank_count);
    for (int i = 2; i < REQUEST_COUNT; i += 3) CHECK_EQ(sums[i], i * rank_count + rank_count * (rank_count - 1) / 2);
    for (int i = 0; i < LARGE_COUNT; i++) CHECK_EQ(large_buffer[i], i);
}

/* The requests outlive their communicator, and each rank starts them in a different order. */
static void test_persistent_start_order(void) {
    int values[PERSISTENT_COUNT], sums[PERSISTENT_COUNT];
    MPI_Request requests[PERSISTENT_COUNT];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < PERSISTENT_COUNT; i++)
        MPI_Allreduce_init(&values[i], &sums[i], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[i]);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < PERSISTENT_COUNT; i++) values[i] = round * 100 + i;
        for (int i = 0; i < PERSISTENT_COUNT; i++) MPI_Start(&requests[(i + rank + round) % PERSISTENT_COUNT]);
        for (int i = 0; i < PERSISTENT_COUNT; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        for (int i = 0; i < PERSISTENT_COUNT; i++) CHECK_EQ(sums[i], values[i] * rank_count);
    }
    for (int i = 0; i < PERSISTENT_COUNT; i++) MPI_Request_free(&requests[i]);
}

/* The arrays and the datatype are read when the call starts. */
static void test_arguments_freed_after_start(MPI_Comm comm) {
    int counts[rank_count], displs[rank_count], gathered[2 * rank_count];
    MPI_Datatype strided;
    MPI_Request request;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&strided);
    for (int r = 0; r < rank_count; r++) counts[r] = 1, displs[r] = r;
    MPI_Iallgatherv(&rank, 1, MPI_INT, gathered, counts, displs, strided, comm, &request);
    MPI_Type_free(&strided);
    memset(counts, -1, sizeof counts), memset(displs, -1, sizeof displs);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int r = 0; r < rank_count; r++) CHECK_EQ(gathered[2 * r], r);
}

/* The root fills all shared-memory slots, and then sleeps until the late rank wakes it. */
static void test_late_receiver(MPI_Comm comm) {
    if (rank == rank_count - 1) usleep(30000);
    for (int i = 0; i < 100; i++) {
        int value = rank == 0 ? i : -1;
        MPI_Bcast(&value, 1, MPI_INT, 0, comm);
        CHECK_EQ(value, i);
    }
}

/* No rank exits a barrier before the last has entered it, and a rank blocked in it still progresses receives. */
static void test_barrier_synchronization(Form form, MPI_Comm comm) {
    int has_exited_barrier = 0;
    MPI_Request request;
    if (rank == rank_count - 1) {
        for (int r = 0; r < rank; r++) MPI_Ssend(NULL, 0, MPI_INT, r, 0, comm);
        usleep(5000);
        MPI_Iprobe(MPI_ANY_SOURCE, 1, comm, &has_exited_barrier, MPI_STATUS_IGNORE);
        CHECK(!has_exited_barrier);
        RUN_INT(form, Barrier, barrier, comm);
        for (int r = 0; r < rank; r++) MPI_Recv(NULL, 0, MPI_INT, r, 1, comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(NULL, 0, MPI_INT, rank_count - 1, 0, comm, &request);
        RUN_INT(form, Barrier, barrier, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, rank_count - 1, 1, comm);
    }
}

/* More active communicators than the per-process limit of shared-memory segments. Ranks reach it at different times. */
static void test_segment_limit(void) {
    MPI_Comm pair, comms[70];
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : rank, 0, &pair);
    warm_up_collectives(pair);
    for (int i = 0; i < 70; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]), warm_up_collectives(comms[i]);
    for (int i = 0; i < 70; i++) {
        int count = 1;
        MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQ(count, rank_count);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Comm_free(&pair);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (int pass = 0; pass < 2; pass++) {
        for (Form form = 0; form < FORM_COUNT; form++) test_barrier_synchronization(form, MPI_COMM_WORLD);
        test_arguments_freed_after_start(MPI_COMM_WORLD);
        test_many_nonblocking(MPI_COMM_WORLD);
    }
    test_late_receiver(MPI_COMM_WORLD);
    test_persistent_start_order();
    test_segment_limit();
    return MPI_Finalize();
}
