/* A rank that CPU-bound threads starve returns from each call with the time slice that it had before. */
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int is_finished;

static uint64_t get_time_slice(void) {
    struct {
        uint64_t size_and_policy, flags, nice_and_priority, runtime, deadline, period;
    } attributes = {0};
    syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0);
    return attributes.runtime;
}

static void *consume_cpu(void *argument) {
    while (!is_finished) {
    }
    return argument;
}

int main(void) {
    int rank;
    pthread_t thread;
    uint64_t initial_slice = get_time_slice();
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) CHECK_EQ(pthread_create(&thread, NULL, consume_cpu, NULL), 0);
    double end_time = MPI_Wtime() + 0.2;
    for (int has_expired = 0; !has_expired;) {
        has_expired = MPI_Wtime() > end_time;
        MPI_Allreduce(MPI_IN_PLACE, &has_expired, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        CHECK_EQ(get_time_slice(), initial_slice);
    }
    is_finished = 1;
    if (rank == 0) pthread_join(thread, NULL);
    return MPI_Finalize();
}
