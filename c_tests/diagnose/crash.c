/* The last rank crashes. The argument selects how. */
#include "program.h"
#include <pthread.h>

static int *volatile null_pointer;
static void (*volatile null_function)(void);

static void write_null(void) { *null_pointer = 1; }

static int recurse(int depth) {
    volatile char frame[1024] = {(char)depth};
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void reduce_null(void *input, void *output, int *count, MPI_Datatype *type) {
    (void)input, (void)output, (void)count, (void)type;
    write_null();
}

static void *sleep_forever(void *unused) { return pause(), unused; }

static void run(void) {
    MPI_Op op;
    MPI_Op_create(reduce_null, 1, &op);
    if (rank == size - 1) {
        if (is_mode("null")) write_null();
        if (is_mode("send")) MPI_Send((void *)16, 1, MPI_INT, 0, 0, WORLD);
        if (is_mode("callback")) MPI_Reduce_local(data, other, 1, MPI_INT, op);
        if (is_mode("call")) null_function();
        if (is_mode("recursion")) recurse(0);
        if (is_mode("heap")) {
            /* glibc detects the second call with its heap locked, and aborts. */
            void *volatile block = malloc(4096);
            pthread_t thread;
            pthread_create(&thread, NULL, sleep_forever, NULL);
            for (int i = 0; i < 2; i++) free(block);
        }
    }
    MPI_Recv(data, 1, MPI_INT, size - 1, 1, WORLD, MPI_STATUS_IGNORE);
}
