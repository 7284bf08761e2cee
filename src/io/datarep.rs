//! File data representations: native, external32 and user-defined (MPI 5.0, §15.5).
#![allow(non_camel_case_types)]

use super::access_kind::AccessBuffer;
use crate::abi::*;
use crate::datatype::{self, Datatype, NamedType, external32};
use crate::runtime::{LockProtected, Result, lock};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

pub type MPI_Datarep_extent_function =
    unsafe extern "C" fn(datatype: MPI_Datatype, extent: *mut MPI_Aint, extra_state: *mut c_void) -> c_int;
pub type MPI_Datarep_conversion_function = unsafe extern "C" fn(
    userbuf: *mut c_void,
    datatype: MPI_Datatype,
    count: c_int,
    filebuf: *mut c_void,
    position: MPI_Offset,
    extra_state: *mut c_void,
) -> c_int;
pub type MPI_Datarep_conversion_function_c = unsafe extern "C" fn(
    userbuf: *mut c_void,
    datatype: MPI_Datatype,
    count: MPI_Count,
    filebuf: *mut c_void,
    position: MPI_Offset,
    extra_state: *mut c_void,
) -> c_int;

#[derive(Clone, Copy)]
pub enum ConversionFunction {
    Int(MPI_Datarep_conversion_function),
    Large(MPI_Datarep_conversion_function_c),
}

#[derive(Clone)]
pub enum Datarep {
    Native,
    /// Implementation-defined; identical to `Native`.
    Internal,
    External32,
    User(Rc<UserDatarep>),
}

pub struct UserDatarep {
    name: Box<[u8]>,
    read: Option<ConversionFunction>,
    write: Option<ConversionFunction>,
    extent: MPI_Datarep_extent_function,
    extra_state: *mut c_void,
    /// The results of `extent`, by `NamedType::id`.
    size_cache: RefCell<BTreeMap<u8, usize>>,
}

static USER_DATAREPS: LockProtected<BTreeMap<Box<[u8]>, Rc<UserDatarep>>> = LockProtected::new(BTreeMap::new());

/// The buffer argument of a read or write.
pub struct UserBuffer {
    pub address: *mut c_void,
    pub count: usize,
    pub handle: MPI_Datatype,
    pub datatype: Rc<Datatype>,
    pub buffer: AccessBuffer,
}

/// # Safety
/// The callbacks are safe to call with `extra_state` for the lifetime of the process.
pub unsafe fn register(
    name: &[u8], read: Option<ConversionFunction>, write: Option<ConversionFunction>,
    extent: Option<MPI_Datarep_extent_function>, extra_state: *mut c_void,
) -> Result {
    let (display_name, max_len) = (String::from_utf8_lossy(name), MPI_MAX_DATAREP_STRING as usize - 1);
    ensure!(
        (1..=max_len).contains(&name.len()),
        MPI_ERR_ARG,
        "datarep is {display_name:?}, but must have 1 to {max_len} bytes"
    );
    ensure!(Datarep::find(name).is_err(), MPI_ERR_DUP_DATAREP, "datarep is {display_name:?}, which is already defined");
    let extent = extent.ok_or_else(|| error!(MPI_ERR_ARG, "dtype_file_extent_fn is NULL, but must be a function"))?;
    let user_datarep =
        UserDatarep { name: name.into(), read, write, extent, extra_state, size_cache: RefCell::default() };
    USER_DATAREPS.borrow_mut().insert(name.into(), Rc::new(user_datarep));
    Ok(())
}

impl Datarep {
    pub fn find(name: &[u8]) -> Result<Self> {
        let built_in = [Self::Native, Self::Internal, Self::External32];
        // ROMIO matches these names case-insensitively.
        let found = built_in.into_iter().find(|datarep| datarep.name().eq_ignore_ascii_case(name));
        found.or_else(|| USER_DATAREPS.borrow().get(name).cloned().map(Self::User)).ok_or_else(|| {
            error!(
                MPI_ERR_UNSUPPORTED_DATAREP,
                "datarep is {:?}, but must be \"native\", \"internal\", \"external32\" or a registered name",
                String::from_utf8_lossy(name)
            )
        })
    }

    pub fn name(&self) -> &[u8] {
        match self {
            Self::Native => b"native",
            Self::Internal => b"internal",
            Self::External32 => b"external32",
            Self::User(user_datarep) => &user_datarep.name,
        }
    }

    /// Returns the layout of `datatype` in a file of this representation.
    pub fn to_file_type(&self, datatype: &Rc<Datatype>) -> Result<Rc<Datatype>> {
        match self {
            Self::Native | Self::Internal => Ok(datatype.clone()),
            Self::External32 => datatype.rescaled(&mut |named| Ok(named.external_size)),
            Self::User(user_datarep) => datatype.rescaled(&mut |named| user_datarep.get_file_size(named)),
        }
    }

