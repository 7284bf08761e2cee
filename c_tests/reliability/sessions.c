/* Communicators that are created in a session and freed leak no memory, even if the ranks use different sessions. */
#include "usage.h"

enum { ROUND_COUNT = 3000 };

static void create_and_free_comms(MPI_Session session, int round_count) {
    MPI_Group world_group;
    MPI_Comm comm, self_comm, intercomm;
    int rank;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world_group);
    MPI_Group_rank(world_group, &rank);
    for (int round = 0; round < round_count; round++) {
        CHECK_OK(MPI_Comm_create_from_group(world_group, "sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
        MPI_Comm_split(comm, rank, 0, &self_comm);
        MPI_Intercomm_create(self_comm, 0, comm, 1 - rank, 0, &intercomm);
        MPI_Comm_free(&self_comm);
        MPI_Comm_free(&intercomm);
        if (round % 3 == 2) MPI_Comm_disconnect(&comm);
        else MPI_Comm_free(&comm);
    }
    MPI_Group_free(&world_group);
}

int main(void) {
    MPI_Session first, second;
    MPI_Group world_group;
    int rank;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Group_from_session_pset(first, "mpi://WORLD", &world_group);
    MPI_Group_rank(world_group, &rank);
    MPI_Group_free(&world_group);
    second = first;
    if (rank == 1) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    create_and_free_comms(first, 600);
    long initial_kb = get_heap_kb();
    create_and_free_comms(second, ROUND_COUNT);
    CHECK(get_heap_kb() - initial_kb < 32);
    if (rank == 1) CHECK_OK(MPI_Session_finalize(&second));
    return MPI_Session_finalize(&first);
}
