/* A broadcast of 5 GB. Except for its last page, each buffer consists of repeated mappings of one 16 MB memfd. */
#define _GNU_SOURCE
#include "forms.h"
#include <sys/mman.h>
#include <unistd.h>

static const size_t PERIOD_BYTES = 16 << 20, ALIASED_BYTES = (size_t)5 << 30, TAIL_BYTES = 4096;

int main(int argc, char **argv) {
    int rank, memfd = memfd_create("period", 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int protection = PROT_READ | PROT_WRITE;
    unsigned char *data =
        mmap(NULL, ALIASED_BYTES + TAIL_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(data != MAP_FAILED && ftruncate(memfd, PERIOD_BYTES) == 0);
    for (size_t offset = 0; offset < ALIASED_BYTES; offset += PERIOD_BYTES)
        CHECK(mmap(data + offset, PERIOD_BYTES, protection, MAP_SHARED | MAP_FIXED, memfd, 0) != MAP_FAILED);

    for (int pass = 1; pass <= 2; pass++) {
        for (size_t i = 0; i < PERIOD_BYTES && rank == 0; i++) data[i] = (unsigned char)(i % 251 + pass);
        memset(data + ALIASED_BYTES, rank == 0 ? pass : 0, TAIL_BYTES);
        CHECK_OK(MPI_Bcast_c(data, ALIASED_BYTES + TAIL_BYTES, MPI_BYTE, 0, MPI_COMM_WORLD));
        for (size_t i = 0; i < PERIOD_BYTES; i++) CHECK_EQ(data[i], i % 251 + pass);
        for (size_t i = 0; i < TAIL_BYTES; i++) CHECK_EQ(data[ALIASED_BYTES + i], pass);
        warm_up_collectives(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
