/* Every allocating call honours mpi_minimum_memory_alignment, on every rank. */
#include "check.h"
#include <stdint.h>

static int rank, rank_count;

/* Only `hinting_rank` sets the alignment hint, or every rank if that is -1. */
static void check_shared(MPI_Aint size, size_t alignment, int is_noncontig, int hinting_rank) {
    char text[32], *base, *segment;
    int disp_unit;
    MPI_Aint segment_size;
    MPI_Info info;
    MPI_Win win;
    MPI_Info_create(&info);
    snprintf(text, sizeof text, "%zu", alignment);
    if (hinting_rank < 0 || hinting_rank == rank) MPI_Info_set(info, "mpi_minimum_memory_alignment", text);
    MPI_Info_set(info, "alloc_shared_noncontig", is_noncontig ? "true" : "false");
    MPI_Win_allocate_shared(size, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    base[0] = base[size - 1] = (char)(rank + 1);
    MPI_Win_fence(0, win);
    for (int owner = 0; owner < rank_count; owner++) {
        MPI_Win_shared_query(win, owner, &segment_size, &disp_unit, &segment);
        if (is_noncontig || owner == 0) CHECK_EQ((uintptr_t)segment % alignment, 0);
        if (!is_noncontig || owner == rank) CHECK_EQ(segment, base + (owner - rank) * size);
        CHECK(segment_size == size && segment[0] == owner + 1 && segment[size - 1] == owner + 1);
    }
    MPI_Win_free(&win);
}

static void check_private(MPI_Aint size, size_t alignment) {
    char text[32], *base;
    MPI_Info info;
    MPI_Win win;
    MPI_Info_create(&info);
    snprintf(text, sizeof text, "%zu", alignment);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", text);
    MPI_Alloc_mem(size, info, &base);
    CHECK_EQ((uintptr_t)base % alignment, 0);
    MPI_Free_mem(base);
    MPI_Win_allocate(size, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    CHECK_EQ((uintptr_t)base % alignment, 0);
    base[size - 1] = 0;
    MPI_Win_fence(0, win);
    MPI_Put("x", 1, MPI_CHAR, (rank + 1) % rank_count, size - 1, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(base[size - 1], 'x');
    MPI_Win_free(&win);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (size_t alignment = 2; alignment <= 32 << 20; alignment *= 4)
        for (MPI_Aint size = 100; size < 1000000; size *= 55) {
            check_private(size, alignment);
            for (int is_noncontig = 0; is_noncontig < 2; is_noncontig++)
                check_shared(size, alignment, is_noncontig, -1),
                    check_shared(size, alignment, is_noncontig, rank_count - 1);
        }
    return MPI_Finalize();
}
