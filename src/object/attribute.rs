//! Attribute caching on communicators, datatypes and windows (MPI 5.0, §7.7).

use super::Table;
use super::object_ref::{ObjectRef, Release};
use crate::abi::fortran::AttributeKind;
use crate::abi::{Handle, MPI_Aint, MPI_ERR_KEYVAL, MPI_KEYVAL_INVALID, MPI_SUCCESS};
use crate::runtime::hash::FxHashMap;
use crate::runtime::{Error, Result, lock};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::fmt;
use std::marker::PhantomData;
use std::mem::transmute;
use std::rc::Rc;

pub type CopyCallback<H> = unsafe extern "C" fn(H, c_int, *mut c_void, *mut c_void, *mut c_void, *mut c_int) -> c_int;
pub type DeleteCallback<H> = unsafe extern "C" fn(H, c_int, *mut c_void, *mut c_void) -> c_int;

/// Fortran passes every argument by reference. On a little-endian host, a reference to an `MPI_Aint` also serves the
/// callbacks that take default integers.
type FortranCopyCallback =
    unsafe extern "C" fn(*mut c_int, *mut c_int, *mut MPI_Aint, *mut MPI_Aint, *mut MPI_Aint, *mut c_int, *mut c_int);
type FortranDeleteCallback = unsafe extern "C" fn(*mut c_int, *mut c_int, *mut MPI_Aint, *mut MPI_Aint, *mut c_int);

/// The value of `MPI_COMM_DUP_FN`, `MPI_TYPE_DUP_FN` and `MPI_WIN_DUP_FN` in the standard ABI. Never a valid function.
const DUP_ADDRESS: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
struct KeyvalHandle(c_int);

impl Handle for KeyvalHandle {
    const KIND: u32 = 9;
    const NULL: Self = Self(MPI_KEYVAL_INVALID);
    const KIND_NAME: &'static str = "attribute key";
    const ERROR_CLASS: c_int = MPI_ERR_KEYVAL;

    fn to_raw(self) -> usize {
        self.0 as u32 as usize
    }

    fn from_raw(raw: usize) -> Self {
        Self(raw as c_int)
    }

    /// The null handle is -1 in Open MPI's ABI.
    fn index(self) -> usize {
        if self == Self::NULL { 0 } else { self.bits() & Self::INDEX_MASK }
    }

    /// Positive, because applications use -1 as a sentinel, and distinct from the predefined keys.
    fn for_slot(index: usize) -> Self {
        Self(1 << 28 | index as c_int)
    }
}

impl fmt::Debug for KeyvalHandle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::NULL { f.write_str("MPI_KEYVAL_INVALID") } else { write!(f, "{:#x}", self.0) }
    }
}

struct Keyval {
    handle: KeyvalHandle,
    is_freed: Cell<bool>,
    /// A `Callbacks<H>`, where `kind_name` is `H::KIND_NAME`.
    callbacks: Box<dyn Any>,
    kind_name: &'static str,
    callback_kind: Cell<AttributeKind>,
}

#[derive(Clone, Copy)]
struct Callbacks<H> {
    copy: Option<CopyCallback<H>>,
    delete: Option<DeleteCallback<H>>,
    extra_state: *mut c_void,
}

static KEYVALS: Table<KeyvalHandle, Keyval> = Table::new();

impl Release for Keyval {
    fn release_if_freed(&self) {
        if self.is_freed.get() {
            let _ = KEYVALS.remove(self.handle);
        }
    }
}

