/* Invalid arguments return the expected error class, and types that exceed the limits are rejected. */
#include "check.h"

static void test_nesting_limit(void) {
    static char source[20000], packed[20000];
    MPI_Datatype type, outer;
    int depth = 1, position = 0;
    MPI_Type_vector(20, 1, 2, MPI_CHAR, &type);
    for (;; depth++) {
        MPI_Datatype members[] = {type, MPI_BYTE};
        if (MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){2, 0}, members, &outer) != MPI_SUCCESS) break;
        MPI_Type_free(&type);
        type = outer;
    }
    CHECK_EQ(depth, 4096);
    MPI_Type_commit(&type);
    source[2 * (depth - 1)] = 7;
    CHECK_OK(MPI_Pack(source, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF));
    CHECK(position == 19 + depth && packed[0] == 7);
    MPI_Aint external_position = 0;
    CHECK_OK(MPI_Pack_external("external32", source, 1, type, packed, sizeof packed, &external_position));
    MPI_Type_free(&type);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Datatype type, named = MPI_INT;
    int one[] = {1}, two[] = {2}, data[4] = {0}, packed[4], position = 0, outputs[4];
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_vector(1, -1, 1, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(1, (int[]){-1}, one, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(1, one, NULL, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(1, two, two, one, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(1, two, one, one, -5, MPI_INT, &type), MPI_ERR_ARG);
    int block[] = {MPI_DISTRIBUTE_BLOCK};
    CHECK_ERROR(MPI_Type_create_darray(3, 0, 1, two, block, two, two, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_darray(1, 0, 1, two, block, one, one, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_contiguous_c(1LL << 61, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_vector_c(3, 1, 1LL << 60, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_free(&named), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_get_contents(MPI_INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE);

    MPI_Type_contiguous_c(2, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, &outputs[0], &outputs[1], &outputs[2], &outputs[3]), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Type_get_contents_c(type, 0, 0, 0, 1, NULL, NULL, NULL, &named), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Pack(data, 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD), MPI_ERR_TYPE);
    MPI_Datatype stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_size(stale, outputs), MPI_ERR_TYPE);

    CHECK_ERROR(MPI_Pack(data, 4, MPI_INT, packed, 15, &position, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Unpack(packed, 15, &position, data, 4, MPI_INT, MPI_COMM_WORLD), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Pack(data, 1, MPI_INT, packed, 16, &position, MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_EQ(position, 0);
    CHECK_ERROR(MPI_Pack_external_size("ebcdic", 1, MPI_INT, &(MPI_Aint){0}), MPI_ERR_UNSUPPORTED_DATAREP);

    CHECK_ERROR(MPI_Reduce_local(data, packed, 1, MPI_FLOAT, MPI_BAND), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(data, packed, 1, MPI_C_COMPLEX, MPI_MAX), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(data, packed, 1, MPI_INT, MPI_MINLOC), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(data, packed, 1, MPI_INT, MPI_REPLACE), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(data, data, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
    test_nesting_limit();
    return MPI_Finalize();
}
