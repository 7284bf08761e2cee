/* Attributes and their callbacks, including those that run inside MPI_Finalize. */
#include "membership.h"

static char deleted[16];
static int delete_result = MPI_SUCCESS;

/* Attribute values are strings. Checks that MPI is still usable, then records the value's first character. */
static int record_deletion(MPI_Comm comm, int keyval, void *value, void *state) {
    int finalized;
    CHECK(keyval != MPI_KEYVAL_INVALID && state == deleted);
    MPI_Finalized(&finalized);
    CHECK(!finalized && get_size(comm) > 0);
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    if (delete_result == MPI_SUCCESS) deleted[strlen(deleted)] = *(char *)value;
    return delete_result;
}

static int copy_tail(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag) {
    (void)comm, (void)keyval, (void)state;
    *(char **)copy = (char *)value + 1;
    *flag = 1;
    return *(char *)value == '!' ? MPI_ERR_IO : MPI_SUCCESS;
}

static const char *get_attribute(MPI_Comm comm, int keyval) {
    char *value;
    int found;
    CHECK_OK(MPI_Comm_get_attr(comm, keyval, &value, &found));
    return found ? value : "(absent)";
}

static void check_deleted(const char *expected) {
    CHECK_STR(deleted, expected);
    memset(deleted, 0, sizeof deleted);
}

static void test_predefined_attributes(void) {
    int *value, found, type_key, window_key;
    MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
    CHECK_OK(MPI_Sendrecv(NULL, 0, MPI_INT, 0, *value, NULL, 0, MPI_INT, 0, *value, MPI_COMM_SELF, MPI_STATUS_IGNORE));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &value, &found);
    CHECK(found && *value == 0);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_delete_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID), MPI_ERR_KEYVAL);

    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &type_key, NULL);
    MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &window_key, NULL);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, type_key, NULL), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_free_keyval(&window_key), MPI_ERR_KEYVAL);
    int stale = type_key;
    CHECK_OK(MPI_Type_free_keyval(&type_key));
    CHECK_ERROR(MPI_Type_free_keyval(&stale), MPI_ERR_KEYVAL);
    CHECK_OK(MPI_Win_free_keyval(&window_key));
}

int main(void) {
    MPI_Comm comm, copy;
    int dup_key, tail_key, no_copy_key;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_predefined_attributes();
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, record_deletion, &dup_key, deleted);
    MPI_Comm_create_keyval(copy_tail, record_deletion, &tail_key, deleted);
    MPI_Keyval_create(MPI_NULL_COPY_FN, record_deletion, &no_copy_key, deleted);

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, dup_key, "same");
    MPI_Comm_set_attr(comm, tail_key, "tail");
    MPI_Attr_put(comm, no_copy_key, "local");
    MPI_Comm_dup(comm, &copy);
    CHECK_STR(get_attribute(copy, dup_key), "same");
    CHECK_STR(get_attribute(copy, tail_key), "ail");
    CHECK_STR(get_attribute(copy, no_copy_key), "(absent)");
    delete_result = MPI_ERR_QUOTA;
    CHECK_ERROR(MPI_Comm_free(&copy), MPI_ERR_QUOTA);
    delete_result = MPI_SUCCESS;
    CHECK_OK(MPI_Comm_free(&copy));
    check_deleted("as");

    /* A failed copy callback deletes the attributes that were already copied. */
    MPI_Comm_set_attr(comm, tail_key, "!");
    CHECK_ERROR(MPI_Comm_dup(comm, &copy), MPI_ERR_IO);
    CHECK(copy == MPI_COMM_NULL);
    MPI_Attr_delete(comm, no_copy_key);
    MPI_Comm_free(&comm);
    check_deleted("tsl!s");

    MPI_Comm_set_attr(MPI_COMM_SELF, tail_key, "1");
    MPI_Comm_set_attr(MPI_COMM_SELF, no_copy_key, "2");
    MPI_Comm_set_attr(MPI_COMM_SELF, dup_key, "3");
    int stale = dup_key;
    MPI_Comm_free_keyval(&dup_key);
    MPI_Comm_free_keyval(&tail_key);
    MPI_Keyval_free(&no_copy_key);
    CHECK_EQ(no_copy_key, MPI_KEYVAL_INVALID);
    CHECK_STR(get_attribute(MPI_COMM_SELF, stale), "3");
    CHECK_OK(MPI_Comm_free_keyval(&stale));
    MPI_Finalize();
    check_deleted("321");
}
