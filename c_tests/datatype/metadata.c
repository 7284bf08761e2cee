/* Names, attributes, and the types that are chosen by precision, by size or as a pair. */
#include "check.h"

static int deletion_count;

static int count_deletion(MPI_Datatype type, int key, void *value, void *state) {
    (void)type, (void)key, (void)value, (void)state;
    deletion_count++;
    return MPI_SUCCESS;
}

static int get_size(MPI_Datatype type) {
    int size;
    MPI_Type_size(type, &size);
    return size;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    char name[MPI_MAX_OBJECT_NAME];
    int length, key, found, lengths[3], combiner, arguments[2];
    void *value;
    MPI_Datatype type, copy;
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    CHECK_STR(name, "MPI_DATATYPE_NULL");
    MPI_Type_get_name(MPI_DOUBLE_INT, name, &length);
    CHECK_STR(name, "MPI_DOUBLE_INT");
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_name(type, "edge");
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, "edge") == 0 && length == 4);

    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, NULL);
    MPI_Type_set_attr(type, key, name);
    MPI_Type_dup(type, &copy);
    MPI_Type_delete_attr(type, key);
    MPI_Type_get_attr(type, key, &value, &found);
    CHECK(!found && deletion_count == 1);
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(found && value == name);
    MPI_Type_get_name(copy, name, &length);
    CHECK_EQ(length, 0);
    MPI_Type_free(&copy);
    MPI_Type_free(&type);
    CHECK_EQ(deletion_count, 2);
    MPI_Type_free_keyval(&key);

    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &copy);
    CHECK(type == copy && get_size(type) == 8);
    MPI_Type_get_envelope(type, &lengths[0], &lengths[1], &lengths[2], &combiner);
    CHECK(lengths[0] == 2 && lengths[1] == 0 && lengths[2] == 0 && combiner == MPI_COMBINER_F90_REAL);
    MPI_Type_get_contents(type, 2, 0, 0, arguments, NULL, NULL);
    CHECK(arguments[0] == 7 && arguments[1] == MPI_UNDEFINED);
    double input = 1.5, inout = 2;
    MPI_Reduce_local(&input, &inout, 1, type, MPI_PROD);
    CHECK(inout == 3);
    MPI_Type_create_f90_complex(6, 37, &type);
    CHECK_EQ(get_size(type), 8);
    MPI_Type_create_f90_integer(5, &type);
    CHECK_EQ(get_size(type), 4);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
    CHECK_EQ(type, MPI_COMPLEX16);
    MPI_Type_get_value_index(MPI_LONG, MPI_INT, &type);
    CHECK_EQ(type, MPI_LONG_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_FLOAT, &type);
    CHECK_EQ(type, MPI_DATATYPE_NULL);
    return MPI_Finalize();
}
