//! The datatype object: its layout, bounds, signature and type contents.

use super::dataloop::Dataloop;
use super::layout::{Layout, checked_isize};
use super::named::{NamedType, TypeClass};
use super::signature::Signature;
use crate::abi::*;
use crate::object::{Attributes, Name};
use crate::runtime::Result;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};
use std::ffi::c_int;
use std::ops::Range;
use std::rc::Rc;

pub struct Datatype {
    pub(super) layout: Layout,
    /// The dataloop repeated at every multiple of the extent. Computed on first use.
    pub(super) tiled_dataloop: OnceCell<Rc<Dataloop>>,
    /// Computed on first use for a struct, because communication does not need it.
    pub(super) signature: OnceCell<Signature>,
    pub(super) lb: isize,
    pub(super) extent: isize,
    pub(super) alignment: usize,
    pub(super) depth: usize,
    pub(super) is_committed: Cell<bool>,
    /// The handle of a predefined type, which is never freed.
    pub(super) handle: Option<MPI_Datatype>,
    pub contents: TypeContents,
    pub name: Name,
    pub attributes: Attributes<MPI_Datatype>,
}

/// The constructor arguments of a datatype, which `MPI_Type_get_contents` returns.
#[derive(Clone)]
pub struct TypeContents {
    pub combiner: c_int,
    /// Whether the constructor was a large-count (`_c`) variant.
    pub is_large: bool,
    /// The integer arguments of the constructor, in order. Counts are not negative.
    pub arguments: SmallVec<i64, 12>,
    pub types: SmallVec<Rc<Datatype>, 4>,
}

impl TypeContents {
    pub fn new(combiner: c_int) -> Self {
        Self { combiner, is_large: false, arguments: SmallVec::new(), types: SmallVec::new() }
    }

    /// Returns the range of `arguments` of type `MPI_Aint`, or `MPI_Count` if `is_large`. The others have type `int`.
    pub fn get_wide_range(&self) -> Range<usize> {
        let (total, get_argument) = (self.arguments.len(), |index: usize| self.arguments[index] as usize);
        match (self.combiner, self.is_large) {
            (MPI_COMBINER_SUBARRAY, true) => 1..total - 1,
            (MPI_COMBINER_DARRAY, true) => 3..3 + get_argument(2),
            (MPI_COMBINER_RESIZED, _) | (_, true) => 0..total,
            (MPI_COMBINER_HVECTOR | MPI_COMBINER_HINDEXED_BLOCK, _) => 2..total,
            (MPI_COMBINER_HINDEXED | MPI_COMBINER_STRUCT, _) => 1 + get_argument(0)..total,
            _ => 0..0,
        }
    }

    /// Returns each member of a struct with its block length.
    pub(super) fn members(&self) -> impl Iterator<Item = (&Rc<Datatype>, usize)> {
        self.types.iter().zip(&self.arguments[1..]).map(|(member, &count)| (member, count as usize))
    }
}

impl Datatype {
    #[inline(always)]
    pub(super) fn with_contents(contents: TypeContents) -> Self {
        Self {
            layout: Layout::EMPTY,
            tiled_dataloop: OnceCell::new(),
            signature: OnceCell::new(),
            lb: 0,
            extent: 0,
            alignment: 1,
            depth: 0,
            is_committed: Cell::new(false),
            handle: None,
            contents,
            name: Name::default(),
            attributes: Attributes::default(),
        }
    }

    /// Without an upper bound marker, the extent is padded to the alignment (MPI 5.0, §5.1). As in MPICH and Open MPI,
    /// it includes the padding of the old types, which matters only at unaligned displacements.
    #[inline]
    pub(super) fn compute_extent(&mut self) -> Result {
        let bounds = &mut self.layout.bounds;
        let (start, end) = bounds.data.unwrap_or_default();
        checked_isize(end as i128 - start as i128)?;
        self.lb = bounds.lower.unwrap_or(start);
        let mut extent =
            bounds.upper.or(bounds.data.and(Some(bounds.padded_end))).unwrap_or(0) as i128 - self.lb as i128;
        if bounds.upper.is_none() && bounds.data.is_some() {
            extent += -extent & (self.alignment as i128 - 1);
            bounds.padded_end = checked_isize(self.lb as i128 + extent)?;
        }
        self.extent = checked_isize(self.lb as i128 + extent).and(checked_isize(extent))?;
        Ok(())
    }

