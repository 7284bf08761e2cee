//! Type signatures: the sequence of basic types in a datatype, without displacements.

use super::named::NamedType;
use std::rc::Rc;

/// A periodic sequence of basic types. Constructors that only replicate a type reuse its signature.
#[derive(Clone, Debug)]
pub enum Signature {
    Uniform(&'static NamedType),
    Mixed(Rc<Period>),
}

#[derive(Debug)]
pub struct Period {
    /// `(signature, length in bytes)`. Each length is a multiple of its signature's period.
    parts: Vec<(Signature, usize)>,
    size: usize,
    elements: usize,
    external_size: usize,
    hash: Hash,
}

impl Signature {
    /// Concatenates `parts`, each given as `(signature, length in bytes)`.
    pub(super) fn concatenate<'a>(parts: impl Iterator<Item = (&'a Self, usize)>) -> Self {
        let mut parts = parts.filter(|&(_, bytes)| bytes > 0).peekable();
        let mut merged = Vec::new();
        while let Some((signature, mut bytes)) = parts.next() {
            while let Some((_, additional)) = parts.next_if(|(next, _)| next.is_identical(signature)) {
                bytes += additional;
            }
            if merged.is_empty() && parts.peek().is_none() {
                return signature.clone();
            }
            merged.push((signature.clone(), bytes));
        }
        if merged.is_empty() {
            return Self::Uniform(NamedType::byte());
        }
        let total = |measure: fn(&Self, usize) -> usize| merged.iter().map(|(part, bytes)| measure(part, *bytes)).sum();
        Self::Mixed(Rc::new(Period {
            size: total(|_, bytes| bytes),
            elements: total(|part, bytes| bytes / part.get_period_size() * part.get_period_elements()),
            external_size: total(Self::get_external_size),
            hash: merged.iter().fold(Hash::EMPTY, |hash, (part, bytes)| hash.concatenate(part.hash_prefix(*bytes))),
            parts: merged,
        }))
    }

    fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Uniform(left), Self::Uniform(other)) => left == other,
            (Self::Mixed(left), Self::Mixed(other)) => Rc::ptr_eq(left, other),
            _ => false,
        }
    }

    fn get_period_size(&self) -> usize {
        match self {
            Self::Uniform(named) => named.size.max(1),
            Self::Mixed(period) => period.size,
        }
    }

    fn get_period_elements(&self) -> usize {
        match self {
            Self::Uniform(named) => 1 + usize::from(named.get_pair_members().is_some()),
            Self::Mixed(period) => period.elements,
        }
    }

    /// Returns the external32 size of `bytes` native bytes. `bytes` must be a multiple of the period.
    pub fn get_external_size(&self, bytes: usize) -> usize {
        let period_size = match self {
            Self::Uniform(named) => named.external_size,
            Self::Mixed(period) => period.external_size,
        };
        bytes / self.get_period_size() * period_size
    }

    /// Calls `visit` on the parts of one period, until it returns `false`. A basic type has no parts.
    fn for_each_part(&self, mut visit: impl FnMut(&Self, usize) -> bool) {
        match self {
            Self::Uniform(named) => {
                named.get_pair_members().into_iter().flatten().all(|member| visit(&Self::Uniform(member), member.size))
            }
            Self::Mixed(period) => period.parts.iter().all(|(part, bytes)| visit(part, *bytes)),
        };
    }

    /// Returns the number of basic elements in the first `bytes` bytes, or `None` if the last one is incomplete.
    pub fn count_elements(&self, bytes: usize) -> Option<usize> {
        let (mut elements, mut remaining) =
            (Some(bytes / self.get_period_size() * self.get_period_elements()), bytes % self.get_period_size());
        self.for_each_part(|part, size| {
            let consumed = size.min(remaining);
            elements = elements.zip(part.count_elements(consumed)).map(|(before, additional)| before + additional);
            remaining -= consumed;
            remaining > 0
        });
        elements.filter(|_| remaining == 0)
    }

    /// Returns the size of the first `elements` basic elements, saturating at `usize::MAX`.
    pub fn count_bytes(&self, elements: usize) -> usize {
        let mut bytes = (elements / self.get_period_elements()).saturating_mul(self.get_period_size());
        let mut remaining = elements % self.get_period_elements();
        self.for_each_part(|part, size| {
            let consumed = remaining.min(size / part.get_period_size() * part.get_period_elements());
            bytes = bytes.saturating_add(part.count_bytes(consumed));
            remaining -= consumed;
            remaining > 0
        });
        bytes
    }

    /// Calls `visit(type, count)` on each sequence of elements of one basic type in the first `bytes` bytes.
    pub fn for_each_basic_type(&self, mut bytes: usize, visit: &mut dyn FnMut(&'static NamedType, usize)) {
        if let Self::Uniform(named) = self
            && named.get_pair_members().is_none()
        {
            return visit(named, bytes / self.get_period_size());
        }
        while bytes > 0 {
            self.for_each_part(|part, size| {
                part.for_each_basic_type(size.min(bytes), visit);
                bytes = bytes.saturating_sub(size);
                bytes > 0
            });
        }
    }

    /// Hashes the basic types in the first `bytes` bytes. Equal sequences have equal hashes in every process,
    /// regardless of the constructors used.
    pub fn compute_hash(&self, bytes: usize) -> u64 {
        self.hash_prefix(bytes).value
    }

    fn hash_prefix(&self, bytes: usize) -> Hash {
        let period = match self {
            Self::Mixed(period) => period.hash,
            Self::Uniform(named) => match named.get_pair_members() {
                Some([value, index]) => Hash::from_named(value).concatenate(Hash::from_named(index)),
                None => Hash::from_named(named),
            },
        };
        let (mut hash, mut remaining) = (period.repeat(bytes / self.get_period_size()), bytes % self.get_period_size());
        if remaining > 0 {
            self.for_each_part(|part, size| {
                hash = hash.concatenate(part.hash_prefix(size.min(remaining)));
                remaining = remaining.saturating_sub(size);
                remaining > 0
            });
        }
        hash
    }
}

/// A polynomial hash modulo a prime, so that the hash of a repetition takes logarithmic time.
#[derive(Clone, Copy, Debug)]
struct Hash {
    value: u64,
    /// The base raised to the length of the sequence.
    shift: u64,
}

impl Hash {
    const PRIME: u64 = (1 << 61) - 1;
    const EMPTY: Self = Self { value: 0, shift: 1 };

    fn from_named(named: &'static NamedType) -> Self {
        Self { value: u64::from(named.id()) + 1, shift: 0x0b5a_d4ec_eda1_ce2b }
    }

    fn concatenate(self, next: Self) -> Self {
        let multiply_add = |value: u64, addend: u64| {
            let product = u128::from(value) * u128::from(next.shift) + u128::from(addend);
            ((product >> 61) as u64 + (product as u64 & Self::PRIME)) % Self::PRIME
        };
        Self { value: multiply_add(self.value, next.value), shift: multiply_add(self.shift, 0) }
    }

    fn repeat(mut self, mut count: usize) -> Self {
        let mut total = Self::EMPTY;
        loop {
            if count & 1 == 1 {
                total = total.concatenate(self);
            }
            count >>= 1;
            if count == 0 {
                return total;
            }
            self = self.concatenate(self);
        }
    }
}
