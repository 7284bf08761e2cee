//! Conversion between handles and integers (MPI 5.0, §19.3.4 and §20.4.5). Every handle fits in an `int`.

use crate::api::prelude::*;

export_handle_conversions! {
    [Comm_toint, Comm_fromint, Comm_c2f, Comm_f2c](comm: MPI_Comm);
    [Errhandler_toint, Errhandler_fromint, Errhandler_c2f, Errhandler_f2c](errhandler: MPI_Errhandler);
    [File_toint, File_fromint, File_c2f, File_f2c](file: MPI_File);
    [Group_toint, Group_fromint, Group_c2f, Group_f2c](group: MPI_Group);
    [Info_toint, Info_fromint, Info_c2f, Info_f2c](info: MPI_Info);
    [Message_toint, Message_fromint, Message_c2f, Message_f2c](message: MPI_Message);
    [Op_toint, Op_fromint, Op_c2f, Op_f2c](op: MPI_Op);
    [Request_toint, Request_fromint, Request_c2f, Request_f2c](request: MPI_Request);
    [Session_toint, Session_fromint, Session_c2f, Session_f2c](session: MPI_Session);
    [Type_toint, Type_fromint, Type_c2f, Type_f2c](datatype: MPI_Datatype);
    [Win_toint, Win_fromint, Win_c2f, Win_f2c](win: MPI_Win);
}
