/* Each constructor, in its int and its large form, selects the expected elements and decodes to its arguments. */
#include "check.h"

#define LIST(type, ...) ((type[]){__VA_ARGS__})
#define INTS(...) LIST(int, __VA_ARGS__)
#define AINTS(...) LIST(MPI_Aint, __VA_ARGS__)
#define COUNTS(...) LIST(MPI_Count, __VA_ARGS__)

static MPI_Datatype type;

static void append_number(char *text, long long number) {
    sprintf(text + strlen(text), "%s%lld", *text ? " " : "", number);
}

/* `elements` lists the indices that `type` selects from an int array. The other strings are its expected contents. */
static void check_type(int combiner, const char *elements, const char *integers, const char *addresses,
                       const char *large_counts) {
    int array[64], packed[64], position = 0, actual_combiner, ints[32];
    for (int i = 0; i < 64; i++) array[i] = i;
    MPI_Type_commit(&type);
    MPI_Pack(array, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF);
    char text[4][256] = {""};
    for (int i = 0; i < position / 4; i++) append_number(text[0], packed[i]);
    CHECK_STR(text[0], elements);

    MPI_Count lengths[4], counts[32];
    MPI_Aint aints[32];
    MPI_Datatype types[4];
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &actual_combiner);
    CHECK_EQ(actual_combiner, combiner);
    if (*large_counts) {
        MPI_Type_get_contents_c(type, 32, 32, 32, 4, ints, aints, counts, types);
    } else {
        int int_lengths[3];
        MPI_Type_get_envelope(type, &int_lengths[0], &int_lengths[1], &int_lengths[2], &actual_combiner);
        CHECK(int_lengths[0] == lengths[0] && int_lengths[1] == lengths[1] && int_lengths[2] == lengths[3] &&
              actual_combiner == combiner);
        MPI_Type_get_contents(type, int_lengths[0], int_lengths[1], int_lengths[2], ints, aints, types);
    }
    for (int i = 0; i < lengths[0]; i++) append_number(text[1], ints[i]);
    for (int i = 0; i < lengths[1]; i++) append_number(text[2], aints[i]);
    for (int i = 0; i < lengths[2]; i++) append_number(text[3], counts[i]);
    CHECK_STR(text[1], integers);
    CHECK_STR(text[2], addresses);
    CHECK_STR(text[3], large_counts);
    CHECK_EQ(types[0], MPI_INT);
    MPI_Type_free(&type);
    CHECK_EQ(type, MPI_DATATYPE_NULL);
}

