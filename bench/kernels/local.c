/* Local operations: memory allocation, attaching memory to a dynamic window, and attribute caching. */
#include "bench.h"
#include <stdint.h>
#include <stdlib.h>

/* MPI_Alloc_mem of `size` bytes, a write to every byte, and MPI_Free_mem. The time includes any page faults. */
double time_alloc_mem(const Case *c) {
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        char *memory;
        MPI_Alloc_mem(c->size, MPI_INFO_NULL, &memory);
        memset(memory, loop.pattern, c->size);
        verify_bytes(&loop, memory, c->size, 0);
        MPI_Free_mem(memory);
    }
    return loop.seconds;
}

/* One MPI_Win_attach and MPI_Win_detach, with up to `size` regions attached. */
double time_win_attach(const Case *c) {
    enum { REGION_BYTES = 4096, STRIDE_BYTES = 2 * REGION_BYTES };
    if (c->size * STRIDE_BYTES > BUFFER_BYTES) exit_with_error("size * STRIDE_BYTES exceeds BUFFER_BYTES");
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (size_t i = 0; i < c->size; i++) MPI_Win_attach(win, recv_buffer + i * STRIDE_BYTES, REGION_BYTES);
        for (size_t i = 0; i < c->size; i++) MPI_Win_detach(win, recv_buffer + i * STRIDE_BYTES);
    }
    MPI_Win_free(&win);
    return loop.seconds / c->size;
}

/* One set, get and delete of a communicator attribute, with up to `size` attributes set. */
double time_attributes(const Case *c) {
    int *keyvals = malloc(c->size * sizeof *keyvals);
    for (size_t i = 0; i < c->size; i++)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyvals[i], NULL);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (uintptr_t i = 0; i < c->size; i++) MPI_Comm_set_attr(MPI_COMM_WORLD, keyvals[i], (void *)i);
        for (uintptr_t i = 0; i < c->size; i++) {
            void *value;
            int found;
            MPI_Comm_get_attr(MPI_COMM_WORLD, keyvals[i], &value, &found);
            if (!found || value != (void *)i) exit_with_error("MPI_Comm_get_attr returned the wrong flag or value");
        }
        for (size_t i = 0; i < c->size; i++) MPI_Comm_delete_attr(MPI_COMM_WORLD, keyvals[i]);
    }
    for (size_t i = 0; i < c->size; i++) MPI_Comm_free_keyval(&keyvals[i]);
    free(keyvals);
    return loop.seconds / c->size;
}
