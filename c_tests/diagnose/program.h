/* The shared main function. Each test defines run(), which is called between MPI_Init and MPI_Finalize. */
#include "check.h"
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#ifndef THREAD_LEVEL
#define THREAD_LEVEL MPI_THREAD_SINGLE
#endif

static int rank, size;
int data[1 << 18], other[1 << 10];

static const char *mode = "";

static void run(void);

/* Whether the program's first argument is `name`. */
static inline int is_mode(const char *name) { return strcmp(mode, name) == 0; }

int main(int argc, char **argv) {
    int provided;
    if (argc > 1) mode = argv[1];
    MPI_Init_thread(&argc, &argv, THREAD_LEVEL, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    run();
    return MPI_Finalize();
}
