/* Native and external32 packing, from MPI_BOTTOM and against known bytes. */
#include "check.h"
#include <wchar.h>

static struct {
    short short_value;
    long negative;
    unsigned long high;
    wchar_t wide_char;
    float _Complex complex;
    long double long_double;
} record;

static void fill_record(void) {
    record.short_value = 0x0102, record.negative = -2, record.high = 0x80000001, record.wide_char = 0x20ac;
    record.complex = __builtin_complex(1.0f, -2.0f), record.long_double = 1 + 0x1p-60L;
}

static void check_and_clear_record(void) {
    CHECK(record.short_value == 0x0102 && record.negative == -2 && record.high == 0x80000001 &&
          record.wide_char == 0x20ac);
    CHECK(record.complex == __builtin_complex(1.0f, -2.0f) && record.long_double == 1 + 0x1p-60L);
    memset(&record, 0, sizeof record);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    void *fields[] = {&record.short_value, &record.negative, &record.high,
                      &record.wide_char,   &record.complex,  &record.long_double};
    MPI_Datatype types[] = {MPI_SHORT, MPI_LONG, MPI_UNSIGNED_LONG, MPI_WCHAR, MPI_C_COMPLEX, MPI_LONG_DOUBLE}, type;
    MPI_Aint addresses[6];
    for (int i = 0; i < 6; i++) MPI_Get_address(fields[i], &addresses[i]);
    MPI_Type_create_struct(6, (int[]){1, 1, 1, 1, 1, 1}, addresses, types, &type);
    MPI_Type_commit(&type);

    unsigned char packed[100];
    int size, position = 0;
    MPI_Count large_size, large_position;
    MPI_Pack_size(1, type, MPI_COMM_WORLD, &size);
    MPI_Pack_size_c(2, type, MPI_COMM_WORLD, &large_size);
    CHECK(size == 46 && large_size == 92);
    fill_record();
    MPI_Pack(MPI_BOTTOM, 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD);
    large_position = position;
    MPI_Pack_c(MPI_BOTTOM, 1, type, packed, sizeof packed, &large_position, MPI_COMM_WORLD);
    CHECK_EQ(large_position, 92);
    check_and_clear_record();
    MPI_Unpack(packed, 92, &position, MPI_BOTTOM, 1, type, MPI_COMM_WORLD);
    check_and_clear_record();
    large_position = 0;
    MPI_Unpack_c(packed, 92, &large_position, MPI_BOTTOM, 1, type, MPI_COMM_WORLD);
    check_and_clear_record();
    CHECK(position == 92 && large_position == 46);

    const unsigned char expected[36] = {1, 2,    0xff, 0xff, 0xff, 0xfe, 0x80, 0, 0, 1, 0x20, 0xac, 0x3f, 0x80, 0,
                                        0, 0xc0, 0,    0,    0,    0x3f, 0xff, 0, 0, 0, 0,    0,    0,    0,    0x10};
    MPI_Aint external_size, external_position = 0;
    MPI_Pack_external_size("external32", 1, type, &external_size);
    MPI_Pack_external_size_c("external32", 2, type, &large_size);
    CHECK(external_size == 36 && large_size == 72);
    fill_record();
    MPI_Pack_external("external32", MPI_BOTTOM, 1, type, packed, sizeof packed, &external_position);
    large_position = external_position;
    MPI_Pack_external_c("external32", MPI_BOTTOM, 1, type, packed, sizeof packed, &large_position);
    CHECK(memcmp(packed, expected, 36) == 0 && memcmp(packed + 36, expected, 36) == 0);
    check_and_clear_record();
    MPI_Unpack_external("external32", packed, 72, &external_position, MPI_BOTTOM, 1, type);
    check_and_clear_record();
    large_position = 0;
    MPI_Unpack_external_c("external32", packed, 72, &large_position, MPI_BOTTOM, 1, type);
    check_and_clear_record();
    CHECK(external_position == 72 && large_position == 36);
    MPI_Type_free(&type);
    return MPI_Finalize();
}
