use alloc::vec::Vec;

/// Enough signatures to make their shared inversion cheap, and few enough to stay in cache.
const BATCH: usize = 128;

/// Maps `items` a batch at a time and in order; on every core with the `parallel` feature.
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
    items.chunks(BATCH).flat_map(run).collect()
}
