/* Worker threads call the always-available functions (MPI 5.0, 11.4.1) and read-only inquiries from before MPI_Init
 * until after MPI_Finalize, while the main thread communicates. Usage: always_available THREAD_LEVEL_INDEX */
#include "check.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { WORKER_COUNT = 2, ITERATIONS_PER_PHASE = 300, ROUND_COUNT = 300 };

static atomic_int is_stopping, iteration_count;
static pthread_mutex_t world_mutex = PTHREAD_MUTEX_INITIALIZER;
static int is_world_valid, rank, size;
static pthread_t main_thread;

static void call_always_available(const char *expected) {
    MPI_Info info, copy;
    char text[MPI_MAX_ERROR_STRING];
    int length = sizeof text, found, error_class, major, minor;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", expected);
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    MPI_Info_get_string(copy, "key", &length, text, &found);
    MPI_Info_free(&copy);
    CHECK(found);
    CHECK_STR(text, expected);
    MPI_Add_error_class(&error_class);
    MPI_Add_error_string(error_class, expected);
    MPI_Error_string(error_class, text, &length);
    CHECK_STR(text, expected);
    MPI_Remove_error_string(error_class);
    MPI_Remove_error_class(error_class);
    MPI_Get_version(&major, &minor);
    CHECK_EQ(major, MPI_VERSION);
}

static void call_inquiries(void) {
    int value, found, *max_tag;
    MPI_Comm_rank(MPI_COMM_WORLD, &value);
    CHECK_EQ(value, rank);
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    CHECK_EQ(value, size);
    MPI_Type_size(MPI_DOUBLE, &value);
    CHECK_EQ(value, sizeof(double));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &max_tag, &found);
    CHECK(found && *max_tag >= 32767);
    MPI_Is_thread_main(&value);
    CHECK_EQ(value, 0);
}

static void *run_worker(void *name) {
    while (!is_stopping) {
        call_always_available(name);
        pthread_mutex_lock(&world_mutex);
        if (is_world_valid) call_inquiries();
        pthread_mutex_unlock(&world_mutex);
        if (++iteration_count % 16 == 0) sched_yield();
    }
    return NULL;
}

static void run_phase(void) {
    for (int end = iteration_count + ITERATIONS_PER_PHASE; iteration_count < end;) call_always_available("main");
}

static void set_world_valid(int is_valid) {
    pthread_mutex_lock(&world_mutex);
    is_world_valid = is_valid;
    pthread_mutex_unlock(&world_mutex);
}

/* A worker's inquiry must not invoke this operation. */
static void add_on_main_thread(void *input, void *output, int *count, MPI_Datatype *datatype) {
    (void)datatype;
    CHECK(pthread_equal(pthread_self(), main_thread));
    for (int i = 0; i < *count; i++) ((int *)output)[i] += ((int *)input)[i];
}

int main(int argc, char **argv) {
    const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED};
    char *names[WORKER_COUNT] = {"first", "second"};
    pthread_t workers[WORKER_COUNT];
    int provided;
    MPI_Op op;
    CHECK_EQ(argc, 2);
    main_thread = pthread_self();
    for (int i = 0; i < WORKER_COUNT; i++) CHECK_EQ(pthread_create(&workers[i], NULL, run_worker, names[i]), 0);
    run_phase();
    MPI_Init_thread(NULL, NULL, levels[atoi(argv[1])], &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op_create(add_on_main_thread, 1, &op);
    set_world_valid(1);
    for (int round = 0; round < ROUND_COUNT; round++) {
        MPI_Comm comm;
        MPI_Request request;
        int sum;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Iallreduce(&round, &sum, 1, MPI_INT, op, comm, &request);
        if (round % 100 == 0) run_phase();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(sum, round * size);
        MPI_Comm_free(&comm);
    }
    set_world_valid(0);
    MPI_Op_free(&op);
    MPI_Finalize();
    run_phase();
    is_stopping = 1;
    for (int i = 0; i < WORKER_COUNT; i++) pthread_join(workers[i], NULL);
    return 0;
}
