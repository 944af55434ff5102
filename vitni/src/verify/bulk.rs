use alloc::vec::Vec;

/// The signatures of a batch share one field inversion. This many make that inversion cheap, and
/// still fit in the processor's cache.
const BATCH: usize = 128;

/// Maps `items` a batch at a time, and keeps their order. The `parallel` feature uses every core.
pub(crate) fn in_batches<T: Sync, R: Send>(
    items: &[T],
    run: impl Fn(&[T]) -> Vec<R> + Sync,
) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() > BATCH {
        use rayon::prelude::*;
        let batches: Vec<_> = items.par_chunks(BATCH).map(&run).collect();
        return batches.into_iter().flatten().collect();
    }
    // A verdict is hundreds of bytes, so the room is made once and each batch is moved once.
    let mut results = Vec::with_capacity(items.len());
    items.chunks(BATCH).for_each(|batch| results.append(&mut run(batch)));
    results
}
