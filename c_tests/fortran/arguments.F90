! The arguments whose representation differs from C: strings, indices, file handles, pointers and large counts.
#include "check.h"
program arguments
  use, intrinsic :: iso_c_binding
  use checks
  use mpi_f08
  implicit none

  call MPI_Init()
  call test_strings()
  call test_indices()
  call test_file()
  call test_pointers()
#ifndef OPEN_MPI
  call test_large_counts()
#endif
  call test_handles()
  call MPI_Finalize()
contains
  subroutine test_strings()
    type(MPI_Info) :: info
    character(len=MPI_MAX_OBJECT_NAME) :: name
    character(len=8) :: value
    integer :: length
    logical :: is_found

    call MPI_Comm_set_name(MPI_COMM_SELF, '  indented  ')
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length)
    CHECK(name == '  indented' .and. length == 10)

    call MPI_Info_create(info)
    call MPI_Info_set(info, ' key ', '  a value  ')
#ifndef OPEN_MPI
    length = 0
    value = 'original'
    call MPI_Info_get_string(info, 'key', length, value, is_found)
    CHECK(is_found .and. length == 7 .and. value == 'original')
    length = 3
    call MPI_Info_get_string(info, 'key', length, value, is_found)
    CHECK(length == 7 .and. value == 'a v')
    call MPI_Info_get_string(info, 'missing', length, value, is_found)
    CHECK(.not. is_found .and. length == 7 .and. value == 'a v')
#endif
    call MPI_Info_get(info, 'key', len(value), value, is_found)
    CHECK(value == 'a value')
    call MPI_Info_get_nthkey(info, 0, value)
    CHECK(value == 'key')
    call MPI_Info_free(info)
  end subroutine

  subroutine test_indices()
    type(MPI_Request) :: requests(3)
    type(MPI_Status) :: status, statuses(3)
    integer :: index, count, indices(3), integer_status(MPI_STATUS_SIZE)

    requests = MPI_REQUEST_NULL
    call MPI_Waitany(3, requests, index, status)
    CHECK(index == MPI_UNDEFINED)
    call MPI_Waitsome(3, requests, count, indices, statuses)
    CHECK(count == MPI_UNDEFINED)
    call MPI_Irecv(count, 0, MPI_INTEGER, 0, 5, MPI_COMM_SELF, requests(3))
    call MPI_Send(count, 0, MPI_INTEGER, 0, 5, MPI_COMM_SELF)
    call MPI_Waitany(3, requests, index, status)
    CHECK(index == 3 .and. status%MPI_TAG == 5)
#ifdef OPEN_MPI
    integer_status = transfer(status, integer_status)
#else
    call MPI_Status_f082f(status, integer_status)
#endif
    CHECK(integer_status(MPI_TAG) == 5 .and. integer_status(MPI_SOURCE) == 0)
    call MPI_Ibarrier(MPI_COMM_SELF, requests(1))
    call MPI_Waitsome(3, requests, count, indices, MPI_STATUSES_IGNORE)
    CHECK(count == 1 .and. indices(1) == 1)
  end subroutine

  subroutine test_file()
    type(MPI_File) :: file
    type(MPI_Info) :: info
    character(len=8) :: name
    integer :: values(2), ierror
    logical :: is_found

    call MPI_File_open(MPI_COMM_SELF, 'missing ', MPI_MODE_RDONLY, MPI_INFO_NULL, file, ierror)
    CHECK(ierror /= MPI_SUCCESS .and. file == MPI_FILE_NULL)
    call MPI_File_open(MPI_COMM_SELF, 'data  ', MPI_MODE_RDWR + MPI_MODE_CREATE, MPI_INFO_NULL, file)
    call MPI_File_write(file, [1, 2, 3], 3, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 4_MPI_OFFSET_KIND, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_get_info(file, info)
    call MPI_Info_get(info, 'filename', len(name), name, is_found)
    call MPI_Info_free(info)
    CHECK(is_found .and. name == 'data')
    call MPI_File_close(file)
    CHECK(all(values == [2, 3]) .and. file == MPI_FILE_NULL)
    call MPI_File_delete('data', MPI_INFO_NULL, ierror)
    CHECK(ierror == MPI_SUCCESS)
  end subroutine

  subroutine test_pointers()
    type(c_ptr) :: allocated, detached
    integer, pointer :: buffer(:)
    integer :: size

    call MPI_Alloc_mem(400_MPI_ADDRESS_KIND, MPI_INFO_NULL, allocated)
    call c_f_pointer(allocated, buffer, [100])
    call MPI_Buffer_attach(buffer, 400)
    call MPI_Buffer_detach(detached, size)
    CHECK(c_associated(detached, allocated) .and. size == 400)
    call MPI_Free_mem(buffer)
  end subroutine

#ifndef OPEN_MPI
  subroutine test_large_counts()
    integer(MPI_COUNT_KIND), parameter :: count = 2_MPI_COUNT_KIND**33
    integer(MPI_COUNT_KIND) :: size
    type(MPI_Datatype) :: datatype
    integer :: values(2)

    call MPI_Type_contiguous(count, MPI_INTEGER, datatype)
    call MPI_Type_size(datatype, size)
    CHECK(size == 4 * count)
    call MPI_Type_free(datatype)
    call MPI_Allreduce([3, 4], values, 2_MPI_COUNT_KIND, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF)
    CHECK(all(values == [3, 4]))
  end subroutine
#endif

  subroutine test_handles()
    class(*), allocatable :: polymorphic
    integer :: element_size

    call MPI_Sizeof([(1d0, 0d0)], element_size)
    CHECK(element_size == 16)
#ifndef OPEN_MPI
    CHECK(all([MPI_COMM_SELF, MPI_COMM_WORLD] /= MPI_COMM_NULL))
#endif
    allocate (polymorphic, source=MPI_COMM_WORLD)
    CHECK(storage_size(polymorphic) == 32)
  end subroutine
end program
