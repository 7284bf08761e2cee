/* Ranks of one host that cannot all map each other's memory. Usage: containers EXPECTED_SHARED_SIZE */
#include "net.h"

int main(int argc, char **argv) {
    init_mpi();
    CHECK(argc == 2);
    MPI_Comm shared_comm;
    int shared_size, shared_rank, *shared, disp_unit;
    CHECK_OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared_comm));
    CHECK_OK(MPI_Comm_size(shared_comm, &shared_size));
    CHECK_OK(MPI_Comm_rank(shared_comm, &shared_rank));
    CHECK_EQ(shared_size, atoi(argv[1]));

    MPI_Win window;
    MPI_Aint len;
    CHECK_OK(MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, shared_comm, &shared, &window));
    *shared = shared_rank;
    CHECK_OK(MPI_Win_fence(0, window));
    CHECK_OK(MPI_Win_shared_query(window, shared_size - 1, &len, &disp_unit, &shared));
    CHECK_EQ(*shared, shared_size - 1);
    CHECK_OK(MPI_Win_free(&window));

    int gathered_ranks[size];
    CHECK_OK(MPI_Allgather(&rank, 1, MPI_INT, gathered_ranks, 1, MPI_INT, MPI_COMM_WORLD));
    for (int peer = 0; peer < size; peer++) CHECK_EQ(gathered_ranks[peer], peer);
    CHECK_OK(MPI_Comm_free(&shared_comm));
    return MPI_Finalize();
}
