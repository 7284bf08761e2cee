/* A correct program that covers each subsystem. It receives into uninitialized memory and checks every byte, so that
 * valgrind reports writes that it did not observe, and it frees every object that it creates. */
#include "check.h"

enum { LARGE_COUNT = 300000, QUEUE_DEPTH = 40 };
static int rank, size, next, previous;

static int *create_sequence(int count, int first_value) {
    int *values = malloc(count * sizeof *values);
    for (int index = 0; index < count; index++) values[index] = index + first_value;
    return values;
}

static void check_and_free(int *values, int count, int first_value) {
    for (int index = 0; index < count; index++) CHECK_EQ(values[index], index + first_value);
    free(values);
}

static void test_messages(void) {
    static const int counts[] = {1, 100, 1000, 10000, LARGE_COUNT, LARGE_COUNT, LARGE_COUNT, LARGE_COUNT};
    for (int step = 0; step < 8; step++) {
        int count = counts[step], *send_buffer = create_sequence(count, rank),
            *recv_buffer = malloc(count * sizeof *recv_buffer);
        /* Unidirectional transfers, one sender at a time. */
        for (int sender = 0; sender < size; sender++) {
            if (sender == rank) MPI_Send(send_buffer, count, MPI_INT, next, 0, MPI_COMM_WORLD);
            if (sender == previous)
                MPI_Recv(recv_buffer, count, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        check_and_free(recv_buffer, count, previous), free(send_buffer);
    }
    long double *reals = malloc(LARGE_COUNT * sizeof *reals); /* The padding bytes stay uninitialized. */
    for (int index = 0; index < LARGE_COUNT; index++) reals[index] = index;
    if (rank == 0) MPI_Send(reals, LARGE_COUNT, MPI_LONG_DOUBLE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(reals, LARGE_COUNT, MPI_LONG_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(reals);
    int *block;
    MPI_Alloc_mem(2 * LARGE_COUNT * sizeof *block, MPI_INFO_NULL, &block);
    for (int index = 0; index < LARGE_COUNT; index++) block[index] = rank;
    MPI_Sendrecv(block, LARGE_COUNT, MPI_INT, next, 0, block + LARGE_COUNT, LARGE_COUNT, MPI_INT, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(block[2 * LARGE_COUNT - 1], previous);
    MPI_Free_mem(block);
}

/* The posted and unexpected queues each become deep enough to use the hash index. */
static void test_match_queues(void) {
    MPI_Request requests[QUEUE_DEPTH];
    int *tags = create_sequence(QUEUE_DEPTH, 0), *recv_buffer = malloc(QUEUE_DEPTH * sizeof *recv_buffer);
    for (int index = 0; index < QUEUE_DEPTH; index++)
        MPI_Irecv(&recv_buffer[index], 1, MPI_INT, previous, index, MPI_COMM_WORLD, &requests[index]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int index = QUEUE_DEPTH; index--;) MPI_Send(&tags[index], 1, MPI_INT, next, index, MPI_COMM_WORLD);
    MPI_Waitall(QUEUE_DEPTH, requests, MPI_STATUSES_IGNORE);
    for (int index = 0; index < QUEUE_DEPTH; index++)
        MPI_Issend(&tags[index], 1, MPI_INT, next, index, MPI_COMM_WORLD, &requests[index]);
    for (int index = QUEUE_DEPTH; index--;)
        MPI_Recv(&recv_buffer[index], 1, MPI_INT, previous, index, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(QUEUE_DEPTH, requests, MPI_STATUSES_IGNORE);
    MPI_Irecv(recv_buffer, 1, MPI_INT, previous, QUEUE_DEPTH, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(tags, 1, MPI_INT, next, QUEUE_DEPTH + 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Cancel(&requests[0]), MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    check_and_free(recv_buffer, QUEUE_DEPTH, 0), free(tags);
}

static void test_collectives(MPI_Comm comm, int count) {
    int *local_block = create_sequence(count, rank * count), *all_blocks = malloc(size * count * sizeof *all_blocks),
        *result = malloc(count * sizeof *result);
    MPI_Request request;
    MPI_Gather(local_block, count, MPI_INT, all_blocks, count, MPI_INT, 0, comm);
    MPI_Scatter(all_blocks, count, MPI_INT, result, count, MPI_INT, 0, comm);
    check_and_free(result, count, rank * count), free(all_blocks);
    MPI_Allgather(local_block, count, MPI_INT, all_blocks = malloc(size * count * sizeof *all_blocks), count, MPI_INT,
                  comm);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, all_blocks, count, MPI_INT, comm);
    CHECK(memcmp(all_blocks + next * count, local_block, count * sizeof *local_block) == 0);
    MPI_Iallreduce(local_block, result = malloc(count * sizeof *result), count, MPI_INT, MPI_MIN, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_free(result, count, 0), free(all_blocks);
    result = rank == 0 ? create_sequence(count, 7) : malloc(count * sizeof *result);
    MPI_Bcast(result, count, MPI_INT, 0, comm);
    check_and_free(result, count, 7), free(local_block);
}

static void test_rma(int count, int is_dynamic) {
    int *memory = malloc(count * sizeof *memory), *send_buffer = create_sequence(count, rank),
        *read_back = malloc(count * sizeof *read_back);
    MPI_Aint address = 0;
    MPI_Win win;
    if (is_dynamic) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, memory, count * sizeof *memory);
        MPI_Get_address(memory, &address);
        MPI_Sendrecv_replace(&address, 1, MPI_AINT, previous, 0, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Win_create(memory, count * sizeof *memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    MPI_Win_fence(0, win);
    MPI_Put(send_buffer, count, MPI_INT, next, address, count, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Accumulate(send_buffer, count, MPI_INT, next, address, count, MPI_INT, MPI_MAX, win);
    MPI_Win_flush(next, win);
    MPI_Get(read_back, count, MPI_INT, next, address, count, MPI_INT, win);
    MPI_Win_unlock(next, win);
    MPI_Win_free(&win);
    check_and_free(memory, count, previous), check_and_free(read_back, count, rank), free(send_buffer);
}

static void test_file_io(void) {
    int *send_buffer = create_sequence(1000, rank), *recv_buffer = malloc(1000 * sizeof *recv_buffer);
    MPI_Datatype filetype;
    MPI_File file;
    MPI_Type_vector(1000, 1, size, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MPI_File_set_view(file, rank * sizeof *recv_buffer, MPI_INT, filetype, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, send_buffer, 1000, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file), MPI_Barrier(MPI_COMM_WORLD), MPI_File_sync(file);
    MPI_File_read_at_all(file, 0, recv_buffer, 1000, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&filetype);
    check_and_free(recv_buffer, 1000, rank), free(send_buffer);
}

static void test_session(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "memcheck", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    test_collectives(comm, 10);
    MPI_Group_free(&group), MPI_Comm_free(&comm), MPI_Session_finalize(&session);
}

int main(int argc, char **argv) {
    MPI_Comm ring;
    int provided, key;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){1}, 0, &ring);
    MPI_Cart_shift(ring, 0, 1, &previous, &next);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(ring, key, &key);
    test_messages();
    test_match_queues();
    /* A communicator switches to the shared-memory algorithms after several collectives. */
    for (int round = 0; round < 8; round++) test_collectives(ring, 3);
    for (int count = 3; count <= LARGE_COUNT; count *= 10) test_collectives(ring, count);
    for (int count = 3; count <= LARGE_COUNT; count *= 300) test_rma(count, 0), test_rma(count, 1);
    test_file_io();
    test_session();
    MPI_Comm_free(&ring), MPI_Comm_free_keyval(&key);
    return MPI_Finalize();
}
