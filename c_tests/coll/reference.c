/* Checks every collective against a reference model. A seed selects its form, root, layouts and operation.
 * Usage: reference MAX_BYTES_PER_RANK [inter] */
#include "forms.h"

typedef enum {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    KIND_COUNT
} Kind;

enum { MAX_RANKS = 128 };
static const uint64_t SENTINEL = 0x5a5a5a5a5a5a5a5a;

typedef struct {
    Kind kind;
    Form form;
    int large, in_place, is_commutative, count;
    uint64_t seed;
} TestCase;

/* A send or receive buffer: blocks of elements with a stride of `stride` elements. */
typedef struct {
    uint64_t *data;
    size_t length;
    int stride, counts[MAX_RANKS], displs[MAX_RANKS], byte_displs[MAX_RANKS];
    MPI_Count large_counts[MAX_RANKS];
    MPI_Aint large_displs[MAX_RANKS], large_byte_displs[MAX_RANKS];
    MPI_Datatype type, types[MAX_RANKS];
} Buffer;

static MPI_Datatype strided_type;
static MPI_Op composition;
static int is_inter, group_index, rank, size, peer_count;

/* An element is the map x -> a * x + b. Composing them is associative, but does not commute. */
static uint64_t compose_maps(uint64_t f, uint64_t g) {
    uint32_t a = (uint32_t)f * (uint32_t)g, b = (uint32_t)f * (uint32_t)(g >> 32) + (uint32_t)(f >> 32);
    return (uint64_t)b << 32 | a;
}

static void compose_arrays(void *input, void *inout, int *count, MPI_Datatype *type) {
    size_t stride = *type == MPI_UINT64_T ? 1 : 2;
    uint64_t *left = input, *right = inout;
    for (size_t i = 0; i < *count * stride; i += stride) right[i] = compose_maps(left[i], right[i]);
}

static uint64_t get_element(const TestCase *test, int source_group, int source, int block, int index) {
    return (hash_pair(test->seed + source_group, source * MAX_RANKS + block) + index * 0x9e3779b97f4a7c16u) | 1;
}

/* Returns the element count sent from `source` to `dest`. In the v and w variants, some blocks are empty or small. */
static int get_transfer_count(const TestCase *test, int source_group, int source, int dest) {
    uint64_t random_bits;
    switch (test->kind) {
    case GATHERV:
    case ALLGATHERV: random_bits = hash_pair(test->seed + source_group, source); break;
    case SCATTERV: random_bits = hash_pair(test->seed, dest); break;
    case REDUCE_SCATTER:
        if (is_inter) return test->count * (source_group == group_index ? size : peer_count);
        random_bits = hash_pair(test->seed, dest);
        break;
    case REDUCE_SCATTER_BLOCK:
        return is_inter ? test->count * (source_group == group_index ? size : peer_count) : test->count;
    case ALLTOALLV:
    case ALLTOALLW:
        random_bits = test->in_place ? hash_pair(test->seed, source + dest)
                                     : hash_pair(test->seed + source_group, source * MAX_RANKS + dest);
        break;
    default: return test->count;
    }
    return random_bits % 5 == 0 ? 0 : random_bits % 5 == 1 ? test->count / 9 : test->count + (int)(random_bits % 3);
}

/* With `has_displs`, the blocks are in reverse order and separated by gaps. */
static void init_buffer(Buffer *buffer, int block_count, int stride, int has_displs) {
    buffer->stride = stride;
    buffer->type = stride == 1 ? MPI_UINT64_T : strided_type;
    int next_displ = 0;
    for (int position = 0; position < block_count; position++) {
        int block = has_displs ? block_count - 1 - position : position;
        buffer->large_counts[block] = buffer->counts[block];
        buffer->large_displs[block] = buffer->displs[block] = next_displ;
        buffer->large_byte_displs[block] = buffer->byte_displs[block] = next_displ * stride * 8;
        buffer->types[block] = buffer->type;
        next_displ += buffer->counts[block] + has_displs;
    }
    buffer->length = (size_t)next_displ * stride + 1;
    buffer->data = malloc(buffer->length * 8);
    for (size_t i = 0; i < buffer->length; i++) buffer->data[i] = SENTINEL;
}

static uint64_t *get_element_address(const Buffer *buffer, int block, int index) {
    return buffer->data + (size_t)(buffer->displs[block] + index) * buffer->stride;
}

static void fill_block(const TestCase *test, const Buffer *buffer, int buffer_block, int source_group, int source,
                       int source_block) {
    uint64_t first = get_element(test, source_group, source, source_block, 0),
             step = get_element(test, source_group, source, source_block, 1) - first;
    for (int i = 0; i < buffer->counts[buffer_block]; i++)
        *get_element_address(buffer, buffer_block, i) = first + i * step;
}

