/* MPI_Alloc_mem has malloc's semantics, and a fork affects neither such memory nor the parent's windows. */
#include "../reliability/usage.h"
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>

static void check_filled(const char *block, size_t size, char expected) {
    CHECK(block[0] == expected && memcmp(block, block + 1, size - 1) == 0);
}

/* The child overwrites and frees its copy after a peer has put into the parent's. */
static void check_fork(size_t size, int is_dynamic) {
    int rank, rank_count, status, release_pipe[2];
    char *block, *source = malloc(size), byte;
    MPI_Aint local_disp = 0, target_disp;
    MPI_Win win;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    int target = (rank + 1) % rank_count;
    MPI_Alloc_mem(size, MPI_INFO_NULL, &block);
    memset(block, 'a', size), memset(source, 'b', size);
    if (is_dynamic) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, block, size);
        MPI_Get_address(block, &local_disp);
    } else MPI_Win_create(block, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Sendrecv(&local_disp, 1, MPI_AINT, (rank + rank_count - 1) % rank_count, 0, &target_disp, 1, MPI_AINT, target,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(pipe(release_pipe), 0);
    pid_t child = fork();
    if (child == 0) {
        close(release_pipe[1]);
        CHECK_EQ(read(release_pipe[0], &byte, 1), 0);
        check_filled(block, size, 'a');
        memset(block, 'c', size);
        exit(MPI_Free_mem(block));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    MPI_Put(source, size, MPI_CHAR, target, target_disp, size, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    close(release_pipe[0]), close(release_pipe[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    check_filled(block, size, 'b');
    memset(source, 0, size);
    MPI_Get(source, size, MPI_CHAR, target, target_disp, size, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    check_filled(source, size, 'b');
    MPI_Win_free(&win);
    CHECK_OK(MPI_Free_mem(block));
    free(source);
}

/* More blocks than the default vm.max_map_count. */
static void check_many_blocks(void) {
    enum { COUNT = 70000 };
    static char *blocks[COUNT];
    long mapping_count = count_shared_mappings();
    for (int i = 0; i < COUNT; i++) {
        CHECK_OK(MPI_Alloc_mem(i % 8 ? i % 50 : 16 << 10, MPI_INFO_NULL, &blocks[i]));
        CHECK(blocks[i] && (uintptr_t)blocks[i] % _Alignof(long double) == 0);
    }
    CHECK_EQ(count_shared_mappings(), mapping_count);
    CHECK_ERROR(MPI_Free_mem(blocks[0] + 16), MPI_ERR_BASE);
    for (int i = 0; i < COUNT; i++) CHECK_OK(MPI_Free_mem(blocks[i]));
    CHECK_ERROR(MPI_Free_mem(blocks[0]), MPI_ERR_BASE);
}

static void *allocate_repeatedly(void *unused) {
    char *blocks[100];
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 100; i++) CHECK_OK(MPI_Alloc_mem(i, MPI_INFO_NULL, &blocks[i]));
        for (int i = 0; i < 100; i++) CHECK_OK(MPI_Free_mem(blocks[i]));
    }
    return unused;
}

int main(void) {
    int provided;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (size_t size = 64; size <= 4 << 20; size *= 16) check_fork(size, 0), check_fork(size, 1);
    check_many_blocks();
    CHECK_EQ(pthread_create(&thread, NULL, allocate_repeatedly, NULL), 0);
    allocate_repeatedly(NULL);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