impl Keyval {
    fn find<H: Handle + 'static>(keyval: c_int) -> Result<ObjectRef<Self>> {
        let key = ObjectRef(KEYVALS.get(KeyvalHandle(keyval)).map_err(|error| match keyval {
            MPI_KEYVAL_INVALID => error,
            _ => error!(MPI_ERR_KEYVAL, "keyval is {keyval:#x}: it is predefined, was freed, or was never created"),
        })?);
        ensure!(
            key.callbacks.is::<Callbacks<H>>(),
            MPI_ERR_KEYVAL,
            "keyval {keyval:#x} was created for a {}, but this is a {}",
            key.kind_name,
            H::KIND_NAME
        );
        Ok(key)
    }

    fn callbacks<H: Handle + 'static>(&self) -> Callbacks<H> {
        *self.callbacks.downcast_ref().expect("`find` checked the object kind")
    }

    /// Runs the copy callback, and returns the value for the duplicate of `owner`, if any.
    fn copy_value<H: Handle + 'static>(&self, owner: H, value: Value) -> Result<Option<Value>> {
        let Callbacks { copy: Some(copy), extra_state, .. } = self.callbacks::<H>() else { return Ok(None) };
        if copy as usize == DUP_ADDRESS {
            return Ok(Some(value));
        }
        let (kind, mut keyval, mut input) =
            (self.callback_kind.get(), self.handle.0, value.get_argument(self.callback_kind.get()));
        let (original, mut output, mut flag, mut code) = (input, 0, 0, MPI_SUCCESS);
        // SAFETY: guaranteed by the callers of `create_keyval` and `set_keyval_kind`.
        lock::unlocked(|| unsafe {
            if kind == AttributeKind::Pointer {
                code = copy(owner, keyval, extra_state, input as *mut c_void, (&raw mut output).cast(), &mut flag);
            } else {
                let (copy, mut owner) =
                    (transmute::<CopyCallback<H>, FortranCopyCallback>(copy), owner.bits() as c_int);
                copy(
                    &mut owner,
                    &mut keyval,
                    &mut (extra_state as MPI_Aint),
                    &mut input,
                    &mut output,
                    &mut flag,
                    &mut code,
                );
            }
        });
        self.check_return_code("copy", code)?;
        // An unchanged value keeps its kind, whatever the language of the callback.
        let copied = Value::new(output, kind);
        Ok((flag != 0).then(|| if copied.get_argument(kind) == original { value } else { copied }))
    }

    fn delete_value<H: Handle + 'static>(&self, owner: H, value: Value) -> Result {
        let Callbacks { delete: Some(delete), extra_state, .. } = self.callbacks::<H>() else { return Ok(()) };
        let kind = self.callback_kind.get();
        let (mut keyval, mut input, mut code) = (self.handle.0, value.get_argument(kind), MPI_SUCCESS);
        // SAFETY: guaranteed by the callers of `create_keyval` and `set_keyval_kind`.
        lock::unlocked(|| unsafe {
            if kind == AttributeKind::Pointer {
                code = delete(owner, keyval, input as *mut c_void, extra_state);
            } else {
                let (delete, mut owner) =
                    (transmute::<DeleteCallback<H>, FortranDeleteCallback>(delete), owner.bits() as c_int);
                delete(&mut owner, &mut keyval, &mut input, &mut (extra_state as MPI_Aint), &mut code);
            }
        });
        self.check_return_code("delete", code)
    }

    fn check_return_code(&self, callback: &str, code: c_int) -> Result {
        let keyval = self.handle;
        match code {
            MPI_SUCCESS => Ok(()),
            _ => Err(Error::new(code, format_args!("the {callback} callback of keyval {keyval:?} returned {code}"))),
        }
    }
}

/// Creates a keyval for objects of kind `H`. A null callback is a no-op.
///
/// # Safety
/// The callbacks are safe to call with `extra_state` while the keyval is in use.
pub unsafe fn create_keyval<H: Handle + 'static>(
    copy: Option<CopyCallback<H>>, delete: Option<DeleteCallback<H>>, extra_state: *mut c_void,
) -> Result<c_int> {
    let callbacks = Box::new(Callbacks { copy, delete, extra_state });
    let (is_freed, callback_kind) = (Cell::new(false), Cell::new(AttributeKind::Pointer));
    let create = |handle| Rc::new(Keyval { handle, is_freed, callbacks, kind_name: H::KIND_NAME, callback_kind });
    Ok(KEYVALS.insert_with(create)?.0)
}

/// The keyval stays valid until its last attribute is deleted, so each delete callback may free it again.
pub fn free_keyval<H: Handle + 'static>(keyval: c_int) -> Result {
    Keyval::find::<H>(keyval).map(|key| key.is_freed.set(true))
}

/// Selects the calling convention of the keyval's callbacks.
///
/// # Safety
/// The callbacks that were passed to `create_keyval` have that convention.
pub unsafe fn set_keyval_kind(keyval: c_int, kind: AttributeKind) {
    if let Ok(key) = KEYVALS.get(KeyvalHandle(keyval)) {
        key.callback_kind.set(kind);
    }
}

/// C sees a value that Fortran has set as a pointer to the integer (MPI 5.0, §19.3.7).
#[derive(Clone)]
enum Value {
    Pointer(*mut c_void),
    Integer(Rc<c_int>),
    Address(Rc<MPI_Aint>),
}

impl Value {
    fn new(bits: MPI_Aint, kind: AttributeKind) -> Self {
        match kind {
            AttributeKind::Pointer => Self::Pointer(bits as *mut c_void),
            AttributeKind::Integer => Self::Integer(Rc::new(bits as c_int)),
            AttributeKind::Address => Self::Address(Rc::new(bits)),
        }
    }

