/* Ferry's MPI 5.0 interface for C and C++, with the @ABI@ ABI.
 * Generated from the Rust source by `make headers`. Do not edit. */

#ifndef MPI_INCLUDED
#define MPI_INCLUDED

#include <stdint.h>

#define FERRY_MPI_VERSION "@VERSION@"

#ifdef __cplusplus
extern "C" {
#endif

@TYPES@
#define MPI_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)
#define MPI_TYPE_NULL_COPY_FN ((MPI_Type_copy_attr_function *)0)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Type_delete_attr_function *)0)
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function *)0)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function *)0)
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function *)0)
#define MPI_CONVERSION_FN_NULL_C ((MPI_Datarep_conversion_function_c *)0)

@CONSTANTS@

@FUNCTIONS@

#ifdef __cplusplus
}
#endif

#endif
