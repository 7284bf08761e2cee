/* The first MPI_Session_init is local. The last rank opens its session only after the others have
 * opened a session ("init"), or have communicated ("subset"); or it opens none ("absent"). */
#include "workload.h"

static void run_on_first_ranks(MPI_Group world, int rank_count) {
    MPI_Group group;
    MPI_Comm comm;
    CHECK_OK(MPI_Group_range_incl(world, 1, (int[][3]){{0, rank_count - 1, 1}}, &group));
    CHECK_OK(MPI_Comm_create_from_group(group, "late_session", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
    run_workload(comm);
    CHECK_OK(MPI_Comm_disconnect(&comm));
    CHECK_OK(MPI_Group_free(&group));
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    const char *rank_text = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    int rank = atoi(rank_text), size = atoi(argv[2]), is_absent = strcmp(argv[1], "absent") == 0;
    MPI_Session session;
    MPI_Group world;
    if (rank == size - 1) {
        if (is_absent) return 0;
        wait_for_file("event");
    }
    CHECK_OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
    CHECK_OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &world));
    if (rank == 0) run_on_first_ranks(world, 1);
    if (rank < size - 1 && strcmp(argv[1], "init") != 0) run_on_first_ranks(world, size - 1);
    if (rank == 0) create_file("event");
    if (!is_absent) {
        run_on_first_ranks(world, size);
        MPI_Init(NULL, NULL);
        run_workload(MPI_COMM_WORLD);
        CHECK_OK(MPI_Finalize());
    }
    CHECK_OK(MPI_Group_free(&world));
    return MPI_Session_finalize(&session);
}
