/* Verifies communicator membership by exchanging messages. */
#include "check.h"

static inline int get_rank(MPI_Comm comm) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int get_size(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

/* Checks that the `count` peers of `comm` have world ranks `first`, `first + step`, and so on. Frees `comm`. */
static inline void check_peers_and_free(MPI_Comm *comm, int first, int step, int count) {
    int is_inter, size = get_size(*comm), world_rank = get_rank(MPI_COMM_WORLD), peer_world_rank;
    MPI_Comm_test_inter(*comm, &is_inter);
    if (is_inter) MPI_Comm_remote_size(*comm, &size);
    CHECK_EQ(size, count);
    MPI_Request sends[count];
    for (int rank = 0; rank < count; rank++) MPI_Isend(&world_rank, 1, MPI_INT, rank, 0, *comm, &sends[rank]);
    for (int rank = 0; rank < count; rank++) {
        MPI_Recv(&peer_world_rank, 1, MPI_INT, rank, MPI_ANY_TAG, *comm, MPI_STATUS_IGNORE);
        CHECK_EQ(peer_world_rank, first + rank * step);
        MPI_Wait(&sends[rank], MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(comm);
    CHECK(*comm == MPI_COMM_NULL);
}

static inline const char *get_info_value(MPI_Info info, const char *key) {
    static char value[MPI_MAX_INFO_VAL];
    int size = sizeof value, found;
    MPI_Info_get_string(info, key, &size, value, &found);
    return found ? value : "(absent)";
}
