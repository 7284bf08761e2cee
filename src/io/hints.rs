//! The supported file hints (MPI 5.0, §15.2.8), and the cost model that selects the I/O algorithm.

use crate::object::Info;
use bytemuck::{Pod, Zeroable};

/// Broadcast from rank 0, because all ranks must select the same collective algorithm.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Hints {
    /// `cb_buffer_size`: the maximum size in bytes of a file domain and of a staging buffer.
    pub buffer_size: usize,
    /// `cb_nodes`: the maximum number of aggregators.
    pub max_aggregators: usize,
    /// `collective_buffering`: `ENABLED`, `DISABLED` or `AUTOMATIC`.
    collective_buffering: usize,
    /// The cost of one system call, as the number of bytes that can be copied in the same time.
    pub read_cost: usize,
    pub write_cost: usize,
    /// The default unless the file is on Lustre.
    pub striping: Striping,
}

/// `striping_unit` in bytes and `striping_factor`. Each is zero if it is not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Striping {
    pub unit: usize,
    pub factor: usize,
}

impl Striping {
    /// Values that do not fit Lustre's fields are ignored.
    pub fn from_info(info: &Info) -> Self {
        Self {
            unit: info.get("striping_unit").and_then(|text| text.parse::<u32>().ok()).unwrap_or(0) as usize,
            factor: info.get("striping_factor").and_then(|text| text.parse::<u16>().ok()).unwrap_or(0).into(),
        }
    }
}

const KB: usize = 1024;
const AUTOMATIC: usize = 0;
const ENABLED: usize = 1;
const DISABLED: usize = 2;

impl Hints {
    /// On one host, the page cache makes system calls cheap and the buffer should fit in the CPU cache. Across hosts,
    /// each system call is a round trip to a server.
    pub fn new(rank_count: usize, is_intranode: bool) -> Self {
        let (buffer_size, read_cost, write_cost) =
            if is_intranode { (256 * KB, 4 * KB, 32 * KB) } else { (16 * KB * KB, 256 * KB, KB * KB) };
        Self {
            buffer_size,
            max_aggregators: rank_count.min(64),
            collective_buffering: AUTOMATIC,
            read_cost,
            write_cost,
            striping: Striping::default(),
        }
    }

    /// Applies the hints in `info`. Invalid values are ignored.
    pub fn updated(self, info: &Info, rank_count: usize) -> Self {
        let collective_buffering = match info.get_bool("collective_buffering") {
            Some(true) => ENABLED,
            Some(false) => DISABLED,
            None => self.collective_buffering,
        };
        let get_number = |key| info.get(key)?.parse::<usize>().ok().filter(|&value| value > 0);
        Self {
            buffer_size: get_number("cb_buffer_size").map_or(self.buffer_size, |bytes| bytes.min(1 << 30)),
            max_aggregators: get_number("cb_nodes").map_or(self.max_aggregators, |nodes| nodes.min(rank_count)),
            collective_buffering,
            ..self
        }
    }

    /// Returns the `collective_buffering` hint, or `None` if the cost model decides.
    pub fn forces_two_phase(&self) -> Option<bool> {
        (self.collective_buffering != AUTOMATIC).then_some(self.collective_buffering == ENABLED)
    }

    pub fn export_to(&self, info: &mut Info) {
        info.set("cb_buffer_size", self.buffer_size.to_string());
        info.set("cb_nodes", self.max_aggregators.to_string());
        for (key, value) in [("striping_unit", self.striping.unit), ("striping_factor", self.striping.factor)] {
            if value > 0 {
                info.set(key, value.to_string());
            }
        }
        if let Some(forces_two_phase) = self.forces_two_phase() {
            info.set("collective_buffering", forces_two_phase.to_string());
        }
    }
}

/// Returns the permissions of a new file, before the umask is applied.
pub fn get_permissions(info: &Info) -> u32 {
    info.get("file_perm").and_then(|octal| u32::from_str_radix(octal, 8).ok()).unwrap_or(0o666)
}
