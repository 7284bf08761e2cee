/* MPI_THREAD_MULTIPLE: a blocked thread does not block other threads, and wakes when one completes its request. */
#include "world.h"
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

enum { THREAD_COUNT = 4, ROUND_COUNT = 200, LARGE_COUNT = 20000 };

static void *exchange_messages(void *argument) {
    int tag = (int)(intptr_t)argument, *send_buffer = malloc(LARGE_COUNT * sizeof(int)),
        *recv_buffer = malloc(LARGE_COUNT * sizeof(int));
    for (int round = 0; round < ROUND_COUNT; round++) {
        int count = round % 10 ? 1 + round : LARGE_COUNT;
        send_buffer[count - 1] = round * THREAD_COUNT + tag;
        MPI_Sendrecv(send_buffer, count, MPI_INT, next, tag, recv_buffer, count, MPI_INT, previous, tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        CHECK_EQ(recv_buffer[count - 1], round * THREAD_COUNT + tag);
    }
    free(recv_buffer);
    free(send_buffer);
    return NULL;
}

static void *wait_for_request(void *request) {
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static int query_request(void *state, MPI_Status *status) { return (void)state, (void)status, MPI_SUCCESS; }
static int free_request(void *state) { return ++*(int *)state, MPI_SUCCESS; }
static int cancel_request(void *state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

int main(void) {
    pthread_t blocked_threads[2], workers[THREAD_COUNT];
    MPI_Request requests[2], generalized_request;
    int value = 0, free_count = 0;
    init_mpi(MPI_THREAD_MULTIPLE);
    MPI_Irecv(&value, 1, MPI_INT, previous, 99, MPI_COMM_WORLD, &requests[0]);
    MPI_Grequest_start(query_request, free_request, cancel_request, &free_count, &requests[1]);
    generalized_request = requests[1];
    for (int index = 0; index < 2; index++)
        pthread_create(&blocked_threads[index], NULL, wait_for_request, &requests[index]);
    for (intptr_t index = 1; index < THREAD_COUNT; index++)
        pthread_create(&workers[index], NULL, exchange_messages, (void *)index);
    exchange_messages(NULL);
    for (int index = 1; index < THREAD_COUNT; index++) pthread_join(workers[index], NULL);
    usleep(20000); /* Lets the blocked threads start sleeping. */
    MPI_Grequest_complete(generalized_request);
    MPI_Send(&size, 1, MPI_INT, next, 99, MPI_COMM_WORLD);
    for (int index = 0; index < 2; index++) pthread_join(blocked_threads[index], NULL);
    CHECK(value == size && free_count == 1);
    return MPI_Finalize();
}
