//! What the benchmarks share. Each is a binary that prints a Markdown table.

pub mod content;
pub mod peers;
pub mod process;
pub mod receipts;
mod table;

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

pub use table::{Target, heading, row, row_text};

/// The median time of each contender. They take turns, so that a busy spell hits all alike.
pub fn race<const N: usize>(rounds: usize, contenders: [&mut dyn FnMut(); N]) -> [Duration; N] {
    race_by(|work| time(work), rounds, contenders)
}

/// [`race`] for work that stays on this thread, in processor time, which other programs disturb less.
pub fn race_on_thread<const N: usize>(
    rounds: usize,
    contenders: [&mut dyn FnMut(); N],
) -> [Duration; N] {
    race_by(|work| time_on_thread(work), rounds, contenders)
}

fn race_by<const N: usize>(
    time: fn(&mut dyn FnMut()) -> Duration,
    rounds: usize,
    mut contenders: [&mut dyn FnMut(); N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.push(time(contender));
        }
    }
    times.map(|times| percentile(times, 50))
}

/// The processor time that this thread spends on `work`.
pub fn time_on_thread(work: impl FnOnce()) -> Duration {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let start = now();
    work();
    now() - start
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent / 100).min(times.len() - 1)]
}
