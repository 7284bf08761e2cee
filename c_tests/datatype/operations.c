/* The predefined operations against C arithmetic, and user-defined operations. */
#include "check.h"
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

enum { COUNT = 157 };

#define CHECK_OP(T, datatype, op, result)                                                                              \
    do {                                                                                                               \
        T input[COUNT], inout[COUNT], expected[COUNT];                                                                 \
        for (int i = 0; i < COUNT; i++) {                                                                              \
            T a = input[i] = (T)RANDOM_VALUE, b = inout[i] = (T)RANDOM_VALUE;                                          \
            expected[i] = (T)(result);                                                                                 \
        }                                                                                                              \
        MPI_Reduce_local(input, inout, COUNT, datatype, op);                                                           \
        for (int i = 0; i < COUNT; i++)                                                                                \
            if (inout[i] != expected[i]) FAIL("%s on %s has an incorrect result at index %d", #op, #datatype, i);      \
    } while (0)
#define CHECK_ARITHMETIC_OPS(T, datatype)                                                                              \
    CHECK_OP(T, datatype, MPI_SUM, a + b);                                                                             \
    CHECK_OP(T, datatype, MPI_PROD, a *b)
#define CHECK_REAL_OPS(T, datatype)                                                                                    \
    CHECK_ARITHMETIC_OPS(T, datatype);                                                                                 \
    CHECK_OP(T, datatype, MPI_MIN, a < b ? a : b);                                                                     \
    CHECK_OP(T, datatype, MPI_MAX, a > b ? a : b)
#define CHECK_BITWISE_OPS(T, datatype)                                                                                 \
    CHECK_OP(T, datatype, MPI_BAND, a &b);                                                                             \
    CHECK_OP(T, datatype, MPI_BOR, a | b);                                                                             \
    CHECK_OP(T, datatype, MPI_BXOR, a ^ b)
#define CHECK_LOGICAL_OPS(T, datatype)                                                                                 \
    CHECK_OP(T, datatype, MPI_LAND, a &&b);                                                                            \
    CHECK_OP(T, datatype, MPI_LOR, a || b);                                                                            \
    CHECK_OP(T, datatype, MPI_LXOR, !a != !b)
#define CHECK_INTEGER_OPS(T, datatype)                                                                                 \
    CHECK_REAL_OPS(T, datatype);                                                                                       \
    CHECK_BITWISE_OPS(T, datatype);                                                                                    \
    CHECK_LOGICAL_OPS(T, datatype)

static void test_integer_ops(void) {
#define RANDOM_VALUE (rand() % 9 - 4)
    CHECK_INTEGER_OPS(char, MPI_CHAR);
    CHECK_INTEGER_OPS(signed char, MPI_SIGNED_CHAR);
    CHECK_INTEGER_OPS(unsigned char, MPI_UNSIGNED_CHAR);
    CHECK_INTEGER_OPS(short, MPI_SHORT);
    CHECK_INTEGER_OPS(int, MPI_INT);
    CHECK_INTEGER_OPS(unsigned, MPI_UNSIGNED);
    CHECK_INTEGER_OPS(long, MPI_LONG);
    CHECK_INTEGER_OPS(unsigned long long, MPI_UNSIGNED_LONG_LONG);
    CHECK_INTEGER_OPS(MPI_Aint, MPI_AINT);
    CHECK_OP(uint16_t, MPI_UINT16_T, MPI_MAX, a > b ? a : b);
    CHECK_REAL_OPS(__int128_t, MPI_INTEGER16);
    CHECK_BITWISE_OPS(unsigned char, MPI_BYTE);
    CHECK_LOGICAL_OPS(bool, MPI_C_BOOL);
    CHECK_LOGICAL_OPS(int, MPI_LOGICAL);
#undef RANDOM_VALUE
}

static void test_floating_point_ops(void) {
#define RANDOM_VALUE ((rand() % 2001 - 1000) / 7.0L)
    CHECK_REAL_OPS(float, MPI_FLOAT);
    CHECK_REAL_OPS(double, MPI_DOUBLE);
    CHECK_REAL_OPS(long double, MPI_LONG_DOUBLE);
#undef RANDOM_VALUE
#define RANDOM_VALUE CMPLX(rand() % 99 - 50, rand() % 99 - 50)
    CHECK_ARITHMETIC_OPS(float complex, MPI_C_FLOAT_COMPLEX);
    CHECK_ARITHMETIC_OPS(double complex, MPI_DOUBLE_COMPLEX);
    CHECK_ARITHMETIC_OPS(long double complex, MPI_C_LONG_DOUBLE_COMPLEX);
#undef RANDOM_VALUE
}

/* For equal values the result has the lower index, whichever operand holds it. */
#define CHECK_LOC_OPS(V, K, datatype)                                                                                  \
    for (int is_max = 0; is_max < 2; is_max++) {                                                                       \
        struct {                                                                                                       \
            V value;                                                                                                   \
            K index;                                                                                                   \
        } input[] = {{-1, 5}, {4, 5}, {3, 1}, {3, 9}}, inout[] = {{2, 6}, {2, 6}, {3, 6}, {3, 6}};                     \
        MPI_Reduce_local(input, inout, 4, datatype, is_max ? MPI_MAXLOC : MPI_MINLOC);                                 \
        CHECK(inout[is_max].value == (is_max ? 4 : -1) && inout[is_max].index == 5);                                   \
        CHECK(inout[!is_max].value == 2 && inout[!is_max].index == 6 && inout[2].index == 1 && inout[3].index == 6);   \
    }

static MPI_Datatype strided_type;

/* Appends decimal digits, in the first and last of three ints. It does not commute. */
static void append_digits_c(void *input, void *inout, MPI_Count *len, MPI_Datatype *type) {
    int size, *left = input, *right = inout;
    MPI_Type_size(*type, &size);
    CHECK_EQ(size, 8);
    for (MPI_Count i = 0; i < 3 * *len; i++) {
        if (i % 3 != 1) right[i] += 10 * left[i];
    }
}

static void append_digits(void *input, void *inout, int *len, MPI_Datatype *type) {
    append_digits_c(input, inout, &(MPI_Count){*len}, type);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    test_integer_ops();
    test_floating_point_ops();
    CHECK_LOC_OPS(short, int, MPI_SHORT_INT)
    CHECK_LOC_OPS(int, int, MPI_2INT)
    CHECK_LOC_OPS(long, int, MPI_LONG_INT)
    CHECK_LOC_OPS(float, int, MPI_FLOAT_INT)
    CHECK_LOC_OPS(double, int, MPI_DOUBLE_INT)
    CHECK_LOC_OPS(long double, int, MPI_LONG_DOUBLE_INT)
    CHECK_LOC_OPS(float, float, MPI_2REAL)
    CHECK_LOC_OPS(double, double, MPI_2DOUBLE_PRECISION)

    MPI_Type_vector(2, 1, 2, MPI_INT, &strided_type);
    MPI_Type_commit(&strided_type);
    int input[] = {1, 2, 3}, inout[] = {4, 5, 6}, is_commutative;
    MPI_Reduce_local(input, inout, 1, strided_type, MPI_SUM);
    CHECK(inout[0] == 5 && inout[1] == 5 && inout[2] == 9);

    MPI_Op ops[2];
    MPI_Op_create(append_digits, 0, &ops[0]);
    MPI_Op_create_c(append_digits_c, 1, &ops[1]);
    for (int i = 0; i < 2; i++) {
        int result[] = {4, 5, 6};
        MPI_Reduce_local_c(input, result, 1, strided_type, ops[i]);
        CHECK(result[0] == 14 && result[1] == 5 && result[2] == 36);
        MPI_Op_commutative(ops[i], &is_commutative);
        CHECK_EQ(is_commutative, i);
        MPI_Op_free(&ops[i]);
        CHECK_EQ(ops[i], MPI_OP_NULL);
    }
    MPI_Type_free(&strided_type);
    return MPI_Finalize();
}
