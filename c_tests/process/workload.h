/* A workload that covers every mechanism by which ranks access each other's memory. */
#define _GNU_SOURCE
#include "check.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ELEMENT_COUNT = 300000 };

static inline void create_file(const char *path) { CHECK(close(open(path, O_CREAT | O_WRONLY, 0600)) == 0); }

static inline void wait_for_file(const char *path) {
    while (access(path, F_OK) != 0) usleep(1000);
}

static inline int count_ip_sockets(void) {
    int socket_count = 0;
    for (int descriptor = 3; descriptor < 256; descriptor++) {
        int domain;
        socklen_t length = sizeof domain;
        if (getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &length) == 0)
            socket_count += domain == AF_INET || domain == AF_INET6;
    }
    return socket_count;
}

static inline void check_values(const int *values, int rank) {
    for (int index = 0; index < ELEMENT_COUNT; index++) CHECK_EQ(values[index], rank + index);
}

static inline void run_workload(MPI_Comm comm) {
    int rank, size, sum, one = 1, *input, *window_memory;
    size_t bytes = ELEMENT_COUNT * sizeof(int);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int *output = malloc(size * bytes), *private_memory = malloc(bytes);
    CHECK_OK(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &input));
    for (int index = 0; index < ELEMENT_COUNT; index++) input[index] = private_memory[index] = rank + index;

    for (int iteration = 0; iteration < 4; iteration++) {
        CHECK_OK(MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm));
        CHECK_EQ(sum, size);
        int root = iteration % size;
        memset(output, 0, size * bytes);
        CHECK_OK(MPI_Gather(private_memory, ELEMENT_COUNT, MPI_INT, output, ELEMENT_COUNT, MPI_INT, root, comm));
        for (int peer = 0; rank == root && peer < size; peer++) check_values(output + peer * ELEMENT_COUNT, peer);
        CHECK_OK(MPI_Sendrecv(iteration % 2 ? input : private_memory, ELEMENT_COUNT, MPI_INT, next, 0, output,
                              ELEMENT_COUNT, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE));
        check_values(output, previous);
    }

    for (int is_allocated = 0; is_allocated < 2; is_allocated++) {
        MPI_Win window;
        window_memory = private_memory;
        if (is_allocated) CHECK_OK(MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, comm, &window_memory, &window));
        else CHECK_OK(MPI_Win_create(window_memory, bytes, sizeof(int), MPI_INFO_NULL, comm, &window));
        CHECK_OK(MPI_Win_fence(0, window));
        CHECK_OK(MPI_Put(input, ELEMENT_COUNT, MPI_INT, next, 0, ELEMENT_COUNT, MPI_INT, window));
        CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
        check_values(window_memory, previous);
        CHECK_OK(MPI_Barrier(comm));
        CHECK_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window));
        CHECK_OK(MPI_Get(output, ELEMENT_COUNT, MPI_INT, next, 0, ELEMENT_COUNT, MPI_INT, window));
        CHECK_OK(MPI_Win_flush(next, window));
        CHECK_OK(MPI_Fetch_and_op(&one, &sum, MPI_INT, next, 7, MPI_SUM, window));
        CHECK_OK(MPI_Win_unlock(next, window));
        check_values(output, rank);
        CHECK_EQ(sum, rank + 7);
        CHECK_OK(MPI_Win_free(&window));
    }
    CHECK_OK(MPI_Free_mem(input));
    free(output);
    free(private_memory);
}

/* Runs the workload together with two spawned copies of this program, or with the parent job. */
static inline void run_workload_across_jobs(char **argv) {
    MPI_Comm other_job, merged;
    MPI_Comm_get_parent(&other_job);
    if (other_job == MPI_COMM_NULL)
        CHECK_OK(
            MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_job, MPI_ERRCODES_IGNORE));
    CHECK_OK(MPI_Intercomm_merge(other_job, 0, &merged));
    run_workload(merged);
    CHECK_OK(MPI_Comm_free(&merged));
    CHECK_OK(MPI_Comm_disconnect(&other_job));
}
