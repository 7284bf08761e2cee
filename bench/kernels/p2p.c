/* Point-to-point kernels. All but the halo exchange are for two ranks. */
#include "bench.h"
#include <pthread.h>
#include <stdlib.h>

enum { MAX_WINDOW_SIZE = 64 };

/* The time of one message, with nothing else in flight. Variants: nonblocking, persistent. */
double time_pingpong(const Case *c) {
    bool nonblocking = has_variant(c, "nonblocking"), persistent = has_variant(c, "persistent");
    int bytes = (int)c->size, peer = !rank;
    MPI_Request send, receive;
    if (persistent) {
        MPI_Send_init(send_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &send);
        MPI_Recv_init(recv_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &receive);
    }
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int sender = 0; sender < 2; sender++) {
            if (sender == rank) {
                fill_bytes(&loop, send_buffer, bytes, rank);
                if (persistent) MPI_Start(&send);
                else if (nonblocking) MPI_Isend(send_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &send);
                else MPI_Send(send_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
                if (persistent || nonblocking) MPI_Wait(&send, MPI_STATUS_IGNORE);
            } else {
                if (persistent) MPI_Start(&receive);
                else if (nonblocking) MPI_Irecv(recv_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &receive);
                else MPI_Recv(recv_buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                if (persistent || nonblocking) MPI_Wait(&receive, MPI_STATUS_IGNORE);
                verify_bytes(&loop, recv_buffer, bytes, peer);
            }
        }
    }
    if (persistent) {
        MPI_Request_free(&send);
        MPI_Request_free(&receive);
    }
    return loop.seconds / 2;
}

/* The state of one thread's message stream. */
typedef struct {
    const Case *c;
    Loop loop;
    MPI_Comm comm;
    int tag, window;
    size_t offset;
} Stream;

int get_window_size(const Case *c) {
    size_t max_messages = BUFFER_BYTES / 2 / c->size;
    return max_messages < MAX_WINDOW_SIZE ? (int)max_messages : MAX_WINDOW_SIZE;
}

static Stream create_stream(const Case *c, int index, MPI_Comm comm) {
    int window = get_window_size(c);
    return (Stream){
        c, create_loop(c), comm, .tag = index, .window = window, .offset = (size_t)index * BUFFER_BYTES / 2};
}

static void *run_stream(void *argument) {
    Stream *state = argument;
    Loop *loop = &state->loop;
    int bytes = (int)state->c->size;
    char *base = (rank == 0 ? send_buffer : recv_buffer) + state->offset;
    MPI_Request requests[MAX_WINDOW_SIZE];
    while (start_iteration(loop)) {
        /* As in the OSU benchmarks, a window of unchanged messages shares one buffer. */
        size_t stride = loop->accesses_data ? bytes : 0;
        for (int i = 0; i < state->window; i++) {
            if (rank == 0) {
                fill_bytes(loop, base + i * stride, bytes, i);
                MPI_Isend(base + i * stride, bytes, MPI_BYTE, 1, state->tag, state->comm, &requests[i]);
            } else {
                MPI_Irecv(base + i * stride, bytes, MPI_BYTE, 0, state->tag, state->comm, &requests[i]);
            }
        }
        MPI_Waitall(state->window, requests, MPI_STATUSES_IGNORE);
        if (rank == 0) {
            MPI_Recv(NULL, 0, MPI_BYTE, 1, state->tag, state->comm, MPI_STATUS_IGNORE);
        } else {
            MPI_Send(NULL, 0, MPI_BYTE, 0, state->tag, state->comm);
            for (int i = 0; i < state->window && loop->accesses_data; i++)
                verify_bytes(loop, base + i * stride, bytes, i);
        }
    }
    return NULL;
}

/* The time for each message when a window of them is in flight: the inverse of bandwidth or message rate. */
double time_stream(const Case *c) {
    Stream state = create_stream(c, 0, MPI_COMM_WORLD);
    run_stream(&state);
    return state.loop.seconds / state.window;
}

