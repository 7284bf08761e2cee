/* Sends buffers of 1 MB from rank 0 to rank 1. Over verbs, the caller counts the registrations in the debug output.
 * Usage: registration_cache reuse|persistent|alloc_mem|remap COUNT [deny_userfaultfd] */
#define _GNU_SOURCE
#include "deny_syscalls.h"
#include "net.h"
#include <sys/mman.h>
#include <sys/wait.h>

enum { LEN = 1 << 20, PAGE_BYTES = 64 << 10 };

/* One byte in each kilobyte identifies the pages, and is fast enough for an emulated CPU. */
static void transfer_and_check(unsigned char *buffer, MPI_Request *persistent_request) {
    static int seed;
    seed++;
    for (size_t index = 0; index < LEN; index += 1023) buffer[index] = get_pattern_byte(index, seed + rank);
    if (persistent_request) {
        CHECK_OK(MPI_Start(persistent_request));
        CHECK_OK(MPI_Wait(persistent_request, MPI_STATUS_IGNORE));
    } else if (rank == 0) {
        CHECK_OK(MPI_Send(buffer, LEN, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
    } else {
        CHECK_OK(MPI_Recv(buffer, LEN, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    for (size_t index = 0; index < LEN; index += 1023)
        if (buffer[index] != get_pattern_byte(index, seed)) FAIL("byte %zu of transfer %d is stale", index, seed);
}

static unsigned char *map_memory(void *address, size_t len, int flags, int descriptor) {
    void *mapping = mmap(address, len, PROT_READ | PROT_WRITE, flags | (address ? MAP_FIXED : 0), descriptor, 0);
    CHECK(mapping != MAP_FAILED);
    return mapping;
}

static unsigned char *map_anonymous(void *address, size_t len) {
    return map_memory(address, len, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static MPI_Request create_persistent_request(unsigned char *buffer) {
    MPI_Request request;
    if (rank == 0) CHECK_OK(MPI_Send_init(buffer, LEN, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request));
    else CHECK_OK(MPI_Recv_init(buffer, LEN, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request));
    return request;
}

/* Each step gives new pages to the addresses of a buffer that has been transferred. */
static void replace_pages_between_transfers(void) {
    unsigned char *buffer = map_anonymous(NULL, 2 * LEN), *other = map_anonymous(NULL, 2 * LEN);
    transfer_and_check(buffer, NULL);
    CHECK(munmap(buffer, LEN) == 0);
    transfer_and_check(map_anonymous(buffer, LEN), NULL);
    transfer_and_check(map_anonymous(buffer, 2 * LEN), NULL);
    CHECK(madvise(buffer + PAGE_BYTES, PAGE_BYTES, MADV_DONTNEED) == 0);
    transfer_and_check(buffer, NULL);

    /* Only half of each mapping is a buffer, but `mremap` must still find one mapping. */
    transfer_and_check(other, NULL);
    CHECK(mremap(buffer, 2 * LEN, 2 * LEN, MREMAP_MAYMOVE | MREMAP_FIXED, other) == other);
    transfer_and_check(map_anonymous(buffer, 2 * LEN), NULL);
    transfer_and_check(other, NULL);

    pid_t child = fork();
    while (child == 0) pause();
    transfer_and_check(other, NULL);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);

    /* More events than the monitor's queue holds. */
    transfer_and_check(buffer, NULL);
    for (int event = 0; event < 200; event++) CHECK(madvise(buffer + LEN, PAGE_BYTES, MADV_DONTNEED) == 0);
    CHECK(madvise(buffer, PAGE_BYTES, MADV_DONTNEED) == 0);
    transfer_and_check(buffer, NULL);

    unsigned char *heap = sbrk(LEN);
    transfer_and_check(heap, NULL);
    if (sbrk(0) == heap + LEN) CHECK(brk(heap) == 0 && brk(heap + LEN) == 0);
    transfer_and_check(heap, NULL);

    int file = memfd_create("buffer", 0);
    CHECK(ftruncate(file, LEN) == 0);
    transfer_and_check(map_memory(other, LEN, MAP_SHARED, file), NULL);
    CHECK(ftruncate(file, 0) == 0 && ftruncate(file, LEN) == 0 && close(file) == 0);
    transfer_and_check(other, NULL);

    MPI_Request request = create_persistent_request(buffer);
    transfer_and_check(buffer, &request);
    transfer_and_check(map_anonymous(buffer, LEN), NULL);
    CHECK_OK(MPI_Request_free(&request));

    /* At this size, `free` unmaps the block. */
    for (int round = 0; round < 2; round++) {
        void *block;
        CHECK_OK(MPI_Alloc_mem(64 << 20, MPI_INFO_NULL, &block));
        transfer_and_check(block, NULL);
        CHECK_OK(MPI_Free_mem(block));
    }
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    if (argc > 3) deny_syscalls(SYS_userfaultfd, SYS_userfaultfd);
    init_mpi();
    unsigned char *buffer = map_anonymous(NULL, LEN);
    MPI_Request request = strcmp(argv[1], "persistent") == 0 ? create_persistent_request(buffer) : MPI_REQUEST_NULL;
    if (strcmp(argv[1], "alloc_mem") == 0) CHECK_OK(MPI_Alloc_mem(LEN, MPI_INFO_NULL, &buffer));
    for (int round = 0; round < atoi(argv[2]); round++) {
        if (strcmp(argv[1], "remap") == 0) replace_pages_between_transfers();
        else transfer_and_check(buffer, request == MPI_REQUEST_NULL ? NULL : &request);
    }
    if (request != MPI_REQUEST_NULL) CHECK_OK(MPI_Request_free(&request));
    if (strcmp(argv[1], "alloc_mem") == 0) CHECK_OK(MPI_Free_mem(buffer));
    return MPI_Finalize();
}
