//! Handle tables, which map handles to objects.

use crate::abi::Handle;
use crate::runtime::{Error, LockProtected, Result};
use std::rc::Rc;

/// The number of slots, starting at the index of the null handle, that are reserved for predefined handles.
const PREDEFINED_SLOT_COUNT: usize = 16;

/// The live objects of one kind. A pending operation holds its own `Rc`, so freeing a handle does not affect it.
pub struct Table<H, T>(LockProtected<Slots<H, T>>);

struct Slots<H, T> {
    slots: Vec<(H, Option<Rc<T>>)>,
    free_handles: Vec<H>,
}

impl<H: Handle, T> Default for Table<H, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H: Handle, T> Table<H, T> {
    pub const fn new() -> Self {
        Self(LockProtected::new(Slots { slots: Vec::new(), free_handles: Vec::new() }))
    }

    pub fn insert(&self, object: Rc<T>) -> Result<H> {
        self.insert_with(|_| object)
    }

    /// For objects that store their own handle. `create` must not access this table.
    pub fn insert_with(&self, create: impl FnOnce(H) -> Rc<T>) -> Result<H> {
        let mut table = self.0.borrow_mut();
        let handle = match table.free_handles.pop() {
            Some(handle) => handle,
            None => {
                let index = table.slots.len().max(H::NULL.index() + PREDEFINED_SLOT_COUNT);
                ensure!(index <= H::INDEX_MASK, MPI_ERR_NO_MEM, "over {index} {} handles are live", H::KIND_NAME);
                H::for_slot(index)
            }
        };
        table.set(handle, create(handle));
        Ok(handle)
    }

    /// Stores `object` under a predefined handle.
    pub fn insert_predefined(&self, handle: H, object: Rc<T>) {
        self.0.borrow_mut().set(handle, object);
    }

    #[inline]
    pub fn get(&self, handle: H) -> Result<Rc<T>> {
        self.peek(handle, Rc::clone).ok_or_else(|| invalid_handle_error(handle))
    }

    /// Calls `read` on the object without incrementing its reference count. `read` must not modify this table.
    #[inline(always)]
    pub fn peek<R>(&self, handle: H, read: impl FnOnce(&Rc<T>) -> R) -> Option<R> {
        match self.0.borrow().slots.get(handle.index()) {
            Some((owner, Some(object))) if *owner == handle => Some(read(object)),
            _ => None,
        }
    }

    /// Returns the object without incrementing its reference count or borrowing the table.
    ///
    /// # Safety
    /// The table is not modified while the result is in use.
    #[inline(always)]
    pub unsafe fn get_unguarded(&self, handle: H) -> Option<&T> {
        // SAFETY: guaranteed by the caller.
        match unsafe { &*self.0.as_ptr() }.slots.get(handle.index()) {
            Some((owner, Some(object))) if *owner == handle => Some(object),
            _ => None,
        }
    }

    pub fn remove(&self, handle: H) -> Result<Rc<T>> {
        self.detach(handle).inspect(|_| self.recycle(handle))
    }

    /// Invalidates `handle`, but keeps its slot reserved until [`Self::recycle`].
    pub fn detach(&self, handle: H) -> Result<Rc<T>> {
        self.get(handle).inspect(|_| self.0.borrow_mut().slots[handle.index()].1 = None)
    }

    pub fn recycle(&self, handle: H) {
        if handle.index() >= H::NULL.index() + PREDEFINED_SLOT_COUNT {
            self.0.borrow_mut().free_handles.push(handle.next_generation());
        }
    }

    /// Returns every live object, including the predefined ones.
    pub fn list_live(&self) -> Vec<(H, Rc<T>)> {
        self.0.borrow().slots.iter().filter_map(|(handle, object)| Some((*handle, object.clone()?))).collect()
    }
}

impl<H: Handle, T> Slots<H, T> {
    fn set(&mut self, handle: H, object: Rc<T>) {
        if self.slots.len() <= handle.index() {
            self.slots.resize(handle.index() + 1, (H::NULL, None));
        }
        self.slots[handle.index()] = (handle, Some(object));
    }
}

#[cold]
pub fn invalid_handle_error<H: Handle>(handle: H) -> Error {
    let reason = if handle == H::NULL { "a null handle is not allowed here" } else { "it was freed, or never created" };
    Error::new(H::ERROR_CLASS, format_args!("the {} is {handle:?}: {reason}", H::KIND_NAME))
}
