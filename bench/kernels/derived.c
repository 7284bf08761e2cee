/* Ping-pong with derived datatypes on both sides. */
#include "baseline.h"

/* `count` blocks of `length` doubles, `stride` doubles apart. If `has_id`, each block is part of a Particle. */
typedef struct {
    size_t count, length, stride;
    bool has_id;
    MPI_Datatype type;
    int repeat;
} Layout;

typedef struct {
    double position[3], velocity[3];
    int id;
    double mass;
} Particle;

static Layout create_vector_layout(size_t bytes, size_t length, size_t stride) {
    Layout layout = {bytes / 8 / length, length, stride, .repeat = 1};
    MPI_Type_vector((int)layout.count, (int)length, (int)stride, MPI_DOUBLE, &layout.type);
    return layout;
}

/* The face of a cube that is one element thick along `axis`. */
static Layout create_face_layout(size_t bytes, int axis) {
    int side = 1;
    while ((size_t)side * side * 8 < bytes) side++;
    int sizes[3] = {side, side, side}, subsizes[3] = {side, side, side}, starts[3] = {0};
    subsizes[axis] = 1;
    size_t length = axis == 2 ? 1 : side;
    Layout layout = {(size_t)side * side / length, length, length * side, .repeat = 1};
    MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &layout.type);
    return layout;
}

static Layout create_struct_layout(size_t bytes) {
    Layout layout = {bytes / 28, 3, sizeof(Particle) / 8, .has_id = true, .repeat = (int)(bytes / 28)};
    MPI_Datatype fields, types[2] = {MPI_DOUBLE, MPI_INT};
    MPI_Aint offsets[2] = {offsetof(Particle, position), offsetof(Particle, id)};
    MPI_Type_create_struct(2, (int[]){3, 1}, offsets, types, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(Particle), &layout.type);
    MPI_Type_free(&fields);
    return layout;
}

static void fill_layout(const Layout *layout, double *data, int value) {
    for (size_t block = 0; block < layout->count; block++, data += layout->stride) {
        for (size_t i = 0; i < layout->length; i++) data[i] = value;
        if (layout->has_id) ((Particle *)data)->id = value;
    }
}

static void verify_layout(const Layout *layout, const double *data, int value, size_t step) {
    bool differs = false;
    for (size_t block = 0; block < layout->count; block++, data += layout->stride) {
        for (size_t i = 0; i < layout->length; i += step) differs |= data[i] != value;
        differs |= layout->has_id && ((const Particle *)data)->id != value;
    }
    if (differs) exit_with_error("the elements received differ from those sent");
}

typedef struct {
    Packer packer;
    const Layout *layout;
} ManualPacker;

static inline __attribute__((always_inline)) void copy_blocks(bool is_packing, char *packed, double *data,
                                                              size_t block_count, size_t length, size_t stride,
                                                              bool has_id) {
    typedef double Vector256 __attribute__((vector_size(32), aligned(1), may_alias));
    size_t block = 0;
    /* Batching loads before stores is faster when speculative store bypass is disabled. */
    for (; length == 1 && block + 4 <= block_count; block += 4, data += 4 * stride, packed += 32) {
        if (is_packing) *(Vector256 *)packed = (Vector256){data[0], data[stride], data[2 * stride], data[3 * stride]};
        Vector256 values = *(Vector256 *)packed;
        for (size_t i = 0; i < 4 && !is_packing; i++) data[i * stride] = values[i];
    }
    for (; block < block_count; block++, data += stride, packed += 8 * length + 4 * has_id) {
        char *to = is_packing ? packed : (char *)data, *from = is_packing ? (char *)data : packed;
        memcpy(to, from, 8 * length);
        void *id = &((Particle *)data)->id;
        if (has_id) memcpy(is_packing ? packed + 8 * length : id, is_packing ? id : packed + 8 * length, 4);
    }
}

/* Manual packing, specialized for each layout at compile time. */
WITH_WIDE_VECTORS static void pack_manually(const Packer *packer, bool is_packing, char *packed, size_t first,
                                            size_t block_count) {
    const Layout *layout = ((const ManualPacker *)packer)->layout;
    double *data = (double *)(is_packing ? send_buffer : recv_buffer) + first * layout->stride;
#define MOVE(...)                                                                                                      \
    (is_packing ? copy_blocks(true, packed, data, block_count, __VA_ARGS__)                                            \
                : copy_blocks(false, packed, data, block_count, __VA_ARGS__))
    if (layout->has_id) MOVE(3, sizeof(Particle) / 8, true);
    else if (layout->stride == 2) MOVE(1, 2, false);
    else if (layout->length == 1) MOVE(1, layout->stride, false);
    else if (layout->length == 5) MOVE(5, layout->stride, false);
    else MOVE(layout->length, layout->stride, false);
}

/* Uses MPI if `channel` is NULL, and manual packing otherwise. */
static double run_pingpong(const Case *c, Channel *channel) {
    Layout layout = has_variant(c, "vector1")    ? create_vector_layout(c->size, 1, 2)
                    : has_variant(c, "vector5")  ? create_vector_layout(c->size, 5, 11)
                    : has_variant(c, "vector64") ? create_vector_layout(c->size, 64, 128)
                    : has_variant(c, "face_y")   ? create_face_layout(c->size, 1)
                    : has_variant(c, "face_z")   ? create_face_layout(c->size, 2)
                                                 : create_struct_layout(c->size);
    if (layout.count * layout.stride * 8 > BUFFER_BYTES) exit_with_error("the layout does not fit the buffers");
    MPI_Type_commit(&layout.type);
    ManualPacker manual = {{layout.count, 8 * layout.length + 4 * layout.has_id, pack_manually}, &layout};
    Loop loop = create_loop(c);
    while (start_iteration(&loop)) {
        for (int sender = 0; sender < 2; sender++) {
            if (sender == rank) {
                if (loop.accesses_data) fill_layout(&layout, (double *)send_buffer, loop.pattern + sender);
                if (channel) transfer_packed(channel, sender, &manual.packer);
                else MPI_Send(send_buffer, layout.repeat, layout.type, !rank, 0, MPI_COMM_WORLD);
            } else {
                if (channel) transfer_packed(channel, sender, &manual.packer);
                else MPI_Recv(recv_buffer, layout.repeat, layout.type, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                if (loop.accesses_data)
                    verify_layout(&layout, (double *)recv_buffer, loop.pattern + sender, loop.verifies_all ? 1 : 8);
            }
        }
    }
    MPI_Type_free(&layout.type);
    return loop.seconds / 2;
}

/* Variants: vector1, vector5 and vector64 (doubles per block), face_y, face_z, struct. */
double time_derived(const Case *c) { return run_pingpong(c, NULL); }

double time_baseline_derived(const Case *c) { return time_fastest_strategy(c, false, run_pingpong); }
