/* A rank whose calls all complete on a fast path still progresses its other messages. */
#include "../check.h"

enum { COUNT = 1 << 20 };
typedef enum {
    BLOCKING_RECEIVE,
    NONBLOCKING_RECEIVE,
    COLLECTIVE,
    NONBLOCKING_COLLECTIVE,
    PERSISTENT_COLLECTIVE,
    VARIANT_COUNT
} Variant;

/* Sends `is_done` from rank 1 to rank 0, with the operation that `variant` selects. */
static void broadcast_done_flag(Variant variant, int *is_done, int rank, MPI_Comm pair, MPI_Request *persistent) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (variant == COLLECTIVE) MPI_Allreduce(MPI_IN_PLACE, is_done, 1, MPI_INT, MPI_MAX, pair);
    else if (variant == NONBLOCKING_COLLECTIVE) MPI_Ibcast(is_done, 1, MPI_INT, 1, pair, &request);
    else if (variant == PERSISTENT_COLLECTIVE) MPI_Start(persistent), request = *persistent;
    else if (rank == 1) MPI_Send(is_done, 1, MPI_INT, 0, 0, pair);
    else if (variant == NONBLOCKING_RECEIVE) MPI_Irecv(is_done, 1, MPI_INT, 1, 0, pair, &request);
    else MPI_Recv(is_done, 1, MPI_INT, 1, 0, pair, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    static int data[2 * COUNT];
    int rank, size, is_done = 0;
    MPI_Comm world = MPI_COMM_WORLD, pair;
    MPI_Datatype strided;
    MPI_Request persistent, transfer;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    MPI_Comm_split(world, rank / 2, 0, &pair);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    if (rank < 2) MPI_Bcast_init(&is_done, 1, MPI_INT, 1, pair, MPI_INFO_NULL, &persistent);
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
        is_done = 0;
        for (int call = 0; call < 20 && rank < 2; call++)
            broadcast_done_flag(variant, &is_done, rank, pair, &persistent);
        /* A large strided message needs progress on its sender. Rank 1 is notified when the last rank has received it.
         */
        data[2 * COUNT - 2] = rank == 0 ? (int)variant : -1;
        if (rank == 0) MPI_Isend(data, 1, strided, size - 1, 0, world, &transfer);
        else if (rank == size - 1) MPI_Irecv(data, 1, strided, 0, 0, world, &transfer);
        else MPI_Irecv(NULL, 0, MPI_INT, size - 1, 0, world, &transfer);
        while (rank < 2 && !is_done) {
            if (rank == 1) MPI_Test(&transfer, &is_done, MPI_STATUS_IGNORE);
            broadcast_done_flag(variant, &is_done, rank, pair, &persistent);
        }
        MPI_Wait(&transfer, MPI_STATUS_IGNORE);
        if (rank == size - 1) CHECK_EQ(data[2 * COUNT - 2], (int)variant);
        if (rank == 2) MPI_Send(NULL, 0, MPI_INT, 1, 0, world);
    }
    if (rank < 2) MPI_Request_free(&persistent);
    MPI_Type_free(&strided);
    MPI_Comm_free(&pair);
    return MPI_Finalize();
}