    /// Creates a type that has no type contents.
    pub(super) fn from_layout(layout: Layout, element: &'static NamedType, alignment: usize) -> Result<Rc<Self>> {
        let signature = Signature::Uniform(element).into();
        let mut datatype =
            Self { layout, signature, alignment, ..Self::with_contents(TypeContents::new(MPI_COMBINER_NAMED)) };
        datatype.compute_extent().map(|()| Rc::new(datatype))
    }

    pub(super) fn from_named(named: &'static NamedType) -> Result<Self> {
        let mut layout = Layout::contiguous(named.size);
        let mut alignment = named.scalar.size();
        match (named.class, named.get_pair_members()) {
            (TypeClass::LowerBound, _) => layout.bounds.lower = Some(0),
            (TypeClass::UpperBound, _) => layout.bounds.upper = Some(0),
            (_, Some([value, index])) => {
                let second = Layout::contiguous(index.size).shifted(value.size.next_multiple_of(index.size) as isize);
                layout = Layout::join([Ok(Layout::contiguous(value.size)), second].into_iter())?;
                alignment = alignment.max(index.size);
            }
            _ => {}
        }
        let datatype = Self::from_layout(layout, named, alignment)?.copy_anonymous();
        Ok(Self { handle: Some(named.handle), name: Name::new(named.name), is_committed: true.into(), ..datatype })
    }

    /// Returns a copy without the name and attributes.
    pub(super) fn copy_anonymous(&self) -> Self {
        Self {
            layout: self.layout.clone(),
            tiled_dataloop: self.tiled_dataloop.clone(),
            signature: self.signature.clone(),
            is_committed: self.is_committed.clone(),
            contents: self.contents.clone(),
            name: Name::default(),
            attributes: Attributes::default(),
            ..*self
        }
    }

    /// Only sets a flag: the constructor has already compiled the dataloop.
    pub fn commit(&self) {
        debug!(1, "committing a datatype of {} bytes, with extent {}", self.size(), self.extent());
        self.is_committed.set(true);
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.layout.dataloop.size
    }

    /// Returns the packed size of `count` elements, or an error on overflow.
    #[inline]
    pub fn get_packed_size(&self, count: usize) -> Result<usize> {
        let size = self.size();
        let bytes = count.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize);
        bytes.ok_or_else(|| error!(MPI_ERR_COUNT, "count {count} times the datatype size {size} exceeds 2^63 bytes"))
    }

    #[inline]
    pub fn lb(&self) -> isize {
        self.lb
    }

    #[inline]
    pub fn extent(&self) -> isize {
        self.extent
    }

    pub fn true_lb(&self) -> isize {
        self.layout.bounds.data.map_or(0, |(start, _)| start)
    }

    pub fn true_extent(&self) -> isize {
        self.layout.bounds.data.map_or(0, |(start, end)| end - start)
    }

    /// Returns the range of offsets, relative to the buffer address, that contains the data of `count` elements.
    pub fn get_span(&self, count: usize) -> Range<isize> {
        let (Some((start, end)), Some(steps)) = (self.layout.bounds.data, count.checked_sub(1)) else { return 0..0 };
        let last = steps as i128 * self.extent as i128;
        let clamped = |offset: i128| offset.clamp(isize::MIN as i128, isize::MAX as i128) as isize;
        clamped(start as i128 + last.min(0))..clamped(end as i128 + last.max(0))
    }

    /// The strictest alignment among the basic types.
    pub fn alignment(&self) -> usize {
        self.alignment
    }

    /// Whether any number of elements form one block, which starts at the true lower bound.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.layout.dataloop.is_contiguous() && self.extent == self.layout.dataloop.size as isize
    }

    pub fn signature(&self) -> &Signature {
        self.signature.get_or_init(|| {
            Signature::concatenate(
                self.contents.members().map(|(member, count)| (member.signature(), count * member.size())),
            )
        })
    }

    /// Returns the named type of all the basic elements, or `None` if they differ.
    #[inline]
    pub fn get_basic_type(&self) -> Option<&'static NamedType> {
        match *self.signature() {
            Signature::Uniform(named) => Some(named),
            Signature::Mixed(_) => None,
        }
    }

    #[inline]
    pub(super) fn get_tiled_dataloop(&self) -> &Rc<Dataloop> {
        self.tiled_dataloop.get_or_init(|| Rc::new(self.layout.dataloop.clone().tiled(self.extent)))
    }
}
