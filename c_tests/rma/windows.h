/* Runs a test on each window flavor and kind of memory. */
#include "check.h"

typedef enum { CREATED, CREATED_ON_MPI_MEMORY, ALLOCATED, SHARED, DYNAMIC, DYNAMIC_ON_MPI_MEMORY, FLAVOR_COUNT } Flavor;

typedef struct {
    MPI_Win win;
    void *base;
    /* The displacement, in bytes, at which each rank's memory starts. */
    MPI_Aint *base_disps;
} Window;

static int rank, rank_count, left, right;

static void run_on_window(Flavor flavor, MPI_Aint bytes, void (*test_function)(Window)) {
    MPI_Comm world = MPI_COMM_WORLD;
    Window window = {.base_disps = calloc(rank_count, sizeof(MPI_Aint))};
    int uses_alloc_mem = flavor == CREATED_ON_MPI_MEMORY || flavor == DYNAMIC_ON_MPI_MEMORY;
    int is_user_memory = uses_alloc_mem || flavor == CREATED || flavor == DYNAMIC;
    if (uses_alloc_mem) MPI_Alloc_mem(bytes + 65536, MPI_INFO_NULL, &window.base);
    else if (is_user_memory) window.base = malloc(bytes);
    if (flavor == ALLOCATED) MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, world, &window.base, &window.win);
    else if (flavor == SHARED) MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, world, &window.base, &window.win);
    else if (flavor < DYNAMIC) MPI_Win_create(window.base, bytes, 1, MPI_INFO_NULL, world, &window.win);
    else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, world, &window.win);
        MPI_Win_attach(window.win, window.base, bytes);
        MPI_Get_address(window.base, &window.base_disps[rank]);
    }
    memset(window.base, 0, bytes);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, window.base_disps, 1, MPI_AINT, world);
    test_function(window);
    MPI_Barrier(world);
    if (flavor >= DYNAMIC) MPI_Win_detach(window.win, window.base);
    MPI_Win_free(&window.win);
    CHECK_EQ(window.win, MPI_WIN_NULL);
    if (uses_alloc_mem) MPI_Free_mem(window.base);
    else if (is_user_memory) free(window.base);
    free(window.base_disps);
}

static int is_world_shared_memory(void) {
    MPI_Comm node_comm;
    int size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    MPI_Comm_size(node_comm, &size);
    MPI_Comm_free(&node_comm);
    const char *transports = getenv("FERRY_TRANSPORTS");
    return size == rank_count && (!transports || strstr(transports, "shm"));
}

static void run_on_each_flavor(MPI_Aint bytes, void (*test_function)(Window)) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    left = (rank + rank_count - 1) % rank_count, right = (rank + 1) % rank_count;
    for (Flavor flavor = 0; flavor < FLAVOR_COUNT; flavor++)
        if (flavor != SHARED || is_world_shared_memory()) run_on_window(flavor, bytes, test_function);
}
