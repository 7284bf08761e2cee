//! Control variables: one for each setting, with the same string syntax as its environment variable.

use super::registry::Registry;
use crate::abi::MPI_T_cvar_handle;
use crate::object::Table;
use crate::p2p;
use crate::runtime::Result;
use crate::runtime::settings::{self, Setting};
use std::rc::Rc;

/// The buffer size of every variable, including the terminator. A setting may be a path.
pub const CAPACITY_BYTES: usize = libc::PATH_MAX as usize;

static HANDLES: Table<MPI_T_cvar_handle, &'static Setting> = Table::new();

impl Registry for Setting {
    fn all() -> &'static [Self] {
        settings::TABLE
    }

    fn name(&self) -> &'static str {
        self.name
    }
}

pub fn alloc_handle(setting: &'static Setting) -> Result<MPI_T_cvar_handle> {
    HANDLES.insert(Rc::new(setting))
}

pub fn free_handle(handle: MPI_T_cvar_handle) -> Result {
    HANDLES.remove(handle).map(drop)
}

pub(super) fn free_all() {
    HANDLES.list_live().into_iter().for_each(|(handle, _)| drop(free_handle(handle)));
}

pub fn read_value(handle: MPI_T_cvar_handle) -> Result<String> {
    Ok((HANDLES.get(handle)?.format_value)(settings::settings()))
}

pub fn write_value(handle: MPI_T_cvar_handle, text: &str) -> Result {
    let setting = HANDLES.get(handle)?;
    ensure!(
        !p2p::is_initialized(),
        MPI_T_ERR_CVAR_SET_NEVER,
        "{} cannot be changed after MPI is initialized",
        setting.name
    );
    setting.set(text).map_err(|cause| error!(MPI_T_ERR_INVALID, "{cause}"))
}
