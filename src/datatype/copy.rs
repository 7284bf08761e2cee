//! Pack and unpack kernels. Each is specialised by block size, so that a small block is copied without a function call.
//! No kernel writes to the gaps between blocks, which another thread may own.

use super::dataloop::{Dataloop, Entry};
use super::simd::{Vec128, Vec256, run_vectorized};
use super::traversal::{Visitor, element_address};
use std::mem::MaybeUninit;

/// Blocks of at least this size are copied with `memcpy`.
const MEMCPY_THRESHOLD_BYTES: usize = 1024;
/// Elements whose size and stride are at most this are copied field by field, in batches that fit in the L1 cache.
const MAX_BATCHED_ELEMENT_BYTES: usize = 256;
const BATCH_BYTES: usize = 4096;

/// Copies blocks of one size class. `load` and `store` are separate so that several loads can precede their stores:
/// with speculative store bypass disabled, alternating them takes more than twice as long.
trait BlockCopy: Copy {
    unsafe fn load(source: *const u8, len: usize) -> Self;
    unsafe fn store(self, destination: *mut u8, len: usize);

    #[inline(always)]
    unsafe fn copy(source: *const u8, destination: *mut u8, len: usize) {
        // SAFETY: both pointers are valid for `len` bytes, and `len` is in this size class.
        unsafe { Self::load(source, len).store(destination, len) }
    }
}

/// A block of `size_of::<T>()` bytes, held in registers.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct FixedSize<T: Copy>(MaybeUninit<T>);

impl<T: Copy> BlockCopy for FixedSize<T> {
    #[inline(always)]
    unsafe fn load(source: *const u8, _: usize) -> Self {
        // SAFETY: `source` is readable for `size_of::<T>()` bytes.
        unsafe { source.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, destination: *mut u8, _: usize) {
        // SAFETY: `destination` is writable for `size_of::<T>()` bytes.
        unsafe { destination.cast::<Self>().write_unaligned(self) }
    }
}

/// A block of one to two times `size_of::<T>()` bytes, copied as a head and a tail that may overlap.
#[derive(Clone, Copy)]
struct OverlappingPair<T: Copy>(FixedSize<T>, FixedSize<T>);

impl<T: Copy> BlockCopy for OverlappingPair<T> {
    #[inline(always)]
    unsafe fn load(source: *const u8, len: usize) -> Self {
        // SAFETY: both loads are within `len` bytes.
        unsafe { Self(BlockCopy::load(source, len), BlockCopy::load(source.add(len - size_of::<T>()), len)) }
    }

    #[inline(always)]
    unsafe fn store(self, destination: *mut u8, len: usize) {
        // SAFETY: both stores are within `len` bytes.
        unsafe {
            self.0.store(destination, len);
            self.1.store(destination.add(len - size_of::<T>()), len);
        }
    }
}

/// A block of more than 64 bytes. `load` only records the address; `store` performs the copy.
#[derive(Clone, Copy)]
struct LargeBlock(*const u8);

impl BlockCopy for LargeBlock {
    #[inline(always)]
    unsafe fn load(source: *const u8, _: usize) -> Self {
        Self(source)
    }

    #[inline(always)]
    unsafe fn store(self, destination: *mut u8, len: usize) {
        const STEP_BYTES: usize = 128;
        // SAFETY: every access is within `len` bytes.
        unsafe {
            if len >= MEMCPY_THRESHOLD_BYTES {
                return destination.copy_from_nonoverlapping(self.0, len);
            }
            let copy_two_lines = |first: usize, second: usize| {
                let lines = (
                    OverlappingPair::<Vec256>::load(self.0.add(first), 64),
                    OverlappingPair::<Vec256>::load(self.0.add(second), 64),
                );
                lines.0.store(destination.add(first), 64);
                lines.1.store(destination.add(second), 64);
            };
            let mut copied = 0;
            while copied + STEP_BYTES < len {
                copy_two_lines(copied, copied + 64);
                // Prevents the compiler from converting the loop to a `memcpy` call.
                std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::Release);
                copied += STEP_BYTES;
            }
            copy_two_lines(len.saturating_sub(STEP_BYTES), len - 64);
        }
    }
}