static void call_collective(const TestCase *test, void *sendbuf, const Buffer *send_layout, void *recvbuf,
                            const Buffer *recv_layout, int root, MPI_Comm comm) {
    Form form = test->form;
    MPI_Op op = test->is_commutative ? MPI_SUM : composition;
    int n = test->count, large = test->large;
    /* The count and datatype of an MPI_IN_PLACE buffer must be ignored. */
    int send_count = sendbuf == MPI_IN_PLACE ? -1 : send_layout->counts[0],
        recv_count = recvbuf == MPI_IN_PLACE ? -1 : recv_layout->counts[0];
    MPI_Datatype send_type = send_count < 0 ? MPI_DATATYPE_NULL : send_layout->type,
                 recv_type = recv_count < 0 ? MPI_DATATYPE_NULL : recv_layout->type;
    switch (test->kind) {
    case BCAST: RUN_INT_OR_LARGE(large, form, Bcast, bcast, recvbuf, n, recv_type, root, comm); break;
    case GATHER:
        RUN_INT_OR_LARGE(large, form, Gather, gather, sendbuf, send_count, send_type, recvbuf, n, recv_type, root,
                         comm);
        break;
    case SCATTER:
        RUN_INT_OR_LARGE(large, form, Scatter, scatter, sendbuf, n, send_type, recvbuf, recv_count, recv_type, root,
                         comm);
        break;
    case ALLGATHER:
        RUN_INT_OR_LARGE(large, form, Allgather, allgather, sendbuf, send_count, send_type, recvbuf, n, recv_type,
                         comm);
        break;
    case ALLTOALL:
        RUN_INT_OR_LARGE(large, form, Alltoall, alltoall, sendbuf, send_count, send_type, recvbuf, n, recv_type, comm);
        break;
    case REDUCE: RUN_INT_OR_LARGE(large, form, Reduce, reduce, sendbuf, recvbuf, n, recv_type, op, root, comm); break;
    case ALLREDUCE:
        RUN_INT_OR_LARGE(large, form, Allreduce, allreduce, sendbuf, recvbuf, n, recv_type, op, comm);
        break;
    case SCAN: RUN_INT_OR_LARGE(large, form, Scan, scan, sendbuf, recvbuf, n, recv_type, op, comm); break;
    case EXSCAN: RUN_INT_OR_LARGE(large, form, Exscan, exscan, sendbuf, recvbuf, n, recv_type, op, comm); break;
    case REDUCE_SCATTER_BLOCK:
        RUN_INT_OR_LARGE(large, form, Reduce_scatter_block, reduce_scatter_block, sendbuf, recvbuf, recv_count,
                         recv_type, op, comm);
        break;
    case REDUCE_SCATTER:
        if (large)
            RUN_LARGE(form, Reduce_scatter, reduce_scatter, sendbuf, recvbuf, send_layout->large_counts, recv_type, op,
                      comm);
        else RUN_INT(form, Reduce_scatter, reduce_scatter, sendbuf, recvbuf, send_layout->counts, recv_type, op, comm);
        break;
    case GATHERV:
        if (large)
            RUN_LARGE(form, Gatherv, gatherv, sendbuf, send_count, send_type, recvbuf, recv_layout->large_counts,
                      recv_layout->large_displs, recv_type, root, comm);
        else
            RUN_INT(form, Gatherv, gatherv, sendbuf, send_count, send_type, recvbuf, recv_layout->counts,
                    recv_layout->displs, recv_type, root, comm);
        break;
    case SCATTERV:
        if (large)
            RUN_LARGE(form, Scatterv, scatterv, sendbuf, send_layout->large_counts, send_layout->large_displs,
                      send_type, recvbuf, recv_count, recv_type, root, comm);
        else
            RUN_INT(form, Scatterv, scatterv, sendbuf, send_layout->counts, send_layout->displs, send_type, recvbuf,
                    recv_count, recv_type, root, comm);
        break;
    case ALLGATHERV:
        if (large)
            RUN_LARGE(form, Allgatherv, allgatherv, sendbuf, send_count, send_type, recvbuf, recv_layout->large_counts,
                      recv_layout->large_displs, recv_type, comm);
        else
            RUN_INT(form, Allgatherv, allgatherv, sendbuf, send_count, send_type, recvbuf, recv_layout->counts,
                    recv_layout->displs, recv_type, comm);
        break;
    case ALLTOALLV:
        if (large)
            RUN_LARGE(form, Alltoallv, alltoallv, sendbuf, send_layout->large_counts, send_layout->large_displs,
                      send_type, recvbuf, recv_layout->large_counts, recv_layout->large_displs, recv_type, comm);
        else
            RUN_INT(form, Alltoallv, alltoallv, sendbuf, send_layout->counts, send_layout->displs, send_type, recvbuf,
                    recv_layout->counts, recv_layout->displs, recv_type, comm);
        break;
    default:
        if (large)
            RUN_LARGE(form, Alltoallw, alltoallw, sendbuf, send_layout->large_counts, send_layout->large_byte_displs,
                      send_layout->types, recvbuf, recv_layout->large_counts, recv_layout->large_byte_displs,
                      recv_layout->types, comm);
        else
            RUN_INT(form, Alltoallw, alltoallw, sendbuf, send_layout->counts, send_layout->byte_displs,
                    send_layout->types, recvbuf, recv_layout->counts, recv_layout->byte_displs, recv_layout->types,
                    comm);
    }
}

