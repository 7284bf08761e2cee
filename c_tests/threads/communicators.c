/* A seeded stress test: threads exchange messages on their own and on shared communicators, with every form of send,
 * receive and completion. Ranks derive each round's parameters from the same seed, and verify every element.
 *
 * Usage: communicators [SEED [ROUND_COUNT]] */
#include "check.h"
#include <pthread.h>
#include <stdint.h>

enum { THREAD_COUNT = 4, MAX_WINDOW = 6, MAX_COUNT = 260000 };

typedef struct {
    int index;
    /* Generates the same sequence in every rank. */
    uint64_t shared_state;
    /* Generates the choices that need no agreement. */
    uint64_t local_state;
    MPI_Comm own_comm;
    int *send_buffer, *recv_buffer;
} Thread;

typedef struct {
    MPI_Comm comm;
    int tag, count, first_value;
    int *send_data, *recv_data;
} Message;

static int rank, size, next, previous, round_count = 300;
static MPI_Comm shared_comm;

static int get_random(uint64_t *state, int limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int)((*state >> 33) % (uint64_t)limit);
}

static int choose_locally(Thread *thread, int limit) { return get_random(&thread->local_state, limit); }

static Message create_message(Thread *thread, int index, MPI_Comm temporary_comm) {
    static const int max_counts[] = {1, 3, 9, 9, 50, 50, 500, 500, 5000, MAX_COUNT};
    MPI_Comm comms[] = {thread->own_comm, thread->own_comm, temporary_comm, shared_comm, MPI_COMM_WORLD};
    uint64_t *state = &thread->shared_state;
    Message message = {.tag = thread->index};
    message.comm = comms[get_random(state, 5)];
    message.count = get_random(state, 1 + max_counts[get_random(state, 10)]);
    message.first_value = get_random(state, 1 << 20);
    message.send_data = thread->send_buffer + index * MAX_COUNT;
    message.recv_data = thread->recv_buffer + index * MAX_COUNT;
    for (int element = 0; element < message.count; element++) {
        message.send_data[element] = message.first_value + element + rank;
        message.recv_data[element] = -1;
    }
    return message;
}

static void verify_message(const Message *message, const MPI_Status *status) {
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK_EQ(count, message->count);
    CHECK_EQ(status->MPI_SOURCE, previous);
    CHECK_EQ(status->MPI_TAG, message->tag);
    for (int element = 0; element < count; element++)
        CHECK_EQ(message->recv_data[element], message->first_value + element + previous);
}