/// Expands `$body` with `$copy` bound to the [`BlockCopy`] type for `$len` bytes. `$len` must not be 0.
macro_rules! dispatch_on_size {
    ($len:expr, $copy:ident => $body:expr) => {
        dispatch_on_size!($len, $copy => $body;
            1 => FixedSize<u8>, 2 => FixedSize<u16>, 4 => FixedSize<u32>, 8 => FixedSize<u64>, 16 => FixedSize<Vec128>,
            32 => FixedSize<Vec256>, 3 => OverlappingPair<u16>, 5..8 => OverlappingPair<u32>,
            9..16 => OverlappingPair<u64>, 17..32 => OverlappingPair<Vec128>,
            33..=64 => OverlappingPair<Vec256>, _ => LargeBlock)
    };
    ($len:expr, $copy:ident => $body:expr; $($sizes:pat => $type:ty),*) => {
        match $len {
            $($sizes => {
                type $copy = $type;
                $body
            })*
        }
    };
}

/// Copies a block whose length varies between calls, with few branches to mispredict.
#[inline(always)]
unsafe fn copy_any_size(source: *const u8, destination: *mut u8, len: usize) {
    // SAFETY: `len` is at least 1, and each branch accesses only `len` bytes.
    unsafe {
        if len > 32 {
            if len <= 64 {
                OverlappingPair::<Vec256>::copy(source, destination, len)
            } else {
                destination.copy_from_nonoverlapping(source, len)
            }
        } else if len >= 16 {
            OverlappingPair::<Vec128>::copy(source, destination, len);
        } else if len >= 8 {
            OverlappingPair::<u64>::copy(source, destination, len);
        } else if len >= 4 {
            OverlappingPair::<u32>::copy(source, destination, len);
        } else {
            FixedSize::<u8>::copy(source.add(len / 2), destination.add(len / 2), 1);
            OverlappingPair::<u8>::copy(source, destination, len);
        }
    }
}

/// Copies `count` blocks, unrolled by four. `next_addresses` returns the source and destination of the next block.
#[inline(always)]
unsafe fn copy_unrolled<K: BlockCopy>(
    block: usize, count: usize, mut next_addresses: impl FnMut() -> (*mut u8, *mut u8),
) {
    // SAFETY: the source and destination are valid for `count` blocks.
    unsafe {
        for _ in 0..count / 4 {
            let [a, b, c, d] = [next_addresses(), next_addresses(), next_addresses(), next_addresses()];
            let loaded = [K::load(a.0, block), K::load(b.0, block), K::load(c.0, block), K::load(d.0, block)];
            loaded[0].store(a.1, block);
            loaded[1].store(b.1, block);
            loaded[2].store(c.1, block);
            loaded[3].store(d.1, block);
        }
        for _ in 0..count % 4 {
            let (source, destination) = next_addresses();
            K::copy(source, destination, block);
        }
    }
}

/// The address of the first block, and the stride in bytes.
type Strided = (*mut u8, isize);

/// Copies `count` blocks from a strided source to a strided destination.
unsafe fn copy_strided(
    (source, source_stride): Strided, (destination, destination_stride): Strided, block: usize, count: usize,
) {
    run_vectorized(
        #[inline(always)]
        move || {
            let mut next = (source, destination);
            let next_addresses = || {
                let following = (next.0.wrapping_offset(source_stride), next.1.wrapping_offset(destination_stride));
                std::mem::replace(&mut next, following)
            };
            // SAFETY: the source and destination are valid for `count` blocks.
            unsafe { dispatch_on_size!(block, Kernel => copy_unrolled::<Kernel>(block, count, next_addresses)) }
        },
    )
}

/// Packs every `STEP`th `T`. The constant step lets the compiler use vector loads and shuffles.
unsafe fn pack_every_nth<T, const STEP: usize>(source: *const u8, destination: *mut u8, count: usize) {
    let (source, destination) = (source.cast::<MaybeUninit<T>>(), destination.cast::<MaybeUninit<T>>());
    run_vectorized(
        #[inline(always)]
        move || {
            for index in 0..count {
                // SAFETY: the source and destination are valid for `count` blocks.
                unsafe { destination.add(index).write_unaligned(source.add(index * STEP).read_unaligned()) }
            }
        },
    )
}

/// Copies the visited blocks to (if `PACK`) or from consecutive packed bytes.
pub(super) struct Copier<const PACK: bool> {
    packed: *mut u8,
}

impl<const PACK: bool> Copier<PACK> {
    /// # Safety
    /// `packed` is valid for the total length of the visited blocks, which are valid and do not overlap it.
    pub unsafe fn new(packed: *mut u8) -> Self {
        Self { packed }
    }