static void check_buffer(const TestCase *test, const Buffer *actual, const uint64_t *expected) {
    for (size_t i = 0; i < actual->length; i++)
        if (actual->data[i] != expected[i])
            FAIL("kind %d, form %d, count %d, in place %d, stride %d, seed %llu: word %zu is %llx, not %llx",
                 test->kind, test->form, test->count, test->in_place, actual->stride, (unsigned long long)test->seed, i,
                 (unsigned long long)actual->data[i], (unsigned long long)expected[i]);
}

/* The `root` argument, the root's rank, whether this rank is the root, and whether it exchanges data with the root. */
typedef struct {
    int argument, rank, is_root, is_partner;
} Root;

static Root select_root(const TestCase *test) {
    int is_in_local_group = !is_inter || (int)(hash_pair(test->seed, 1) % 2) == group_index;
    int root = (int)(hash_pair(test->seed, 2) % (is_in_local_group ? size : peer_count)),
        is_root = is_in_local_group && root == rank;
    int argument = !is_inter || !is_in_local_group ? root : is_root ? MPI_ROOT : MPI_PROC_NULL;
    return (Root){argument, root, is_root, !is_inter || !is_in_local_group};
}

static void check_data_movement(const TestCase *test, MPI_Comm comm) {
    Kind kind = test->kind;
    Root root = select_root(test);
    int remote_group = group_index ^ is_inter, is_gather = kind == GATHER || kind == GATHERV,
        is_scatter = kind == SCATTER || kind == SCATTERV;
    int has_send_blocks = is_scatter || kind >= ALLTOALL, has_recv_blocks = kind != BCAST && !is_scatter;
    int has_displs = kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind >= ALLTOALLV;
    Buffer send_layout, recv_layout;
    for (int peer = 0; peer < peer_count; peer++) {
        send_layout.counts[peer] = get_transfer_count(test, group_index, rank, peer);
        recv_layout.counts[peer] = get_transfer_count(test, remote_group, peer, rank);
    }
    init_buffer(&send_layout, has_send_blocks ? peer_count : 1, 1 + (hash_pair(test->seed, rank + 10) % 4 == 0),
                has_displs && has_send_blocks);
    init_buffer(&recv_layout, has_recv_blocks ? peer_count : 1, 1 + (hash_pair(test->seed, rank + 500) % 4 == 0),
                has_displs && has_recv_blocks);
    for (int block = 0; block < (has_send_blocks ? peer_count : 1); block++)
        fill_block(test, &send_layout, block, group_index, rank, block);

    int in_place = test->in_place && kind != BCAST && (root.is_root || !(is_gather || is_scatter));
    Buffer expected = recv_layout;
    expected.data = memcpy(malloc(recv_layout.length * 8), recv_layout.data, recv_layout.length * 8);
    if (kind == BCAST && root.is_root)
        fill_block(test, &recv_layout, 0, group_index, rank, 0), fill_block(test, &expected, 0, group_index, rank, 0);
    else if (!has_recv_blocks && root.is_partner && !in_place)
        fill_block(test, &expected, 0, remote_group, root.rank, is_scatter ? rank : 0);
    for (int source = 0; source < peer_count && has_recv_blocks && (root.is_root || !is_gather); source++) {
        fill_block(test, &expected, source, remote_group, source, has_send_blocks ? rank : 0);
        if (in_place && (has_send_blocks || source == rank))
            fill_block(test, &recv_layout, source, group_index, rank, has_send_blocks ? source : 0);
    }
    call_collective(test, in_place && !is_scatter ? MPI_IN_PLACE : send_layout.data, &send_layout,
                    in_place && is_scatter ? MPI_IN_PLACE : recv_layout.data, &recv_layout, root.argument, comm);
    check_buffer(test, &recv_layout, expected.data);
    free(send_layout.data), free(recv_layout.data), free(expected.data);
}

