//! Info objects: key-value pairs in insertion order (MPI 5.0, chapter 10).

use super::Table;
use crate::abi::{MPI_INFO_ENV, MPI_INFO_NULL, MPI_Info, MPI_MAX_INFO_KEY, MPI_MAX_INFO_VAL};
use crate::os::process::get_host_name;
use crate::runtime::Result;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::rc::Rc;

/// `(sequence number of the key, value)`.
type NumberedValue = (u64, Box<[u8]>);

/// Keys and values are byte strings, because a value may be a path.
#[derive(Clone, Debug, Default)]
pub struct Info {
    /// Sorted by sequence number, for the binary search in `remove`.
    keys: VecDeque<(u64, Rc<[u8]>)>,
    values: BTreeMap<Rc<[u8]>, NumberedValue>,
}

static INFOS: Table<MPI_Info, RefCell<Info>> = Table::new();

impl Info {
    /// Returns a copy of the object. `MPI_INFO_NULL` gives an empty one.
    #[inline]
    pub fn from_handle(handle: MPI_Info) -> Result<Self> {
        if handle == MPI_INFO_NULL { Ok(Self::default()) } else { Ok(Self::get_object(handle)?.borrow().clone()) }
    }

    /// Returns a shared reference to the object.
    pub fn get_object(handle: MPI_Info) -> Result<Rc<RefCell<Self>>> {
        if handle == MPI_INFO_ENV && INFOS.peek(handle, |_| ()).is_none() {
            INFOS.insert_predefined(handle, Rc::new(RefCell::new(Self::from_environment(std::env::args_os()))));
        }
        INFOS.get(handle)
    }

    /// Returns the `MPI_INFO_ENV` entries that are available before MPI is initialised.
    pub fn from_environment(command_line: impl IntoIterator<Item = OsString>) -> Self {
        let mut args = command_line.into_iter();
        let (command, arguments) = (args.next(), args.collect::<Vec<_>>());
        let entries = [
            ("command", command),
            ("argv", (!arguments.is_empty()).then(|| arguments.join(" ".as_ref()))),
            ("host", Some(get_host_name().into())),
            ("arch", Some(std::env::consts::ARCH.into())),
            ("wdir", std::env::current_dir().ok().map(Into::into)),
        ];
        let truncate =
            |value: OsString| value.into_vec().into_iter().take(MPI_MAX_INFO_VAL as usize - 1).collect::<Vec<_>>();
        entries.into_iter().filter_map(|(key, value)| Some((key, truncate(value?)))).collect()
    }

    /// Returns a new handle that the application must free.
    pub fn into_handle(self) -> Result<MPI_Info> {
        INFOS.insert(Rc::new(RefCell::new(self)))
    }

    pub fn free(handle: MPI_Info) -> Result {
        ensure!(handle != MPI_INFO_ENV, MPI_ERR_INFO, "info is MPI_INFO_ENV, which is predefined and cannot be freed");
        INFOS.remove(handle).map(drop)
    }

    /// Omits a key that the program could not read or set. One standard hint exceeds the limit of Open MPI's ABI.
    pub fn set(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        if key.as_ref().len() >= MPI_MAX_INFO_KEY as usize {
            return;
        }
        let key = Rc::<[u8]>::from(key.as_ref());
        let (_, stored) = self.values.entry(key.clone()).or_insert_with(|| {
            let sequence_number = self.keys.back().map_or(0, |(last, _)| last + 1);
            self.keys.push_back((sequence_number, key));
            (sequence_number, Box::default())
        });
        *stored = value.as_ref().into();
    }

    /// Returns the value of `key`, without leading and trailing whitespace.
    pub fn get(&self, key: &str) -> Option<&str> {
        str::from_utf8(self.get_bytes(key)?).ok().map(str::trim)
    }

    pub fn get_bytes(&self, key: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.values.get(key.as_ref()).map(|(_, value)| &**value)
    }

    /// Returns a boolean hint, or `None` if its value is neither "true" nor "false".
    pub fn get_bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.to_ascii_lowercase().parse().ok()
    }

    /// Returns the hint `mpi_minimum_memory_alignment`, or 1 if it is absent.
    pub fn get_memory_alignment(&self) -> Result<usize> {
        let alignment: usize = self.get("mpi_minimum_memory_alignment").and_then(|text| text.parse().ok()).unwrap_or(1);
        ensure!(
            alignment.is_power_of_two(),
            MPI_ERR_INFO_VALUE,
            "mpi_minimum_memory_alignment is {alignment}, but must be a power of two"
        );
        Ok(alignment)
    }

    /// Returns whether the key was present.
    pub fn remove(&mut self, key: impl AsRef<[u8]>) -> bool {
        let Some((sequence_number, _)) = self.values.remove(key.as_ref()) else { return false };
        self.keys.remove(self.keys.partition_point(|&(other, _)| other < sequence_number));
        true
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn nth_key(&self, n: usize) -> Option<&[u8]> {
        self.keys.get(n).map(|(_, key)| &**key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.keys.iter().map(|(_, key)| (&**key, &*self.values[key].1))
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Extend<(K, V)> for Info {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> FromIterator<(K, V)> for Info {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut info = Self::default();
        info.extend(pairs);
        info
    }
}