static void test_basic_constructors(void) {
    MPI_Type_contiguous(3, MPI_INT, &type);
    check_type(MPI_COMBINER_CONTIGUOUS, "0 1 2", "3", "", "");
    MPI_Type_contiguous_c(3, MPI_INT, &type);
    check_type(MPI_COMBINER_CONTIGUOUS, "0 1 2", "", "", "3");
    MPI_Type_vector(2, 2, 5, MPI_INT, &type);
    check_type(MPI_COMBINER_VECTOR, "0 1 5 6", "2 2 5", "", "");
    MPI_Type_vector_c(2, 2, 5, MPI_INT, &type);
    check_type(MPI_COMBINER_VECTOR, "0 1 5 6", "", "", "2 2 5");
    MPI_Type_create_hvector(2, 2, 20, MPI_INT, &type);
    check_type(MPI_COMBINER_HVECTOR, "0 1 5 6", "2 2", "20", "");
    MPI_Type_create_hvector_c(2, 2, 20, MPI_INT, &type);
    check_type(MPI_COMBINER_HVECTOR, "0 1 5 6", "", "", "2 2 20");
    MPI_Type_indexed(2, INTS(1, 2), INTS(7, 3), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED, "7 3 4", "2 1 2 7 3", "", "");
    MPI_Type_indexed_c(2, COUNTS(1, 2), COUNTS(7, 3), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED, "7 3 4", "", "", "2 1 2 7 3");
    MPI_Type_create_hindexed(2, INTS(1, 2), AINTS(28, 12), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED, "7 3 4", "2 1 2", "28 12", "");
    MPI_Type_create_hindexed_c(2, COUNTS(1, 2), COUNTS(28, 12), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED, "7 3 4", "", "", "2 1 2 28 12");
    MPI_Type_create_indexed_block(3, 1, INTS(7, 3, 4), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED_BLOCK, "7 3 4", "3 1 7 3 4", "", "");
    MPI_Type_create_indexed_block_c(3, 1, COUNTS(7, 3, 4), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED_BLOCK, "7 3 4", "", "", "3 1 7 3 4");
    MPI_Type_create_hindexed_block(2, 2, AINTS(28, 12), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED_BLOCK, "7 8 3 4", "2 2", "28 12", "");
    MPI_Type_create_hindexed_block_c(2, 2, COUNTS(28, 12), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED_BLOCK, "7 8 3 4", "", "", "2 2 28 12");
    MPI_Type_create_struct(2, INTS(1, 1), AINTS(28, 12), LIST(MPI_Datatype, MPI_INT, MPI_2INT), &type);
    check_type(MPI_COMBINER_STRUCT, "7 3 4", "2 1 1", "28 12", "");
    MPI_Type_create_struct_c(2, COUNTS(1, 1), COUNTS(28, 12), LIST(MPI_Datatype, MPI_INT, MPI_2INT), &type);
    check_type(MPI_COMBINER_STRUCT, "7 3 4", "", "", "2 1 1 28 12");
    MPI_Type_create_resized(MPI_INT, -4, 12, &type);
    check_type(MPI_COMBINER_RESIZED, "0", "", "-4 12", "");
    MPI_Type_create_resized_c(MPI_INT, -4, 12, &type);
    check_type(MPI_COMBINER_RESIZED, "0", "", "", "-4 12");
    MPI_Type_dup(MPI_INT, &type);
    check_type(MPI_COMBINER_DUP, "0", "", "", "");
}

static void test_array_constructors(void) {
    char text[128];
    MPI_Type_create_subarray(2, INTS(4, 5), INTS(2, 2), INTS(1, 3), MPI_ORDER_C, MPI_INT, &type);
    sprintf(text, "2 4 5 2 2 1 3 %d", MPI_ORDER_C);
    check_type(MPI_COMBINER_SUBARRAY, "8 9 13 14", text, "", "");
    MPI_Type_create_subarray_c(2, COUNTS(4, 5), COUNTS(2, 2), COUNTS(1, 3), MPI_ORDER_FORTRAN, MPI_INT, &type);
    sprintf(text, "2 %d", MPI_ORDER_FORTRAN);
    check_type(MPI_COMBINER_SUBARRAY, "13 14 17 18", text, "", "4 5 2 2 1 3");

    int distributions[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, blocks[] = {2, 2}, grid[] = {2, 2};
    MPI_Type_create_darray(4, 3, 2, INTS(3, 7), distributions, blocks, grid, MPI_ORDER_C, MPI_INT, &type);
    sprintf(text, "4 3 2 3 7 %d %d 2 2 2 2 %d", distributions[0], distributions[1], MPI_ORDER_C);
    check_type(MPI_COMBINER_DARRAY, "16 17 20", text, "", "");
    MPI_Type_create_darray_c(4, 3, 2, COUNTS(3, 7), distributions, blocks, grid, MPI_ORDER_C, MPI_INT, &type);
    sprintf(text, "4 3 2 %d %d 2 2 2 2 %d", distributions[0], distributions[1], MPI_ORDER_C);
    check_type(MPI_COMBINER_DARRAY, "16 17 20", text, "", "3 7");
}

static void test_decoded_type_lifetime(void) {
    MPI_Datatype inner, outer;
    int count;
    MPI_Type_vector(2, 1, 3, MPI_INT, &inner);
    MPI_Type_contiguous(2, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, NULL, &type);
    MPI_Type_free(&outer);
    check_type(MPI_COMBINER_VECTOR, "0 3", "2 1 3", "", "");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    test_basic_constructors();
    test_array_constructors();
    test_decoded_type_lifetime();
    return MPI_Finalize();
}
