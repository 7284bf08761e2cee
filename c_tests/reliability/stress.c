/* stress SEED SECONDS THREADS: seeded rounds that mix sizes around every protocol threshold, modes, wildcards,
 * types and collectives, checking contents and order. SECONDS 0 means DEFAULT_ROUND_COUNT rounds. A timed run also
 * checks that memory has stopped growing by its second half. */
#include "usage.h"
#include <pthread.h>
#include <stdint.h>

enum { MAX_MESSAGES = 24, DEFAULT_ROUND_COUNT = 40, MAX_THREADS = 8 };
enum { STANDARD, SYNCHRONOUS, BUFFERED, PERSISTENT, MODE_COUNT };
enum { POSTED_FIRST, PROBED, ANY_TAG, REVERSED, RECV_MODE_COUNT };
static int rank, size, seconds;
static uint64_t seed;

typedef struct {
    int bytes, mode, is_send_strided, is_recv_strided;
} Message;

static unsigned get_random_below(uint64_t *state, unsigned limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*state >> 33) % limit;
}

static int get_random_size(uint64_t *state) {
    static const int thresholds[] = {0,    8,     32,    160,   1536,  2040,   2048,    4096,
                                     8192, 16384, 24576, 32768, 65536, 131072, 1 << 19, 1 << 20};
    int bytes =
        thresholds[get_random_below(state, get_random_below(state, 6) ? 9 : sizeof thresholds / sizeof *thresholds)] +
        (int)get_random_below(state, 5) - 2;
    return bytes < 0 ? 0 : bytes;
}

static unsigned char get_pattern_byte(int round, int source, int message, int offset) {
    return (unsigned char)(round * 13 + source * 101 + message * 37 + offset + (offset >> 8));
}

/* Every rank sends the same list of messages to the rank at a random distance. */
static void exchange_messages(MPI_Comm comm, uint64_t *state, int round, MPI_Datatype strided_type) {
    int distance = (int)get_random_below(state, size), dest = (rank + distance) % size,
        source = (rank + size - distance) % size;
    int count = 1 + (int)get_random_below(state, MAX_MESSAGES),
        recv_mode = (int)get_random_below(state, RECV_MODE_COUNT), uses_alloc_mem = !get_random_below(state, 4);
    Message messages[MAX_MESSAGES];
    unsigned char *send_buffers[MAX_MESSAGES], *recv_buffers[MAX_MESSAGES];
    MPI_Request sends[MAX_MESSAGES], receives[MAX_MESSAGES];
    MPI_Status statuses[MAX_MESSAGES];
    for (int m = 0; m < count; m++) {
        messages[m].bytes = get_random_size(state);
        messages[m].mode = (int)get_random_below(state, MODE_COUNT);
        messages[m].is_send_strided = !get_random_below(state, 4);
        messages[m].is_recv_strided = !get_random_below(state, 4);
        if (uses_alloc_mem) MPI_Alloc_mem(4 * messages[m].bytes + 4, MPI_INFO_NULL, &send_buffers[m]);
        else send_buffers[m] = malloc(4 * messages[m].bytes + 4);
        recv_buffers[m] = send_buffers[m] + 2 * messages[m].bytes + 1;
        recv_buffers[m][messages[m].bytes << messages[m].is_recv_strided] = 0x5a;
        for (int offset = 0; offset < messages[m].bytes; offset++)
            send_buffers[m][offset << messages[m].is_send_strided] = get_pattern_byte(round, rank, m, offset);
    }
#define RECV_ARGS(m) recv_buffers[m], messages[m].bytes, messages[m].is_recv_strided ? strided_type : MPI_BYTE
    for (int m = 0; m < count && recv_mode == POSTED_FIRST; m++)
        MPI_Irecv(RECV_ARGS(m), source, m % 3, comm, &receives[m]);
    for (int m = 0; m < count; m++) {
#define SEND_ARGS                                                                                                      \
    send_buffers[m], messages[m].bytes, messages[m].is_send_strided ? strided_type : MPI_BYTE, dest,                   \
        recv_mode == REVERSED ? m : m % 3, comm, &sends[m]
        if (messages[m].mode == STANDARD) MPI_Isend(SEND_ARGS);
        if (messages[m].mode == SYNCHRONOUS) MPI_Issend(SEND_ARGS);
        if (messages[m].mode == BUFFERED) MPI_Ibsend(SEND_ARGS);
        if (messages[m].mode == PERSISTENT) MPI_Send_init(SEND_ARGS), MPI_Start(&sends[m]);
    }
    for (int step = 0; step < count && recv_mode != POSTED_FIRST; step++) {
        int m = recv_mode == REVERSED ? count - 1 - step : step;
        MPI_Message message;
        if (recv_mode == PROBED) {
            MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &message, MPI_STATUS_IGNORE);
            MPI_Mrecv(RECV_ARGS(m), &message, &statuses[m]);
        } else {
            MPI_Recv(RECV_ARGS(m), source, recv_mode == ANY_TAG ? MPI_ANY_TAG : m, comm, &statuses[m]);
        }
    }
    if (recv_mode == POSTED_FIRST) MPI_Waitall(count, receives, statuses);
    MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    for (int m = 0; m < count; m++) {
        int bytes;
        MPI_Get_count(&statuses[m], MPI_BYTE, &bytes);
        CHECK_EQ(bytes, messages[m].bytes);
        CHECK_EQ(statuses[m].MPI_SOURCE, source);
        CHECK_EQ(statuses[m].MPI_TAG, recv_mode == REVERSED ? m : m % 3);
        for (int offset = 0; offset < bytes; offset++)
            CHECK_EQ(recv_buffers[m][offset << messages[m].is_recv_strided],
                     get_pattern_byte(round, source, m, offset));
        CHECK_EQ(recv_buffers[m][bytes << messages[m].is_recv_strided], 0x5a);
        if (messages[m].mode == PERSISTENT) MPI_Request_free(&sends[m]);
        if (uses_alloc_mem) MPI_Free_mem(send_buffers[m]);
        else free(send_buffers[m]);
    }
}

