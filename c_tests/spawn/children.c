/* Spawning: arguments, several programs, traffic and windows across jobs, grandchildren, and failure. */
#include "check.h"

enum { LARGE_COUNT = 300000 };
static int rank;

static void communicate_across_jobs(MPI_Comm intercomm, int is_child) {
    MPI_Comm merged;
    MPI_Win win;
    int merged_rank, size, sum, *counter;
    static int data[LARGE_COUNT];
    MPI_Intercomm_merge(intercomm, is_child, &merged);
    MPI_Comm_rank(merged, &merged_rank);
    MPI_Comm_size(merged, &size);
    for (int i = 0; i < LARGE_COUNT; i++) data[i] = merged_rank == size - 1 ? i : 0;
    MPI_Bcast(data, LARGE_COUNT, MPI_INT, size - 1, merged);
    for (int i = 0; i < LARGE_COUNT; i++) CHECK_EQ(data[i], i);
    MPI_Allreduce(&merged_rank, &sum, 1, MPI_INT, MPI_SUM, merged);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, merged, &counter, &win);
    *counter = 0;
    MPI_Win_fence(0, win);
    for (int r = 0; r < size; r++) MPI_Accumulate(&merged_rank, 1, MPI_INT, r, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(*counter, sum);
    MPI_Win_free(&win);
    MPI_Comm_disconnect(&merged);
}

static void run_child(char **argv, MPI_Comm parent) {
    char name[MPI_MAX_OBJECT_NAME];
    int length, found, *appnum;
    MPI_Comm_get_name(parent, name, &length);
    CHECK_STR(name, "MPI_COMM_PARENT");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    int *universe, size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
    CHECK(found && *universe > size);
    if (!argv[1]) {
        /* A grandchild, which stays connected: finalizing then waits for its parent. */
        MPI_Send(&length, 1, MPI_INT, 0, 0, parent);
        return;
    }
    CHECK_STR(argv[1], rank < 2 ? "two words; $HOME" : "");
    CHECK(found && *appnum == (rank >= 2));
    communicate_across_jobs(parent, 1);
    if (rank == 2) {
        MPI_Comm grandchild;
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &grandchild, MPI_ERRCODES_IGNORE);
        MPI_Recv(&found, 1, MPI_INT, 0, 0, grandchild, MPI_STATUS_IGNORE);
        CHECK_EQ(found, length);
    }
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK_EQ(parent, MPI_COMM_NULL);
}

int main(int argc, char **argv) {
    MPI_Comm intercomm, world = MPI_COMM_WORLD;
    int rank_count, child_count, codes[3] = {-1, -1, -1};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &rank_count);
    MPI_Comm_get_parent(&intercomm);
    if (intercomm != MPI_COMM_NULL) {
        run_child(argv, intercomm);
        return MPI_Finalize();
    }
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, world, &intercomm, codes),
                MPI_ERR_SPAWN);
    CHECK(intercomm == MPI_COMM_NULL && (rank != 0 || codes[1] == MPI_ERR_SPAWN));
    CHECK_ERROR(MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, rank_count, world, &intercomm, codes),
                MPI_ERR_ROOT);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);

    char *programs[] = {argv[0], argv[0]}, *first[] = {"two words; $HOME", NULL}, *second[] = {"", NULL};
    char **arguments[] = {first, second};
    MPI_Info infos[] = {MPI_INFO_NULL, MPI_INFO_NULL};
    int is_root = rank == rank_count - 1, counts[] = {2, 1};
    MPI_Comm_spawn_multiple(is_root ? 2 : -1, is_root ? programs : NULL, arguments, counts, infos, rank_count - 1,
                            world, &intercomm, codes);
    MPI_Comm_remote_size(intercomm, &child_count);
    CHECK(child_count == 3 && codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS);
    communicate_across_jobs(intercomm, 0);
    MPI_Comm_disconnect(&intercomm);
    CHECK_EQ(intercomm, MPI_COMM_NULL);
    return MPI_Finalize();
}
