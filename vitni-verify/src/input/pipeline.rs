use std::{
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
};

/// Runs `work` on each item from `next`, on a thread for each core, and passes the results to
/// `deliver` in order. The first error ends it.
///
/// Each thread reads, works and delivers in turn. So memory holds one item a thread, a slow reader
/// of the output slows the input, and a slow input delays no result that is ready.
pub(super) fn in_order<I, R>(
    next: impl FnMut() -> anyhow::Result<Option<I>> + Send,
    work: impl Fn(I) -> R + Sync,
    deliver: impl FnMut(R) -> anyhow::Result<()> + Send,
) -> anyhow::Result<()> {
    // `deliver` is passed like a baton, from the holder of each item to the holder of the next.
    let (first_sender, first_turn) = mpsc::sync_channel(1);
    _ = first_sender.send(deliver);
    let source = Mutex::new((next, first_turn));
    let has_ended = AtomicBool::new(false);

    let worker = || -> anyhow::Result<()> {
        loop {
            let (pass_on, next_turn) = mpsc::sync_channel(1);
            let mut locked = source.lock().unwrap_or_else(PoisonError::into_inner);
            if has_ended.load(Ordering::Relaxed) {
                return Ok(());
            }
            let item = locked.0();
            has_ended.fetch_or(!matches!(item, Ok(Some(_))), Ordering::Relaxed);
            let Some(item) = item? else { return Ok(()) };
            let turn = std::mem::replace(&mut locked.1, next_turn);
            drop(locked);

            let result = work(item);
            // If the baton never comes, an earlier holder failed and is reporting it.
            let Ok(mut deliver) = turn.recv() else { return Ok(()) };
            deliver(result).inspect_err(|_| has_ended.store(true, Ordering::Relaxed))?;
            _ = pass_on.send(deliver);
        }
    };
    thread::scope(|scope| {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(own, Result::and)
    })
}
