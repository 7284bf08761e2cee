/* Threads create and use communicators concurrently, each with its own parent or tag. */
#include "membership.h"
#include <pthread.h>

enum { THREAD_COUNT = 3 };
static MPI_Comm parents[THREAD_COUNT];

static void *create_communicators(void *parent_address) {
    MPI_Comm *parent = parent_address, new_comm;
    MPI_Group world;
    int is_main, size = get_size(*parent);
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int i = 0; i < 30; i++) {
        MPI_Comm_dup(*parent, &new_comm);
        check_peers_and_free(&new_comm, 0, 1, size);
        MPI_Comm_split(*parent, 0, -get_rank(*parent), &new_comm);
        check_peers_and_free(&new_comm, size - 1, -1, size);
        MPI_Comm_create_group(MPI_COMM_WORLD, world, (int)(parent - parents), &new_comm);
        check_peers_and_free(&new_comm, 0, 1, size);
    }
    MPI_Group_free(&world);
    MPI_Comm_free(parent);
    return NULL;
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    int flag, level;
    MPI_Initialized(&flag);
    CHECK(!flag);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    CHECK_EQ(level, MPI_THREAD_MULTIPLE);
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&flag);
    CHECK(flag && level == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREAD_COUNT; i++) MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
    for (int i = 0; i < THREAD_COUNT; i++) pthread_create(&threads[i], NULL, create_communicators, &parents[i]);
    for (int i = 0; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
    MPI_Finalize();
    MPI_Initialized(&flag);
    CHECK(flag);
    MPI_Finalized(&flag);
    CHECK(flag);
}
