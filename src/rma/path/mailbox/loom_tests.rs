//! Loom models of the mailbox protocol, with one thread for the origin and one for the target.

use super::protocol::{Mailbox, Request, Requester, Responder};
use crate::os::sync::model;
use memmap2::MmapRaw;
use std::sync::Arc;

const REQUEST: Request = Request { format: 1, origin_rank: 2, context: 3 };

/// A zeroed page with a mailbox at its start and staging lines in its second half.
#[derive(Clone)]
struct SharedPage(Arc<MmapRaw>);

impl SharedPage {
    fn new() -> Self {
        let file = tempfile::tempfile().unwrap();
        file.set_len(4096).unwrap();
        let mapping = MmapRaw::map_raw(&file).unwrap();
        model::register_mapping(&mapping, &file, 0);
        Self(Arc::new(mapping))
    }

    fn get_mailbox(&self) -> &Mailbox {
        // SAFETY: `self` keeps the page mapped, and zero bytes are a valid mailbox.
        unsafe { &*self.0.as_ptr().cast() }
    }

    fn get_staging_line(&self, index: usize) -> *mut u8 {
        self.0.as_mut_ptr().wrapping_add(2048 + 64 * index)
    }
}

/// # Safety
/// `address` lies in a [`SharedPage`].
unsafe fn write_byte(address: *mut u8, value: u8) {
    model::record_access(address, 1, true);
    // SAFETY: the caller's contract.
    unsafe { address.write(value) }
}

/// # Safety
/// As for [`write_byte`].
unsafe fn read_byte(address: *const u8) -> u8 {
    model::record_access(address, 1, false);
    // SAFETY: the caller's contract.
    unsafe { address.read() }
}

fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        loom::thread::yield_now();
    }
}

#[test]
fn executes_each_request_unless_cancelled() {
    // SAFETY: all accesses are to the mailbox's payload.
    model::check(2, 3, || unsafe {
        let page = SharedPage::new();
        let target_page = page.clone();
        let target = model::spawn(move || {
            let (mailbox, mut executed) = (target_page.get_mailbox(), Vec::new());
            for _ in 0..2 {
                // Polling restarts for each request, concurrently with its cancellation.
                let responder = Responder::start_polling(mailbox);
                wait_until(|| responder.has_request(mailbox));
                responder.serve_request(mailbox, |request| {
                    assert_eq!((request.format, request.origin_rank, request.context), (1, 2, 3));
                    let value = read_byte(mailbox.get_payload());
                    write_byte(mailbox.get_payload(), value + 10);
                    executed.push(value);
                    Some(0)
                });
                responder.stop_polling(mailbox);
            }
            executed
        });
        let (mailbox, requester, mut completed) = (page.get_mailbox(), Requester::default(), Vec::new());
        for value in [1, 2] {
            wait_until(|| requester.is_available(mailbox));
            write_byte(mailbox.get_payload(), value);
            requester.post_request(mailbox, REQUEST);
            if requester.poll_response(mailbox).is_some() || !requester.try_cancel(mailbox) {
                wait_until(|| requester.poll_response(mailbox).is_some());
                assert_eq!(requester.poll_response(mailbox), Some(0));
                assert_eq!(read_byte(mailbox.get_payload()), value + 10);
                completed.push(value);
            }
        }
        assert_eq!(target.join().unwrap(), completed);
    });
}

#[test]
fn progress_counters_publish_staged_bytes() {
    // SAFETY: all accesses are to the page's staging lines.
    model::check(2, 2, || unsafe {
        let page = SharedPage::new();
        let target_page = page.clone();
        let target = model::spawn(move || {
            let mailbox = target_page.get_mailbox();
            let responder = Responder::start_polling(mailbox);
            for sequence in 1..=2 {
                wait_until(|| responder.has_request(mailbox));
                responder.serve_request(mailbox, |_| {
                    wait_until(|| mailbox.operations_written.load(sequence) == 1);
                    write_byte(target_page.get_staging_line(1), read_byte(target_page.get_staging_line(0)) + 10);
                    mailbox.results_written.store(sequence, 1);
                    Some(0)
                });
            }
        });
        let (mailbox, requester) = (page.get_mailbox(), Requester::default());
        for sequence in 1..=2 {
            requester.post_request(mailbox, REQUEST);
            write_byte(page.get_staging_line(0), sequence as u8);
            mailbox.operations_written.store(sequence, 1);
            wait_until(|| mailbox.results_written.load(sequence) == 1);
            assert_eq!(read_byte(page.get_staging_line(1)), sequence as u8 + 10);
            wait_until(|| requester.poll_response(mailbox).is_some());
        }
        target.join().unwrap();
    });
}
