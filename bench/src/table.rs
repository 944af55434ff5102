use std::time::Duration;

/// How our time should stand to the peer's.
#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times as fast.
    Faster(f64),
    /// At most this many times the peer's time.
    Within(f64),
    /// At most this much more than the peer's time.
    Adds(Duration),
    /// The figure is only reported.
    None,
}

pub fn heading(title: &str) {
    println!(
        "\n### {title}\n\n| Work | Ours | Peer | Peer's time | Ratio | Target |\n|---|--:|---|--:|--:|---|"
    );
}

pub fn row(work: &str, ours: Duration, peer: &str, peers: Duration, target: Target) {
    let speed = peers.as_secs_f64() / ours.as_secs_f64();
    let (ratio, wanted, is_met) = match target {
        Target::Faster(factor) => (format!("{speed:.2}×"), format!("{factor}×"), speed >= factor),
        Target::Within(factor) => (
            format!("{:.2} of its time", 1.0 / speed),
            format!("at most {factor}"),
            1.0 / speed <= factor,
        ),
        Target::Adds(most) => {
            let added = ours.saturating_sub(peers);
            (format!("+{}", show(added)), format!("at most +{}", show(most)), added <= most)
        }
        Target::None => (format!("{speed:.2}×"), String::new(), true),
    };
    row_text([work, &show(ours), peer, &show(peers), &ratio, &wanted], is_met);
}

/// A row of something other than times, such as memory.
pub fn row_text(cells: [&str; 6], is_met: bool) {
    println!("| {}{} |", cells.join(" | "), if is_met { "" } else { ": **missed**" });
}

fn show(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1e-5 => format!("{:.2} µs", seconds * 1e6),
        seconds @ ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        seconds @ ..1.0 => format!("{:.2} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}