    /// Allocates a buffer for the converted form of `user_buffer`. Returns `None` if no conversion is needed.
    pub(super) fn allocate_staging(&self, user_buffer: &UserBuffer) -> Result<Option<Vec<u8>>> {
        let len = match self {
            Self::Native | Self::Internal => return Ok(None),
            Self::External32 => user_buffer.datatype.signature().get_external_size(user_buffer.buffer.len()),
            Self::User(user_datarep) if user_datarep.get_conversion(user_buffer).is_none() => return Ok(None),
            Self::User(_) => self.to_file_type(&user_buffer.datatype)?.get_packed_size(user_buffer.count)?,
        };
        let mut staging_buffer = Vec::new();
        staging_buffer
            .try_reserve_exact(len)
            .map_err(|_| error!(MPI_ERR_NO_MEM, "cannot allocate {len} bytes for conversion"))?;
        staging_buffer.resize(len, 0);
        Ok(Some(staging_buffer))
    }

    /// Converts between `user_buffer` and the complete elements of `staging_buffer`. Returns their native size.
    pub(super) fn convert(&self, user_buffer: &UserBuffer, staging_buffer: &mut [u8]) -> Result<usize> {
        let signature = user_buffer.datatype.signature();
        match (self, &user_buffer.buffer) {
            (Self::User(user_datarep), _) if let Some(conversion) = user_datarep.get_conversion(user_buffer) => {
                user_datarep.convert(conversion, user_buffer, staging_buffer)
            }
            (_, AccessBuffer::Write(data)) => Ok(external32::pack(data, signature, staging_buffer)),
            (_, AccessBuffer::Read(data)) => Ok(external32::unpack(staging_buffer, signature, data)),
        }
    }
}

impl UserDatarep {
    fn get_conversion(&self, user_buffer: &UserBuffer) -> Option<ConversionFunction> {
        if user_buffer.buffer.is_write() { self.write } else { self.read }
    }

    fn get_file_size(&self, named: &'static NamedType) -> Result<usize> {
        if let Some(&size) = self.size_cache.borrow().get(&named.id()) {
            return Ok(size);
        }
        let mut size = 0;
        // SAFETY: guaranteed by the caller of `register`.
        let code = lock::unlocked(|| unsafe { (self.extent)(named.handle, &mut size, self.extra_state) });
        ensure!(code == MPI_SUCCESS, MPI_ERR_CONVERSION, "the extent callback returned {code} for {}", named.name);
        ensure!(size != MPI_UNDEFINED as isize, MPI_ERR_VALUE_TOO_LARGE, "the extent of {} is undefined", named.name);
        ensure!(
            size > 0,
            MPI_ERR_CONVERSION,
            "the extent callback returned {size} for {}, but must be positive",
            named.name
        );
        self.size_cache.borrow_mut().insert(named.id(), size as usize);
        Ok(size as usize)
    }

    fn convert(
        &self, conversion: ConversionFunction, user_buffer: &UserBuffer, staging_buffer: &mut [u8],
    ) -> Result<usize> {
        let signature = user_buffer.datatype.signature();
        // The end of each callback's range, as `(basic elements, staged bytes)`. Each element count fits in an `int`.
        let mut ends = vec![(0, 0)];
        let (mut elements, mut bytes, mut has_space) = (0, 0, true);
        let sizes = self.size_cache.borrow().clone();
        signature.for_each_basic_type(user_buffer.buffer.len(), &mut |named, available| {
            let Some(&size) = sizes.get(&named.id()).filter(|_| has_space) else { return };
            let count = available.min((staging_buffer.len() - bytes) / size);
            has_space = count == available;
            while let next = ends.len() * c_int::MAX as usize
                && next < elements + count
            {
                ends.push((next, bytes + (next - elements) * size));
            }
            (elements, bytes) = (elements + count, bytes + count * size);
        });
        ends.push((elements, bytes));
        for &[(position, start), (end, _)] in ends.array_windows().filter(|[start, end]| start.0 < end.0) {
            let (filebuf, count, position) =
                (staging_buffer[start..].as_mut_ptr().cast(), end - position, position as MPI_Offset);
            // SAFETY: guaranteed by the caller of `register`; the staging buffer contains these elements.
            let code = datatype::call_with_handle(user_buffer.handle, &user_buffer.datatype, |handle| unsafe {
                match conversion {
                    ConversionFunction::Int(call) => {
                        call(user_buffer.address, handle, count as _, filebuf, position, self.extra_state)
                    }
                    ConversionFunction::Large(call) => {
                        call(user_buffer.address, handle, count as _, filebuf, position, self.extra_state)
                    }
                }
            });
            ensure!(code == MPI_SUCCESS, MPI_ERR_CONVERSION, "the conversion callback returned {code}");
        }
        Ok(signature.count_bytes(elements))
    }
}
