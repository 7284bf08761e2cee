/* Intercommunicators between the first third of MPI_COMM_WORLD and the remaining ranks. */
#include "membership.h"

int main(void) {
    MPI_Comm local_comm, intercomm, new_comm;
    MPI_Group local, remote, first_rank_group;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int world_rank = get_rank(MPI_COMM_WORLD), size = get_size(MPI_COMM_WORLD), lower_size = (size + 2) / 3,
        is_upper = world_rank >= lower_size;
    int first_remote_rank = is_upper ? 0 : lower_size, remote_size = is_upper ? lower_size : size - lower_size, result;
    MPI_Comm_split(MPI_COMM_WORLD, is_upper, 0, &local_comm);

    /* Only the leader can detect the invalid remote_leader, but its whole group must return the error. */
    CHECK_ERROR(MPI_Intercomm_create(local_comm, 0, MPI_COMM_WORLD, size, 9, &intercomm), MPI_ERR_RANK);
    MPI_Comm peer_comm = get_rank(local_comm) == get_size(local_comm) - 1 ? MPI_COMM_WORLD : MPI_COMM_NULL;
    CHECK_OK(MPI_Intercomm_create(local_comm, get_size(local_comm) - 1, peer_comm, first_remote_rank + remote_size - 1,
                                  9, &intercomm));
    CHECK_ERROR(MPI_Comm_remote_size(local_comm, &result), MPI_ERR_COMM);

    MPI_Comm_dup(intercomm, &new_comm);
    MPI_Comm_compare(intercomm, new_comm, &result);
    CHECK_EQ(result, MPI_CONGRUENT);
    check_peers_and_free(&new_comm, first_remote_rank, 1, remote_size);
    MPI_Comm_split(intercomm, 0, -world_rank, &new_comm);
    check_peers_and_free(&new_comm, first_remote_rank + remote_size - 1, -1, remote_size);
    MPI_Comm_split(intercomm, is_upper, 0, &new_comm);
    CHECK(new_comm == MPI_COMM_NULL);

    MPI_Comm_group(intercomm, &local);
    MPI_Comm_remote_group(intercomm, &remote);
    MPI_Group_incl(local, 1, (int[]){0}, &first_rank_group);
    MPI_Comm_create(intercomm, first_rank_group, &new_comm);
    if (get_rank(local_comm) == 0) check_peers_and_free(&new_comm, first_remote_rank, 1, 1);
    CHECK(new_comm == MPI_COMM_NULL);
    CHECK_OK(
        MPI_Intercomm_create_from_groups(local, 0, remote, 0, "thirds", MPI_INFO_NULL, MPI_ERRORS_RETURN, &new_comm));
    check_peers_and_free(&new_comm, first_remote_rank, 1, remote_size);

    MPI_Intercomm_merge(intercomm, is_upper ? 7 : 0, &new_comm);
    check_peers_and_free(&new_comm, 0, 1, size);
    MPI_Intercomm_merge(intercomm, !is_upper, &new_comm);
    CHECK_EQ(get_rank(new_comm), (world_rank + size - lower_size) % size);
    MPI_Comm_free(&new_comm);
    MPI_Intercomm_merge(intercomm, 1, &new_comm);
    int rank = get_rank(new_comm), sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, new_comm);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Comm_free(&new_comm);

    check_peers_and_free(&intercomm, first_remote_rank, 1, remote_size);
    MPI_Group_free(&first_rank_group);
    MPI_Group_free(&remote);
    MPI_Group_free(&local);
    MPI_Comm_free(&local_comm);
    MPI_Finalize();
}
