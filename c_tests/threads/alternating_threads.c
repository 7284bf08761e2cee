/* Threads run bursts of calls that are long enough to move the lock's bias, and the bursts overlap. */
#include "check.h"
#include <pthread.h>
#include <unistd.h>

enum { THREAD_COUNT = 3, BURST_COUNT = 20, ITERATIONS_PER_BURST = 600 };

static void *run_bursts(void *expected) {
    for (int burst = 0; burst < BURST_COUNT; burst++) {
        for (int i = 0; i < ITERATIONS_PER_BURST; i++) {
            MPI_Info info;
            char value[8] = "";
            int length = sizeof value, found;
            MPI_Info_create(&info);
            MPI_Info_set(info, "key", expected);
            MPI_Info_get_string(info, "key", &length, value, &found);
            MPI_Info_free(&info);
            CHECK_STR(value, expected);
        }
        usleep(500);
    }
    return NULL;
}

int main(void) {
    char *names[THREAD_COUNT] = {"main", "first", "second"};
    pthread_t threads[THREAD_COUNT];
    MPI_Init(NULL, NULL);
    for (int i = 1; i < THREAD_COUNT; i++) CHECK_EQ(pthread_create(&threads[i], NULL, run_bursts, names[i]), 0);
    run_bursts(names[0]);
    for (int i = 1; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