    /// Returns the value as a procedure that takes `kind` sees it.
    fn get_argument(&self, kind: AttributeKind) -> MPI_Aint {
        let bits = match self {
            Self::Pointer(pointer) => *pointer as MPI_Aint,
            Self::Integer(value) if kind == AttributeKind::Pointer => Rc::as_ptr(value) as MPI_Aint,
            Self::Address(value) if kind == AttributeKind::Pointer => Rc::as_ptr(value) as MPI_Aint,
            Self::Integer(value) => **value as MPI_Aint,
            Self::Address(value) => **value,
        };
        if kind == AttributeKind::Integer { bits as c_int as MPI_Aint } else { bits }
    }
}

struct Attribute {
    key: ObjectRef<Keyval>,
    value: Value,
    /// Insertion order. Copy callbacks run in this order, and delete callbacks in the reverse order.
    sequence_number: u64,
}

/// The attributes of one object, by keyval. Callbacks run without the library lock, and may modify the map.
pub struct Attributes<H> {
    entries: RefCell<FxHashMap<c_int, Attribute>>,
    set_count: Cell<u64>,
    owner: PhantomData<H>,
}

impl<H> Default for Attributes<H> {
    fn default() -> Self {
        Self { entries: RefCell::default(), set_count: Cell::new(0), owner: PhantomData }
    }
}

impl<H: Handle + 'static> Attributes<H> {
    pub fn get(&self, keyval: c_int) -> Result<Option<*mut c_void>> {
        let value = self.get_value(&Keyval::find::<H>(keyval)?);
        Ok(value.map(|value| value.get_argument(AttributeKind::Pointer) as *mut c_void))
    }

    /// Returns the value as Fortran sees it.
    pub fn get_integer(&self, keyval: c_int) -> Option<MPI_Aint> {
        self.entries.borrow().get(&keyval).map(|attribute| attribute.value.get_argument(AttributeKind::Address))
    }

    /// Reinterprets the bits of an existing value as `kind`.
    pub fn set_kind(&self, keyval: c_int, kind: AttributeKind) {
        if let Some(Attribute { value, .. }) = self.entries.borrow_mut().get_mut(&keyval) {
            *value = Value::new(value.get_argument(AttributeKind::Address), kind);
        }
    }

    /// `owner` is the handle of the object, which is passed to the callbacks.
    pub fn set(&self, owner: H, keyval: c_int, value: *mut c_void) -> Result {
        let key = Keyval::find::<H>(keyval)?;
        self.remove(owner, &key)?;
        self.insert(key, Value::Pointer(value));
        Ok(())
    }

    pub fn delete(&self, owner: H, keyval: c_int) -> Result {
        self.remove(owner, &Keyval::find::<H>(keyval)?)
    }

    /// Deletes in reverse insertion order. Stops at the first callback that fails; the object must then not be freed.
    #[inline]
    pub fn delete_all(&self, owner: H) -> Result {
        while !self.entries.borrow().is_empty() {
            self.list_keys_in_order().into_iter().rev().try_for_each(|key| self.remove(owner, &key))?;
        }
        Ok(())
    }

    /// Copies the attributes to `duplicate` through the copy callbacks. If a callback fails, the copies are deleted and
    /// the caller must discard `duplicate`.
    pub fn copy_to(&self, owner: H, duplicate: &Self, duplicate_owner: H) -> Result {
        for key in self.list_keys_in_order() {
            let Some(value) = self.get_value(&key) else { continue };
            let copied = key.copy_value(owner, value).inspect_err(|_| drop(duplicate.delete_all(duplicate_owner)))?;
            if let Some(copied) = copied {
                duplicate.insert(key, copied);
            }
        }
        Ok(())
    }

    fn insert(&self, key: ObjectRef<Keyval>, value: Value) {
        let sequence_number = self.set_count.replace(self.set_count.get() + 1);
        self.entries.borrow_mut().insert(key.handle.0, Attribute { key, value, sequence_number });
    }

    fn list_keys_in_order(&self) -> Vec<ObjectRef<Keyval>> {
        let entries = self.entries.borrow();
        let mut attributes: Vec<_> = entries.values().collect();
        attributes.sort_unstable_by_key(|attribute| attribute.sequence_number);
        attributes.iter().map(|attribute| attribute.key.clone()).collect()
    }

    fn get_value(&self, key: &ObjectRef<Keyval>) -> Option<Value> {
        self.entries.borrow().get(&key.handle.0).map(|attribute| attribute.value.clone())
    }

    /// The attribute remains readable during its delete callback, and is kept if the callback fails.
    fn remove(&self, owner: H, key: &ObjectRef<Keyval>) -> Result {
        let Some(value) = self.get_value(key) else { return Ok(()) };
        key.delete_value(owner, value)?;
        self.entries.borrow_mut().remove(&key.handle.0);
        Ok(())
    }
}
