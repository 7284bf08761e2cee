/* Accumulates of every size, from every rank and thread, are atomic and ordered. Locks provide mutual exclusion. */
#include "windows.h"
#include <pthread.h>

enum { ELEMENT_COUNT = 3000, ROUND_COUNT = 150, THREAD_COUNT = 3 };

static void *run_accumulate_variants(void *argument) {
    Window window = *(Window *)argument;
    MPI_Aint disp = window.base_disps[0];
    MPI_Datatype strided_type;
    MPI_Type_vector(ELEMENT_COUNT / 2, 1, 2, MPI_LONG, &strided_type);
    MPI_Type_commit(&strided_type);
    long ones[ELEMENT_COUNT], fetched[ELEMENT_COUNT], previous_value = -1;
    for (int i = 0; i < ELEMENT_COUNT; i++) ones[i] = 1;
    for (int round = 0; round < ROUND_COUNT; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        /* The first rounds use CPU atomics, and then run concurrently with larger accumulates. */
        switch (round < 100 ? round % 2 : round % 10) {
        case 0: MPI_Accumulate(ones, 1, MPI_LONG, 0, disp, 1, MPI_LONG, MPI_SUM, window.win); break;
        case 2:
            MPI_Accumulate_c(ones, ELEMENT_COUNT, MPI_LONG, 0, disp, ELEMENT_COUNT, MPI_LONG, MPI_SUM, window.win);
            break;
        case 3:
            MPI_Raccumulate(ones, ELEMENT_COUNT / 2, MPI_LONG, 0, disp, 1, strided_type, MPI_SUM, window.win, &request);
            break;
        case 4: MPI_Raccumulate_c(ones, 1, MPI_LONG, 0, disp, 1, MPI_LONG, MPI_SUM, window.win, &request); break;
        case 5:
            MPI_Get_accumulate(ones, 2, MPI_LONG, fetched, 2, MPI_LONG, 0, disp, 2, MPI_LONG, MPI_SUM, window.win);
            break;
        case 6:
            MPI_Get_accumulate_c(ones, 1, strided_type, fetched, 1, strided_type, 0, disp, 1, strided_type, MPI_SUM,
                                 window.win);
            break;
        case 7:
            MPI_Rget_accumulate(ones, 1, MPI_LONG, fetched, 1, MPI_LONG, 0, disp, 1, MPI_LONG, MPI_SUM, window.win,
                                &request);
            break;
        case 8:
            MPI_Rget_accumulate_c(ones, 2, MPI_LONG, fetched, 2, MPI_LONG, 0, disp, 2, MPI_LONG, MPI_SUM, window.win,
                                  &request);
            break;
        default:
            MPI_Fetch_and_op(ones, fetched, MPI_LONG, 0, disp, MPI_SUM, window.win);
            MPI_Win_flush(0, window.win);
            CHECK(fetched[0] > previous_value);
            previous_value = fetched[0];
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_flush_local(0, window.win);
    }
    MPI_Type_free(&strided_type);
    return NULL;
}

static void test_mixed_sizes(Window window) {
    pthread_t threads[THREAD_COUNT];
    MPI_Win_lock_all(0, window.win);
    run_accumulate_variants(&window);
    for (int t = 0; t < THREAD_COUNT; t++) pthread_create(&threads[t], NULL, run_accumulate_variants, &window);
    for (int t = 0; t < THREAD_COUNT; t++) pthread_join(threads[t], NULL);
    MPI_Win_unlock_all(window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    long *elements = window.base, origin_count = rank_count * (THREAD_COUNT + 1);
    if (rank != 0) return;
    CHECK_EQ(elements[0], origin_count * ROUND_COUNT);
    for (int i = 1; i < ELEMENT_COUNT; i++) CHECK_EQ(elements[i], origin_count * (i % 2 && i > 1 ? 5 : 15));
}

static void test_ordering_and_types(Window window) {
    MPI_Aint disp = window.base_disps[right];
    double five = 5, three = 3, product;
    short low = -2, high = 7, minimum;
    struct {
        short value;
        int index;
    } pairs[2] = {{4, 1}, {9, 2}}, max_pairs[2];
    long double long_double = 1.5L, long_double_sum;
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, window.win);
    MPI_Accumulate(&five, 1, MPI_DOUBLE, right, disp, 1, MPI_DOUBLE, MPI_REPLACE, window.win);
    MPI_Accumulate(&three, 1, MPI_DOUBLE, right, disp, 1, MPI_DOUBLE, MPI_SUM, window.win);
    MPI_Accumulate(&three, 1, MPI_DOUBLE, right, disp, 1, MPI_DOUBLE, MPI_PROD, window.win);
    MPI_Fetch_and_op(NULL, &product, MPI_DOUBLE, right, disp, MPI_NO_OP, window.win);
    MPI_Accumulate(&low, 1, MPI_SHORT, right, disp + 9, 1, MPI_SHORT, MPI_MIN, window.win);
    MPI_Fetch_and_op(&high, &minimum, MPI_SHORT, right, disp + 9, MPI_MIN, window.win);
    MPI_Accumulate(pairs, 2, MPI_SHORT_INT, right, disp + 16, 2, MPI_SHORT_INT, MPI_MAXLOC, window.win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, max_pairs, 2, MPI_SHORT_INT, right, disp + 16, 2, MPI_SHORT_INT,
                       MPI_NO_OP, window.win);
    for (int i = 0; i < 3; i++)
        MPI_Fetch_and_op(&long_double, &long_double_sum, MPI_LONG_DOUBLE, right, disp + 32, MPI_SUM, window.win);
    MPI_Win_unlock(right, window.win);
    CHECK(product == 24 && minimum == -2 && long_double_sum == 3);
    CHECK(max_pairs[0].value == 4 && max_pairs[0].index == 1 && max_pairs[1].value == 9 && max_pairs[1].index == 2);
}

/* Increments a counter with MPI_Get and MPI_Put, under MPI_Win_lock and under a compare-and-swap spinlock. */
static void test_mutual_exclusion(Window window) {
    MPI_Aint disp = window.base_disps[0];
    int count, owner_id = rank + 1, unlocked = 0, holder;
    for (int round = 0; round < 60; round++) {
        int uses_cas_lock = round >= 30;
        if (round == 30) MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(uses_cas_lock ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        for (holder = uses_cas_lock; holder; MPI_Win_flush(0, window.win))
            MPI_Compare_and_swap(&owner_id, &unlocked, &holder, MPI_INT, 0, disp + 4, window.win);
        MPI_Get(&count, 1, MPI_INT, 0, disp, 1, MPI_INT, window.win);
        MPI_Win_flush(0, window.win);
        count++;
        MPI_Put(&count, 1, MPI_INT, 0, disp, 1, MPI_INT, window.win);
        MPI_Win_flush(0, window.win);
        if (uses_cas_lock) MPI_Compare_and_swap(&unlocked, &owner_id, &holder, MPI_INT, 0, disp + 4, window.win);
        MPI_Win_unlock(0, window.win);
        CHECK_EQ(holder, uses_cas_lock ? owner_id : 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) CHECK_EQ(*(int *)window.base, 60 * rank_count);
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    run_on_each_flavor(64, test_ordering_and_types);
    run_on_each_flavor(8, test_mutual_exclusion);
    run_on_each_flavor(ELEMENT_COUNT * sizeof(long), test_mixed_sizes);
    return MPI_Finalize();
}
