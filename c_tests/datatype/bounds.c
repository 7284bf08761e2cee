/* Sizes, bounds and element counts, in edge cases: empty types, padding, markers and 64 bits. */
#include "check.h"

static void check_bounds(MPI_Datatype type, MPI_Count size, MPI_Aint lb, MPI_Aint extent, MPI_Aint true_lb,
                         MPI_Aint true_extent) {
    int int_value;
    MPI_Aint aint_values[4];
    MPI_Count count_values[5], x_values[5];
    MPI_Type_size(type, &int_value);
    MPI_Type_get_extent(type, &aint_values[0], &aint_values[1]);
    MPI_Type_get_true_extent(type, &aint_values[2], &aint_values[3]);
    MPI_Type_get_extent_c(type, &count_values[0], &count_values[1]);
    MPI_Type_get_true_extent_c(type, &count_values[2], &count_values[3]);
    MPI_Type_size_c(type, &count_values[4]);
    MPI_Type_get_extent_x(type, &x_values[0], &x_values[1]);
    MPI_Type_get_true_extent_x(type, &x_values[2], &x_values[3]);
    MPI_Type_size_x(type, &x_values[4]);
    MPI_Count expected[] = {lb, extent, true_lb, true_extent, size};
    CHECK_EQ(int_value, size > 2147483647 ? MPI_UNDEFINED : size);
    for (int i = 0; i < 5; i++) {
        CHECK_EQ(count_values[i], expected[i]);
        CHECK_EQ(x_values[i], expected[i]);
        if (i < 4) CHECK_EQ(aint_values[i], expected[i]);
    }
}

static void test_empty_types(void) {
    MPI_Datatype types[6], outer;
    MPI_Type_indexed(1, (int[]){0}, (int[]){5}, MPI_INT, &types[0]);
    MPI_Type_create_hindexed(2, (int[]){0, 0}, (MPI_Aint[]){-8, 40}, MPI_INT, &types[1]);
    MPI_Type_create_indexed_block(1, 0, (int[]){5}, MPI_INT, &types[2]);
    MPI_Type_vector(3, 0, 7, MPI_INT, &types[3]);
    MPI_Type_create_struct(1, (int[]){0}, (MPI_Aint[]){24}, (MPI_Datatype[]){MPI_DOUBLE}, &types[4]);
    MPI_Type_create_struct(0, NULL, NULL, NULL, &types[5]);
    for (int i = 0; i < 6; i++) {
        check_bounds(types[i], 0, 0, 0, 0, 0);
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){100, 8}, (MPI_Datatype[]){types[i], MPI_CHAR}, &outer);
        check_bounds(outer, 1, 8, 1, 8, 1);
        MPI_Type_free(&outer);
        MPI_Type_free(&types[i]);
    }
}

static void check_element_counts(MPI_Datatype type, MPI_Count elements, MPI_Count expected_count, MPI_Count bytes) {
    MPI_Status status;
    MPI_Count large_value;
    int int_value;
    for (int form = 0; form < 3; form++) {
        memset(&status, 0, sizeof status);
        if (form == 0 && elements < 1000) MPI_Status_set_elements(&status, type, (int)elements);
        else if (form == 1) MPI_Status_set_elements_x(&status, type, elements);
        else MPI_Status_set_elements_c(&status, type, elements);
        MPI_Get_count_c(&status, MPI_BYTE, &large_value);
        CHECK_EQ(large_value, bytes);
    }
    MPI_Get_count(&status, type, &int_value);
    CHECK_EQ(int_value, expected_count);
    MPI_Get_elements(&status, type, &int_value);
    CHECK_EQ(int_value, elements > 2147483647 ? MPI_UNDEFINED : elements);
    MPI_Get_elements_c(&status, type, &large_value);
    CHECK_EQ(large_value, elements);
    MPI_Get_elements_x(&status, type, &large_value);
    CHECK_EQ(large_value, elements);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    test_empty_types();
    check_bounds(MPI_SHORT_INT, 6, 0, 8, 0, 8);
    check_bounds(MPI_LONG_DOUBLE_INT, 20, 0, 32, 0, 20);

    MPI_Datatype padded, unaligned, resized, negative_stride, large_type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &padded);
    check_bounds(padded, 9, 0, 16, 0, 9);
    MPI_Type_create_hvector(2, 1, 17, padded, &unaligned);
    check_bounds(unaligned, 18, 0, 40, 0, 26);
    MPI_Type_free(&unaligned);
    MPI_Type_create_resized(padded, -3, 9, &resized);
    check_bounds(resized, 9, -3, 9, 0, 9);
    MPI_Type_vector(3, 1, -2, resized, &negative_stride);
    check_bounds(negative_stride, 27, -39, 45, -36, 45);
    MPI_Type_vector_c(1LL << 33, 1, 2, MPI_INT, &large_type);
    check_bounds(large_type, 1LL << 35, 0, (1LL << 36) - 4, 0, (1LL << 36) - 4);

    check_element_counts(padded, 4, 2, 18);
    check_element_counts(padded, 5, MPI_UNDEFINED, 26);
    check_element_counts(MPI_DOUBLE_INT, 3, MPI_UNDEFINED, 20);
    check_element_counts(large_type, 3LL << 33, 3, 3LL << 35);

    int pair[2] = {0};
    MPI_Aint first, second;
    MPI_Get_address(&pair[0], &first);
    MPI_Get_address(&pair[1], &second);
    CHECK_EQ(MPI_Aint_diff(second, first), sizeof(int));
    CHECK_EQ(MPI_Aint_add(first, sizeof(int)), second);
    MPI_Type_free(&padded);
    MPI_Type_free(&resized);
    MPI_Type_free(&negative_stride);
    MPI_Type_free(&large_type);
    return MPI_Finalize();
}