    #[inline(always)]
    fn advance(&mut self, len: usize) -> *mut u8 {
        let packed = self.packed;
        self.packed = packed.wrapping_add(len);
        packed
    }

    #[inline(always)]
    fn order_operands<T>(address: T, packed: T) -> (T, T) {
        if PACK { (address, packed) } else { (packed, address) }
    }
}

impl<const PACK: bool> Visitor for Copier<PACK> {
    #[inline(always)]
    fn visit_block(&mut self, address: *mut u8, len: usize) {
        let (source, destination) = Self::order_operands(address, self.advance(len));
        // SAFETY: guaranteed by the caller of `new`.
        unsafe { copy_any_size(source, destination, len) }
    }

    #[inline]
    fn visit_strided(&mut self, address: *mut u8, stride: isize, block: usize, count: usize) {
        let packed = self.advance(block * count);
        let (source, destination) = Self::order_operands((address, stride), (packed, block as isize));
        // SAFETY: guaranteed by the caller of `new`.
        unsafe {
            match (PACK, block, stride) {
                (true, 1, 2) => pack_every_nth::<u8, 2>(address, packed, count),
                (true, 1, 3) => pack_every_nth::<u8, 3>(address, packed, count),
                (true, 1, 4) => pack_every_nth::<u8, 4>(address, packed, count),
                (true, 2, 4) => pack_every_nth::<u16, 2>(address, packed, count),
                (true, 4, 8) => pack_every_nth::<u32, 2>(address, packed, count),
                (true, 4, 12) => pack_every_nth::<u32, 3>(address, packed, count),
                (true, 8, 16) => pack_every_nth::<u64, 2>(address, packed, count),
                _ => copy_strided(source, destination, block, count),
            }
        }
    }

    fn visit_block_indexed(&mut self, base: *mut u8, offsets: &[isize], block: usize) {
        let count = offsets.len();
        let mut copier = Self { packed: self.advance(block * count) };
        run_vectorized(
            #[inline(always)]
            move || {
                let mut remaining_offsets = offsets.iter();
                let next_addresses = || {
                    // SAFETY: the closure is called once for each offset.
                    let address = base.wrapping_offset(*unsafe { remaining_offsets.next().unwrap_unchecked() });
                    Self::order_operands(address, copier.advance(block))
                };
                // SAFETY: guaranteed by the caller of `new`.
                unsafe { dispatch_on_size!(block, Kernel => copy_unrolled::<Kernel>(block, count, next_addresses)) }
            },
        )
    }

    fn visit_indexed(&mut self, base: *mut u8, entries: &[Entry<isize>], mut start: usize) {
        // A local copy stays in a register; `self` would be reloaded after each store.
        let mut copier = Self { packed: self.packed };
        for entry in entries {
            copier.visit_block(base.wrapping_offset(entry.item), entry.end - start);
            start = entry.end;
        }
        *self = copier;
    }

    fn visit_repeated(&mut self, address: *mut u8, stride: isize, child: &Dataloop, count: usize) {
        if count < 8 || stride.unsigned_abs().max(child.size) > MAX_BATCHED_ELEMENT_BYTES {
            return (0..count)
                .for_each(|index| child.traverse(element_address(address, index, stride), 0, child.size, self));
        }
        let batch = BATCH_BYTES / stride.unsigned_abs().max(child.size);
        for first in (0..count).step_by(batch) {
            let element_count = batch.min(count - first);
            let copier = Self { packed: self.advance(element_count * child.size) };
            let mut field_copier = FieldCopier { copier, stride, element_size: child.size, element_count };
            child.traverse(element_address(address, first, stride), 0, child.size, &mut field_copier);
        }
    }
}

/// Visits one element, and copies each of its fields for `element_count` consecutive elements.
struct FieldCopier<const PACK: bool> {
    copier: Copier<PACK>,
    stride: isize,
    element_size: usize,
    element_count: usize,
}

impl<const PACK: bool> Visitor for FieldCopier<PACK> {
    fn visit_block(&mut self, address: *mut u8, len: usize) {
        let packed = (self.copier.advance(len), self.element_size as isize);
        let (source, destination) = Copier::<PACK>::order_operands((address, self.stride), packed);
        // SAFETY: the contract of `Copier::new` covers these elements.
        unsafe { copy_strided(source, destination, len, self.element_count) }
    }
}