/* Returns a noncontiguous type of `message->count` elements, of which the first two are swapped. */
static MPI_Datatype create_swapping_type(const Message *message) {
    MPI_Datatype type;
    MPI_Type_indexed(3, (int[]){1, 1, message->count - 2}, (int[]){1, 0, 2}, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void swap_first_elements(int *data) {
    int first = data[0];
    data[0] = data[1];
    data[1] = first;
}

static void start_send(Thread *thread, const Message *m, MPI_Request *request) {
    int form = choose_locally(thread, 16);
    if (form == 0 && m->count >= 2) {
        MPI_Datatype type = create_swapping_type(m);
        swap_first_elements(m->send_data);
        MPI_Isend(m->send_data, 1, type, next, m->tag, m->comm, request);
        MPI_Type_free(&type);
    } else if (form == 1) {
        MPI_Ibsend(m->send_data, m->count, MPI_INT, next, m->tag, m->comm, request);
    } else {
        (form < 5 ? MPI_Issend : MPI_Isend)(m->send_data, m->count, MPI_INT, next, m->tag, m->comm, request);
    }
}

/* Returns whether the first two elements will be swapped. */
static int start_receive(Thread *thread, const Message *m, MPI_Request *request) {
    int form = choose_locally(thread, 16), source = form % 2 ? previous : MPI_ANY_SOURCE;
    if (form == 0 && m->count >= 2) {
        MPI_Datatype type = create_swapping_type(m);
        MPI_Irecv(m->recv_data, 1, type, source, m->tag, m->comm, request);
        MPI_Type_free(&type);
        return 1;
    }
    MPI_Irecv(m->recv_data, MAX_COUNT, MPI_INT, source, m->tag, m->comm, request);
    return 0;
}

static void complete_requests(Thread *thread, int count, MPI_Request *requests, MPI_Status *statuses) {
    int form = choose_locally(thread, 7), flag = 0, index, found_count, indices[2 * MAX_WINDOW];
    MPI_Status found[2 * MAX_WINDOW];
    if (form == 0) CHECK_OK(MPI_Waitall(count, requests, statuses));
    while (form == 1 && !flag) MPI_Testall(count, requests, &flag, statuses);
    for (index = 0; form == 2 && index < count; index++) MPI_Wait(&requests[index], &statuses[index]);
    for (index = count - 1; form == 3 && index >= 0; index -= flag) MPI_Test(&requests[index], &flag, &statuses[index]);
    for (int remaining = count; form >= 4 && remaining > 0; remaining -= found_count) {
        found_count = 1;
        if (form == 4) MPI_Waitany(count, requests, indices, found);
        if (form == 5) MPI_Testany(count, requests, indices, &found_count, found);
        if (form == 6) MPI_Waitsome(count, requests, &found_count, indices, found);
        for (index = 0; index < found_count; index++) statuses[indices[index]] = found[index];
    }
    for (index = 0; index < count; index++) CHECK(requests[index] == MPI_REQUEST_NULL);
}

/* One array holds requests of several communicators, and messages on one communicator must keep their order. */
static void exchange_window(Thread *thread, MPI_Comm temporary_comm) {
    int count = 1 + get_random(&thread->shared_state, MAX_WINDOW), is_swapped[MAX_WINDOW];
    int uses_one_comm = get_random(&thread->shared_state, 2), sends_first = choose_locally(thread, 2);
    Message messages[MAX_WINDOW];
    MPI_Request requests[2 * MAX_WINDOW];
    MPI_Status statuses[2 * MAX_WINDOW];
    for (int index = 0; index < count; index++) {
        messages[index] = create_message(thread, index, temporary_comm);
        if (uses_one_comm) messages[index].comm = messages[0].comm;
    }
    for (int pass = 0; pass < 2; pass++)
        for (int index = 0; index < count; index++)
            if (pass != sends_first) start_send(thread, &messages[index], &requests[count + index]);
            else is_swapped[index] = start_receive(thread, &messages[index], &requests[index]);
    complete_requests(thread, 2 * count, requests, statuses);
    for (int index = 0; index < count; index++) {
        if (is_swapped[index]) swap_first_elements(messages[index].recv_data);
        verify_message(&messages[index], &statuses[index]);
    }
}

static void exchange_one(Thread *thread, MPI_Comm temporary_comm) {
    Message m = create_message(thread, 0, temporary_comm);
    MPI_Request request = MPI_REQUEST_NULL, persistent;
    MPI_Status status;
    MPI_Message matched;
    int form = choose_locally(thread, 9), flag = 0;
    if (form == 0) {
        MPI_Sendrecv(m.send_data, m.count, MPI_INT, next, m.tag, m.recv_data, m.count, MPI_INT, previous, m.tag, m.comm,
                     &status);
    } else if (form == 1) {
        MPI_Isendrecv(m.send_data, m.count, MPI_INT, next, m.tag, m.recv_data, m.count, MPI_INT, previous, m.tag,
                      m.comm, &request);
        MPI_Wait(&request, &status);
    } else if (form <= 3) {
        MPI_Recv_init(m.recv_data, m.count, MPI_INT, previous, m.tag, m.comm, &persistent);
        MPI_Start(&persistent);
        (form == 2 ? MPI_Send : MPI_Ssend)(m.send_data, m.count, MPI_INT, next, m.tag, m.comm);
        MPI_Wait(&persistent, &status);
        MPI_Request_free(&persistent);
    } else {
        start_send(thread, &m, &request);
        if (form == 4) MPI_Probe(MPI_ANY_SOURCE, m.tag, m.comm, &status);
        while (form == 5 && !flag) MPI_Iprobe(previous, m.tag, m.comm, &flag, &status);
        if (form == 6) {
            MPI_Mprobe(previous, m.tag, m.comm, &matched, &status);
            MPI_Mrecv(m.recv_data, m.count, MPI_INT, &matched, &status);
        } else {
            MPI_Recv(m.recv_data, m.count, MPI_INT, previous, m.tag, m.comm, &status);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    verify_message(&m, &status);
}

/* More consecutive calls than a lock needs to become biased. Other threads then revoke the bias. */
static void exchange_burst(Thread *thread) {
    for (int value = 0, received; value < 1500; value++) {
        MPI_Request request;
        MPI_Isend(&value, 1, MPI_INT, rank, THREAD_COUNT, thread->own_comm, &request);
        MPI_Recv(&received, 1, MPI_INT, rank, THREAD_COUNT, thread->own_comm, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(received, value);
    }
}

static void *run_thread(void *argument) {
    Thread *thread = argument;
    MPI_Comm temporary_comm;
    thread->send_buffer = malloc(MAX_WINDOW * MAX_COUNT * sizeof(int));
    thread->recv_buffer = malloc(MAX_WINDOW * MAX_COUNT * sizeof(int));
    MPI_Comm_dup(thread->own_comm, &temporary_comm);
    for (int round = 0; round < round_count; round++) {
        int kind = get_random(&thread->shared_state, 40), sum = 0;
        MPI_Request reduction = MPI_REQUEST_NULL;
        if (kind == 0) {
            MPI_Comm_free(&temporary_comm);
            MPI_Comm_split(thread->own_comm, 0, rank, &temporary_comm);
        }
        if (kind == 1) exchange_burst(thread);
        if (kind == 2) MPI_Iallreduce(&size, &sum, 1, MPI_INT, MPI_SUM, thread->own_comm, &reduction);
        (kind % 2 ? exchange_one : exchange_window)(thread, temporary_comm);
        MPI_Wait(&reduction, MPI_STATUS_IGNORE);
        CHECK_EQ(sum, kind == 2 ? size * size : 0);
    }
    MPI_Comm_free(&temporary_comm);
    free(thread->send_buffer);
    free(thread->recv_buffer);
    return NULL;
}

int main(int argc, char **argv) {
    int provided, seed = argc > 1 ? atoi(argv[1]) : 1;
    Thread threads[THREAD_COUNT];
    pthread_t handles[THREAD_COUNT];
    if (argc > 2) round_count = atoi(argv[2]);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_dup(MPI_COMM_WORLD, &shared_comm);
    for (int index = 0; index < THREAD_COUNT; index++) {
        uint64_t state = (uint64_t)seed * THREAD_COUNT + (uint64_t)index;
        threads[index] = (Thread){.index = index, .shared_state = state, .local_state = state + 1000 * (rank + 1u)};
        MPI_Comm_dup(MPI_COMM_WORLD, &threads[index].own_comm);
    }
    for (int index = 1; index < THREAD_COUNT; index++)
        CHECK_EQ(pthread_create(&handles[index], NULL, run_thread, &threads[index]), 0);
    run_thread(&threads[0]);
    for (int index = 1; index < THREAD_COUNT; index++) pthread_join(handles[index], NULL);
    for (int index = 0; index < THREAD_COUNT; index++) MPI_Comm_free(&threads[index].own_comm);
    MPI_Comm_free(&shared_comm);
    void *buffer;
    int buffer_size;
    MPI_Buffer_detach(&buffer, &buffer_size);
    return MPI_Finalize();
}
