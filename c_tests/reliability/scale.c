/* Usage: scale KIND COUNT...
 * Creates COUNT objects of KIND, uses them, and frees them in random order. With two counts, memory use must grow
 * linearly. scale_instructions.sh counts the instructions in run_test(). */
#include "usage.h"

static int rank, peer, *permutation, *values;
static long peak_kb;

static long get_used_kb(void) { return get_heap_kb() + get_memfd_kb(); }

static void record_peak_memory(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    peak_kb = get_used_kb();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_requests(int count) {
    MPI_Request *handles = malloc(2 * count * sizeof *handles);
    for (int index = 0; index < count; index++)
        MPI_Irecv(&values[index], 1, MPI_INT, peer, index, MPI_COMM_WORLD, &handles[index]);
    record_peak_memory();
    for (int index = 0; index < count; index++)
        MPI_Issend(&permutation[index], 1, MPI_INT, peer, permutation[index], MPI_COMM_WORLD, &handles[count + index]);
    MPI_Waitall(2 * count, handles, MPI_STATUSES_IGNORE);
    for (int index = 0; index < count; index++) CHECK_EQ(values[index], index);
    free(handles);
}

/* FERRY_UNEXPECTED_BUDGET is so low that flow control throttles nearly all of these sends while the ranks poll. */
static void test_throttled_sends(int count) {
    MPI_Request *handles = malloc(count * sizeof *handles);
    for (int index = 0, flag; index < count; index++) {
        values[index] = index;
        MPI_Isend(&values[index], 1, MPI_INT, peer, index, MPI_COMM_WORLD, &handles[index]);
        MPI_Iprobe(peer, count, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Probe(peer, count - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    record_peak_memory();
    for (int index = 0, value; index < count; index++) {
        MPI_Recv(&value, 1, MPI_INT, peer, permutation[index], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(value, permutation[index]);
    }
    MPI_Waitall(count, handles, MPI_STATUSES_IGNORE);
    free(handles);
}

static void cancel_requests(MPI_Request *handles, int count) {
    record_peak_memory();
    for (int index = 0, cancelled; index < count; index++) {
        MPI_Status status;
        MPI_Cancel(&handles[permutation[index]]);
        MPI_Wait(&handles[permutation[index]], &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled);
    }
    free(handles);
}

static void test_cancelled_sends(int count) {
    MPI_Request *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++)
        MPI_Issend(&permutation[index], 1, MPI_INT, peer, index == count - 1, MPI_COMM_WORLD, &handles[index]);
    MPI_Probe(peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    cancel_requests(handles, count);
}

static void test_cancelled_receives(int count) {
    MPI_Request *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++)
        MPI_Irecv(&values[index], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &handles[index]);
    cancel_requests(handles, count);
}

static void test_communicators(int count) {
    MPI_Comm *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++)
        index % 2 ? MPI_Comm_dup(MPI_COMM_WORLD, &handles[index])
                  : MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &handles[index]);
    for (int index = 0; index < count; index++) {
        MPI_Allreduce(&index, &values[index], 1, MPI_INT, MPI_MAX, handles[permutation[index]]);
        CHECK_EQ(values[index], index);
    }
    record_peak_memory();
    for (int index = 0; index < count; index++) MPI_Comm_free(&handles[permutation[index]]);
    free(handles);
}

static void test_types(int count) {
    MPI_Datatype *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++) {
        int pair[2], position = 0;
        MPI_Type_vector(2, 1, index, MPI_INT, &handles[index]);
        MPI_Type_commit(&handles[index]);
        MPI_Pack(permutation, 1, handles[index], pair, sizeof pair, &position, MPI_COMM_WORLD);
        CHECK_EQ(pair[1], permutation[index]);
    }
    record_peak_memory();
    for (int index = 0; index < count; index++) MPI_Type_free(&handles[permutation[index]]);
    free(handles);
}

static void test_attributes(int count) {
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    for (int index = 0; index < count; index++) {
        MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &values[index], NULL);
        MPI_Comm_set_attr(comm, values[index], &values[index]);
    }
    MPI_Comm_dup(comm, &copy);
    record_peak_memory();
    for (int index = 0, *keyval, is_set; index < count; index++) {
        MPI_Comm_get_attr(copy, values[permutation[index]], &keyval, &is_set);
        CHECK(is_set && keyval == &values[permutation[index]]);
        MPI_Comm_delete_attr(comm, *keyval);
        MPI_Comm_free_keyval(keyval);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static void test_info_keys(int count) {
    char key[16], first_key[MPI_MAX_INFO_KEY];
    MPI_Info info;
    MPI_Info_create(&info);
    for (int index = 0; index < count; index++) {
        sprintf(key, "%06d", permutation[index]);
        MPI_Info_set(info, key, "value");
    }
    record_peak_memory();
    for (int index = 0; index < count; index++) {
        MPI_Info_get_nthkey(info, 0, first_key);
        CHECK_EQ(atoi(first_key), permutation[index]);
        MPI_Info_delete(info, first_key);
    }
    MPI_Info_free(&info);
}

/* Each communicator is freed while it has a pending request. */
static void test_freed_communicators(int count) {
    MPI_Request *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Irecv(&values[index], 1, MPI_INT, 0, 0, comm, &handles[index]);
        MPI_Comm_free(&comm);
    }
    cancel_requests(handles, count);
}

static void test_regions(int count) {
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int index = count - 1; index >= 0; index--) MPI_Win_attach(win, &values[index], sizeof *values);
    record_peak_memory();
    for (int index = 0; index < count; index++) MPI_Win_detach(win, &values[permutation[index]]);
    MPI_Win_free(&win);
}

