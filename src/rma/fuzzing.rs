//! Decodes arbitrary bytes as a batch, and executes each operation on buffers of exactly its length.

use super::batch::{self, Decoded};
use crate::datatype::RecvBuffer;

pub fn fuzz_batch(mut bytes: &[u8]) {
    while let Some(Decoded { mut operation, has_result, is_bulk, segments }) = batch::decode(&mut bytes) {
        let len = operation.len();
        if is_bulk || len > 4096 {
            continue;
        }
        let blocks = segments.iter().flat_map(|segment| segment.iter_blocks());
        assert!(segments.is_empty() || blocks.map(|(_, len)| len).sum::<usize>() == len);
        let mut buffers = [vec![1; len], vec![0; if has_result { len } else { 0 }]];
        // SAFETY: the vectors outlive the operation.
        let [target, result] =
            buffers.each_mut().map(|buffer| unsafe { RecvBuffer::from_raw(buffer.as_mut_ptr(), buffer.len()) });
        operation.result = result;
        operation.apply_to(&target);
    }
}