static void check_reduction(const TestCase *test, MPI_Comm comm) {
    Kind kind = test->kind;
    Root root = select_root(test);
    int remote_group = group_index ^ is_inter, is_scatter = kind == REDUCE_SCATTER || kind == REDUCE_SCATTER_BLOCK;
    int stride = test->is_commutative ? 1 : 1 + (int)(hash_pair(test->seed, 3) % 2),
        block_count = is_scatter ? size : 1;
    Buffer send_layout, recv_layout;
    for (int block = 0; block < block_count; block++)
        send_layout.counts[block] = get_transfer_count(test, remote_group, 0, block);
    init_buffer(&send_layout, block_count, stride, 0);
    int first = send_layout.displs[is_scatter ? rank : 0],
        total = send_layout.displs[block_count - 1] + send_layout.counts[block_count - 1];
    for (int i = 0; i < total; i++)
        *get_element_address(&send_layout, 0, i) = get_element(test, group_index, rank, 0, i);
    recv_layout.counts[0] = send_layout.counts[is_scatter ? rank : 0];
    init_buffer(&recv_layout, 1, stride, 0);

    int in_place = test->in_place && (kind != REDUCE || root.is_root);
    Buffer *result = in_place ? &send_layout : &recv_layout;
    uint64_t *expected = memcpy(malloc(result->length * 8), result->data, result->length * 8);
    int term_count = kind == SCAN ? rank + 1 : kind == EXSCAN ? rank : kind != REDUCE || root.is_root ? peer_count : 0;
    for (int source = 0; source < term_count; source++) {
        uint64_t term = get_element(test, remote_group, source, 0, first),
                 step = get_element(test, remote_group, source, 0, first + 1) - term;
        for (uint64_t *sum = expected; sum < expected + recv_layout.counts[0] * stride; sum += stride, term += step)
            *sum = source == 0 ? term : test->is_commutative ? *sum + term : compose_maps(*sum, term);
    }
    call_collective(test, in_place ? MPI_IN_PLACE : send_layout.data, &send_layout, result->data, &recv_layout,
                    root.argument, comm);
    check_buffer(test, result, expected);
    free(send_layout.data), free(recv_layout.data), free(expected);
}

int main(int argc, char **argv) {
    /* Counts around the sizes of a shared-memory slot and data buffer, the eager limit and each algorithm threshold. */
    static const int counts[] = {0,   1,    5,    6,    7,    32,   33,   256,   257,  512,
                                 513, 1025, 2048, 2049, 4096, 4097, 8193, 16400, 70001};
    int world_rank, world_size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    CHECK(argc > 1 && world_size <= MAX_RANKS);
    MPI_Type_create_resized(MPI_UINT64_T, 0, 16, &strided_type);
    MPI_Type_commit(&strided_type);
    MPI_Op_create(compose_arrays, 0, &composition);

    MPI_Comm warm_comm, local_comm;
    is_inter = argc > 2 && strcmp(argv[2], "inter") == 0;
    group_index = is_inter && world_rank % 3 == 1;
    MPI_Comm_split(MPI_COMM_WORLD, group_index, world_rank, &local_comm);
    if (is_inter) MPI_Intercomm_create(local_comm, 0, MPI_COMM_WORLD, !group_index, 0, &warm_comm);
    else MPI_Comm_dup(local_comm, &warm_comm);
    MPI_Comm_rank(warm_comm, &rank);
    MPI_Comm_size(warm_comm, &size);
    peer_count = is_inter ? world_size - size : size;
    warm_up_collectives(warm_comm);

    uint64_t seed = world_size;
    for (size_t step = 0; step < sizeof counts / sizeof *counts; step++) {
        for (Kind kind = 0; kind < (is_inter ? SCAN : KIND_COUNT); kind++) {
            int block_count = kind == BCAST || kind == REDUCE || kind == ALLREDUCE || kind >= SCAN ? 1 : world_size;
            if (8L * counts[step] * block_count > atol(argv[1])) continue;
            for (int is_new_comm = 0; is_new_comm < 2; is_new_comm++) {
                seed = hash_pair(seed, 0);
                /* A persistent collective has its own context, so it needs no warmed-up communicator. */
                Form form = is_new_comm ? step % FORM_COUNT : seed >> 8 & 1;
                TestCase test = {kind,         form, step / FORM_COUNT % 2, !is_inter && seed % 3 == 0, seed >> 9 & 1,
                                 counts[step], seed};
                MPI_Comm comm = warm_comm;
                if (is_new_comm) MPI_Comm_dup(warm_comm, &comm);
                (kind < REDUCE ? check_data_movement : check_reduction)(&test, comm);
                if (is_new_comm) MPI_Comm_free(&comm);
            }
        }
    }
    MPI_Comm_free(&warm_comm), MPI_Comm_free(&local_comm), MPI_Type_free(&strided_type), MPI_Op_free(&composition);
    return MPI_Finalize();
}