/* Two streams at once, each with a thread in both ranks. Variant: own_comm. */
double time_threads(const Case *c) {
    MPI_Comm second = MPI_COMM_WORLD;
    if (has_variant(c, "own_comm")) MPI_Comm_dup(MPI_COMM_WORLD, &second);
    Stream streams[2] = {create_stream(c, 0, MPI_COMM_WORLD), create_stream(c, 1, second)};
    streams[0].loop.starts_with_barrier = streams[1].loop.starts_with_barrier = false;
    MPI_Barrier(MPI_COMM_WORLD);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_stream, &streams[1]) != 0) exit_with_error("cannot start a thread");
    run_stream(&streams[0]);
    pthread_join(thread, NULL);
    if (second != MPI_COMM_WORLD) MPI_Comm_free(&second);
    /* From the first start to the last end, because the threads may share one core. */
    const Loop *a = &streams[0].loop, *b = &streams[1].loop;
    double a_end = a->start_time + a->seconds, b_end = b->start_time + b->seconds;
    return ((a_end > b_end ? a_end : b_end) - (a->start_time < b->start_time ? a->start_time : b->start_time)) /
           streams[0].window / 2;
}

/* An exchange with four neighbours on a periodic grid that is two ranks wide. */
double time_halo(const Case *c) {
    int bytes = (int)c->size,
        neighbours[4] = {rank ^ 1, rank ^ 1, (rank + 2) % rank_count, (rank + rank_count - 2) % rank_count};
    MPI_Request requests[8];
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int side = 0; side < 4; side++)
            MPI_Irecv(recv_buffer + side * bytes, bytes, MPI_BYTE, neighbours[side], side ^ 1, MPI_COMM_WORLD,
                      &requests[side]);
        for (int side = 0; side < 4; side++) {
            fill_bytes(&loop, send_buffer + side * bytes, bytes, rank);
            MPI_Isend(send_buffer + side * bytes, bytes, MPI_BYTE, neighbours[side], side, MPI_COMM_WORLD,
                      &requests[4 + side]);
        }
        MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
        for (int side = 0; side < 4; side++) verify_bytes(&loop, recv_buffer + side * bytes, bytes, neighbours[side]);
    }
    return loop.seconds;
}

/* The time for each of `size` messages that are matched in reverse order. Variants: unexpected (the messages
 * arrive before the receives are posted), any_source. */
double time_match(const Case *c) {
    bool unexpected = has_variant(c, "unexpected");
    int depth = (int)c->size, source = has_variant(c, "any_source") ? MPI_ANY_SOURCE : 0;
    MPI_Request *requests = malloc(depth * sizeof *requests);
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        if (rank == 0) {
            if (!unexpected) MPI_Recv(NULL, 0, MPI_BYTE, 1, depth, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int tag = depth - 1; tag >= 0; tag--) {
                fill_bytes(&loop, send_buffer + 8 * tag, 8, tag);
                MPI_Isend(send_buffer + 8 * tag, 8, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[tag]);
            }
            if (unexpected)
                MPI_Sendrecv(NULL, 0, MPI_BYTE, 1, depth, NULL, 0, MPI_BYTE, 1, depth, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        } else {
            if (unexpected) MPI_Recv(NULL, 0, MPI_BYTE, 0, depth, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int tag = 0; tag < depth; tag++)
                MPI_Irecv(recv_buffer + 8 * tag, 8, MPI_BYTE, source, tag, MPI_COMM_WORLD, &requests[tag]);
            MPI_Send(NULL, 0, MPI_BYTE, 0, depth, MPI_COMM_WORLD);
        }
        MPI_Waitall(depth, requests, MPI_STATUSES_IGNORE);
        for (int tag = 0; tag < depth && rank == 1; tag++) verify_bytes(&loop, recv_buffer + 8 * tag, 8, tag);
    }
    free(requests);
    return loop.seconds / depth;
}