/* MPI_Iallreduce overlaps a broadcast and an all-to-all. It also stops wildcard receives from matching the next round.
 */
static void run_collectives(MPI_Comm comm, uint64_t *state, int round) {
    int count = 1 + get_random_size(state) / 4, root = (int)get_random_below(state, size),
        block_length = 1 + get_random_size(state) / 4 / size;
    int *terms = malloc((2 * count + block_length * size) * sizeof(int)), *bcast_buffer = terms + count,
        *blocks = bcast_buffer + count;
    MPI_Request request;
    for (int index = 0; index < count; index++)
        terms[index] = index + rank, bcast_buffer[index] = rank == root ? index ^ round : -1;
    for (int index = 0; index < block_length * size; index++) blocks[index] = index * size + rank;
    MPI_Iallreduce(MPI_IN_PLACE, terms, count, MPI_INT, MPI_SUM, comm, &request);
    MPI_Bcast(bcast_buffer, count, MPI_INT, root, comm);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, blocks, block_length, MPI_INT, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int index = 0; index < count; index++)
        CHECK(terms[index] == index * size + size * (size - 1) / 2 && bcast_buffer[index] == (index ^ round));
    for (int index = 0; index < block_length * size; index++)
        CHECK_EQ(blocks[index], (rank * block_length + index % block_length) * size + index / block_length);
    free(terms);
}

static MPI_Comm comms[MAX_THREADS];
static long halfway_kb;

static void *run_thread(void *argument) {
    int thread = (int)(intptr_t)argument, is_running = 1, round;
    uint64_t state = seed * MAX_THREADS + thread;
    double start_time = MPI_Wtime();
    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &strided_type);
    MPI_Type_commit(&strided_type);
    for (round = 0; is_running; round++) {
        if (!get_random_below(&state, 30)) {
            MPI_Comm new_comm;
            MPI_Comm_split(comms[thread], 0, rank, &new_comm);
            MPI_Comm_free(&comms[thread]);
            comms[thread] = new_comm;
        }
        exchange_messages(comms[thread], &state, round, strided_type);
        run_collectives(comms[thread], &state, round);
        if (thread == 0 && !halfway_kb && MPI_Wtime() - start_time > seconds / 2.0) halfway_kb = get_status_kb("VmHWM");
        is_running = seconds ? MPI_Wtime() - start_time < seconds : round < DEFAULT_ROUND_COUNT;
        MPI_Bcast(&is_running, 1, MPI_INT, 0, comms[thread]);
    }
    if (seconds && rank == 0) printf("thread %d: %d rounds\n", thread, round);
    MPI_Type_free(&strided_type);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t workers[MAX_THREADS];
    int provided, thread_count;
    CHECK(argc == 4);
    seed = strtoull(argv[1], NULL, 10), seconds = atoi(argv[2]), thread_count = atoi(argv[3]);
    CHECK(thread_count >= 1 && thread_count <= MAX_THREADS);
    MPI_Init_thread(NULL, NULL, thread_count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int index = 0; index < thread_count; index++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[index]);
    for (intptr_t index = 1; index < thread_count; index++)
        pthread_create(&workers[index], NULL, run_thread, (void *)index);
    run_thread(NULL);
    for (int index = 1; index < thread_count; index++) pthread_join(workers[index], NULL);
    for (int index = 0; index < thread_count; index++) MPI_Comm_free(&comms[index]);
    if (seconds) {
        printf("rank %d: peak memory %ld KB halfway, %ld KB at the end\n", rank, halfway_kb, get_status_kb("VmHWM"));
        CHECK(get_status_kb("VmHWM") < halfway_kb + halfway_kb / 4);
    }
    return MPI_Finalize();
}