static void test_windows(int count) {
    MPI_Win *handles = malloc(count * sizeof *handles);
    for (int index = 0; index < count; index++) {
        int *base = &values[index];
        if (index % 2) MPI_Win_allocate(sizeof index, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &handles[index]);
        else MPI_Win_create(base, sizeof index, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &handles[index]);
        MPI_Win_fence(0, handles[index]);
        MPI_Put(&index, 1, MPI_INT, peer, 0, 1, MPI_INT, handles[index]);
        MPI_Win_fence(0, handles[index]);
        CHECK_EQ(*base, index);
    }
    record_peak_memory();
    for (int index = 0; index < count; index++) MPI_Win_free(&handles[permutation[index]]);
    free(handles);
}

__attribute__((noipa)) void run_test(const char *kind, int count) {
    if (strcmp(kind, "requests") == 0) test_requests(count);
    else if (strcmp(kind, "throttled_sends") == 0) test_throttled_sends(count);
    else if (strcmp(kind, "cancelled_sends") == 0) test_cancelled_sends(count);
    else if (strcmp(kind, "cancelled_receives") == 0) test_cancelled_receives(count);
    else if (strcmp(kind, "communicators") == 0) test_communicators(count);
    else if (strcmp(kind, "types") == 0) test_types(count);
    else if (strcmp(kind, "windows") == 0) test_windows(count);
    else if (strcmp(kind, "attributes") == 0) test_attributes(count);
    else if (strcmp(kind, "info_keys") == 0) test_info_keys(count);
    else if (strcmp(kind, "freed_communicators") == 0) test_freed_communicators(count);
    else if (strcmp(kind, "regions") == 0) test_regions(count);
    else FAIL("unknown KIND %s", kind);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int size;
    double first_kb_per_object = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    peer = size - 1 - rank;
    long initial_kb = get_used_kb();
    for (int argument = 2; argument < argc; argument++) {
        int count = atoi(argv[argument]);
        permutation = calloc(count, sizeof *permutation), values = calloc(count, sizeof *values);
        srand(1);
        for (int index = 0; index < count; index++) {
            int swap_index = rand() % (index + 1);
            permutation[index] = permutation[swap_index], permutation[swap_index] = index;
        }
        run_test(argv[1], count);
        double kb_per_object = (double)(peak_kb - initial_kb) / count;
        if (rank == 0) printf("%d %s: %.0f bytes each\n", count, argv[1], kb_per_object * 1024);
        /* Tables double as they grow. */
        if (argument == 2) first_kb_per_object = kb_per_object;
        else CHECK(kb_per_object > 0 && kb_per_object < 2 * first_kb_per_object);
        free(permutation), free(values);
    }
    return MPI_Finalize();
}
