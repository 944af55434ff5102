//! Waiting for several disk or network operations at once.

use std::{iter, sync::Mutex, thread};

use crate::StoreError;

/// Does `work` for each item on at most so many threads, of which the caller's is one. The results
/// are in no order. After a failure, no more items are begun.
pub(super) fn in_parallel<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, StoreError> + Sync,
) -> Result<Vec<R>, StoreError> {
    let waiting = Mutex::new(items.iter());
    let waiting = || waiting.lock().expect("taking an item does not panic");
    let worker = || {
        let results = iter::from_fn(|| waiting().next()).map(&work);
        results.collect::<Result<Vec<_>, _>>().inspect_err(|_| *waiting() = [].iter())
    };
    thread::scope(|scope| {
        // If the system has no thread to spare, the other threads do that one's share.
        let start = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(items.len())).filter_map(start).collect();
        let mut results = worker()?;
        for other in others {
            results.extend(other.join().expect("a worker does not panic")?);
        }
        Ok(results)
    })
}
