! Arrays of handles, and handles that reach a callback. They are converted where C's handles are not integers.
#include "check.h"
module handler_state
  use mpi_f08
  implicit none
  type(MPI_Comm) :: handled_comm
  integer :: handled_code = MPI_SUCCESS
contains
  subroutine record_error(comm, code)
    type(MPI_Comm) :: comm
    integer :: code

    handled_comm = comm
    handled_code = code
  end subroutine
end module

program handles
  use checks
  use handler_state
  implicit none
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call test_datatype_contents()
  call test_alltoallw()
  call test_request_arrays()
  call test_errhandler()
  call MPI_Finalize()
contains
  subroutine test_datatype_contents()
    type(MPI_Datatype) :: datatype, members(3)
    integer :: integers(3)
    integer(MPI_ADDRESS_KIND) :: displacements(2)

    displacements = [0, 8]
    call MPI_Type_create_struct(2, [1, 1], displacements, [MPI_INTEGER, MPI_DOUBLE_PRECISION], datatype)
    members = MPI_BYTE
    call MPI_Type_get_contents(datatype, 3, 2, 3, integers, displacements, members)
    CHECK(members(1) == MPI_INTEGER .and. members(2) == MPI_DOUBLE_PRECISION .and. members(3) == MPI_BYTE)
    call MPI_Type_free(datatype)
  end subroutine

  subroutine test_alltoallw()
    type(MPI_Datatype), asynchronous :: datatypes(2)
    type(MPI_Request) :: request
    type(MPI_Comm) :: ring
    integer, asynchronous :: input(2), output(2), counts(2), displacements(2)
    integer(MPI_ADDRESS_KIND) :: addresses(2)

    datatypes = MPI_INTEGER
    counts = 1
    displacements = [0, 4]
    input = 10 * rank + [0, 1]
    call MPI_Ialltoallw(input, counts, displacements, datatypes, output, counts, displacements, datatypes, &
                        MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(output == [0, 10] + rank))
    call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], [MPI_DATATYPE_NULL], output, counts, displacements, datatypes, MPI_COMM_WORLD)
    CHECK(all(output == input))

    addresses = displacements
    call MPI_Cart_create(MPI_COMM_SELF, 1, [1], [.true.], .false., ring)
    call MPI_Neighbor_alltoallw(input, counts, addresses, datatypes, output, counts, addresses, datatypes, ring)
    CHECK(all(output == input([2, 1])))
    call MPI_Comm_free(ring)
  end subroutine

  subroutine test_request_arrays()
    type(MPI_Request) :: requests(101)
    integer, asynchronous :: values(50)
    integer :: index

    requests(101) = MPI_REQUEST_NULL
    do index = 1, 50
      call MPI_Irecv(values(index), 1, MPI_INTEGER, 1 - rank, index, MPI_COMM_WORLD, requests(index))
      call MPI_Isend(rank, 1, MPI_INTEGER, 1 - rank, index, MPI_COMM_WORLD, requests(50 + index))
    end do
    call MPI_Waitall(101, requests, MPI_STATUSES_IGNORE)
    CHECK(all(requests%MPI_VAL == MPI_REQUEST_NULL%MPI_VAL) .and. all(values == 1 - rank))
  end subroutine

  subroutine test_errhandler()
    type(MPI_Errhandler) :: errhandler

    call MPI_Comm_create_errhandler(record_error, errhandler)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, errhandler)
    call MPI_Errhandler_free(errhandler)
    call MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_TAG)
    CHECK(handled_comm == MPI_COMM_SELF .and. handled_code == MPI_ERR_TAG)
    CHECK(errhandler == MPI_ERRHANDLER_NULL)
  end subroutine
end program
