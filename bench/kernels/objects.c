/* Object creation and destruction, and collective file access. */
#include "bench.h"
#include <stdio.h>

static void verify_and_free_comm(MPI_Comm comm) {
    int size;
    MPI_Comm_size(comm, &size);
    if (size != rank_count) exit_with_error("the new communicator has the wrong size");
    MPI_Comm_free(&comm);
}

static void verify_and_free_type(MPI_Datatype type, int expected) {
    int size;
    MPI_Type_commit(&type);
    MPI_Type_size(type, &size);
    if (size != expected) exit_with_error("the new type has the wrong size");
    MPI_Type_free(&type);
}

static void verify_and_free_window(MPI_Win win) {
    MPI_Aint *size;
    int found;
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &found);
    if (!found || *size != 4096) exit_with_error("the new window has the wrong size");
    MPI_Win_free(&win);
}

typedef enum { DUP, SPLIT, CART, WIN_CREATE, WIN_ALLOCATE, VECTOR, SUBARRAY, STRUCT } Object;
static const char *const names[] = {"comm_dup",     "comm_split",  "cart_create",   "win_create",
                                    "win_allocate", "type_vector", "type_subarray", "type_struct"};

double time_create(const Case *c) {
    Object object = DUP;
    while (!has_variant(c, names[object]))
        if (object++ == STRUCT) exit_with_error("the variant names no kind of object");
    MPI_Comm world = MPI_COMM_WORLD, comm;
    MPI_Datatype type, fields[3] = {MPI_DOUBLE, MPI_INT, MPI_CHAR};
    MPI_Win win;
    void *base;
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        switch (object) {
        case DUP: MPI_Comm_dup(world, &comm), verify_and_free_comm(comm); break;
        case SPLIT: MPI_Comm_split(world, 0, -rank, &comm), verify_and_free_comm(comm); break;
        case CART: MPI_Cart_create(world, 1, &rank_count, (int[]){1}, 0, &comm), verify_and_free_comm(comm); break;
        case WIN_CREATE:
            MPI_Win_create(recv_buffer, 4096, 1, MPI_INFO_NULL, world, &win), verify_and_free_window(win);
            break;
        case WIN_ALLOCATE:
            MPI_Win_allocate(4096, 1, MPI_INFO_NULL, world, &base, &win), verify_and_free_window(win);
            break;
        case VECTOR: MPI_Type_vector(100, 2, 7, MPI_DOUBLE, &type), verify_and_free_type(type, 1600); break;
        case SUBARRAY:
            MPI_Type_create_subarray(3, (int[]){32, 32, 32}, (int[]){30, 2, 30}, (int[]){1, 1, 1}, MPI_ORDER_C,
                                     MPI_DOUBLE, &type);
            verify_and_free_type(type, 14400);
            break;
        case STRUCT:
            MPI_Type_create_struct(3, (int[]){3, 1, 5}, (MPI_Aint[]){0, 32, 40}, fields, &type);
            verify_and_free_type(type, 33);
            break;
        }
    }
    return loop.seconds;
}

/* Each rank writes or reads `size` bytes, through the page cache. Variants: write or read; contiguous, or blocks of 64
 * or 4096 bytes that interleave with the other ranks'. */
double time_file_io(const Case *c) {
    bool is_read = has_variant(c, "read");
    int bytes = (int)c->size, block = has_variant(c, "blocks64") ? 64 : has_variant(c, "blocks4096") ? 4096 : bytes;
    char path[4096];
    snprintf(path, sizeof path, "%s/data", control_directory);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_Datatype view;
    MPI_Type_vector(bytes / block, block, block * rank_count, MPI_BYTE, &view);
    MPI_Type_commit(&view);
    MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, view, "native", MPI_INFO_NULL);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        if (!is_read || loop.accesses_data) {
            fill_bytes(&loop, send_buffer, bytes, rank);
            MPI_File_write_at_all(file, 0, send_buffer, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
        }
        if (is_read || loop.verifies_all) {
            /* With two-phase I/O, another rank may have written this rank's blocks. */
            if (loop.accesses_data) MPI_Barrier(MPI_COMM_WORLD);
            MPI_File_read_at_all(file, 0, recv_buffer, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
            verify_bytes(&loop, recv_buffer, bytes, rank);
        }
    }
    MPI_File_close(&file);
    MPI_Type_free(&view);
    return loop.seconds;
}
