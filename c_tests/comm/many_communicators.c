/* Messages never match across 100,000 live communicators, and unreceived ones never match on later communicators. */
#include "membership.h"

enum { COUNT = 100000, SAMPLE_STRIDE = 997 };
static MPI_Comm comms[COUNT];

static unsigned long long count_unexpected_messages(void) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    unsigned long long count;
    int index, ignored;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &ignored);
    MPI_T_pvar_get_index("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL, &index);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &ignored);
    CHECK_OK(MPI_T_pvar_read(session, handle, &count));
    MPI_T_finalize();
    return count;
}

/* Rank 1's message arrives only after rank 0 has freed the communicator, and must eventually be discarded. */
static void test_message_to_freed_comm(int rank) {
    for (int i = 0; i < 3000; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 0, comm);
        MPI_Comm_free(&comm);
        if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD);
        if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(count_unexpected_messages() < 1500);
}

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = get_rank(MPI_COMM_WORLD), size = get_size(MPI_COMM_WORLD), next = (rank + 1) % size;
    test_message_to_freed_comm(rank);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < COUNT; i++) {
            if (i % SAMPLE_STRIDE == 1) MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comms[i]);
            else MPI_Comm_dup(i ? comms[i / 2] : MPI_COMM_WORLD, &comms[i]);
        }
        for (int i = 0; i < COUNT; i += SAMPLE_STRIDE) {
            int expected = round * COUNT + i, unreceived = -1;
            MPI_Send(&expected, 1, MPI_INT, next, 0, comms[i]);
            MPI_Send(&unreceived, 1, MPI_INT, next, 0, comms[i]);
        }
        for (int i = (COUNT - 1) / SAMPLE_STRIDE * SAMPLE_STRIDE, value; i >= 0; i -= SAMPLE_STRIDE) {
            MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
            CHECK_EQ(value, round * COUNT + i);
        }
        for (int i = 0; i < COUNT; i++) MPI_Comm_free(&comms[i]);
    }

    /* A receive outlives its communicator's handle. */
    MPI_Request request;
    int value = -1;
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[0], &request);
    MPI_Send(&next, 1, MPI_INT, next, 0, comms[0]);
    MPI_Comm_free(&comms[0]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(value, rank);
    MPI_Send(&rank, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Finalize();
}
