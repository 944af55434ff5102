//! RFC 8785 prints numbers as ECMAScript does, so Node is the judge.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::Value;
use vitni::{Hash, json};

use crate::support::canonical;

const COUNT: usize = 1_000_000;

/// The writer picks its printer by the number's size and by how it was spelled. Random bits alone
/// would nearly always give a number with a huge exponent, and so try only one of them.
fn double(index: usize) -> f64 {
    let random = Hash::of((index as u64).to_le_bytes());
    let words = random.digest().as_chunks().0;
    let [a, b, c] = [0, 1, 2].map(|word| u64::from_le_bytes(words[word]));
    let decimal = |digits: u64, exponent: i64| format!("{digits}e{exponent}").parse().unwrap();
    let power_of_two = |exponent: i64| f64::from_bits(((1023 + exponent) as u64) << 52);
    let nudged = |number: f64| f64::from_bits(number.to_bits() + c % 7 - 3);
    let magnitude = match index % 8 {
        0..=2 => f64::from_bits(a >> 1),
        // From 1e-8 to 1e23, around the range that is written without an exponent.
        3 | 4 => ((a >> 12) | (1 << 52)) as f64 * power_of_two((b % 104) as i64 - 79),
        // Short decimals, such as prices.
        5 => decimal(a % 10_u64.pow(1 + (c % 17) as u32), (b % 40) as i64 - 24),
        // Binary fractions that end in 5, often halfway between the two shortest candidates.
        6 => ((a >> (11 + c % 12)) | 1) as f64 * power_of_two(-((b % 14) as i64)),
        _ if a % 2 == 0 => nudged(decimal(1, (b % 34) as i64 - 9)),
        _ => nudged(power_of_two((b % 2046) as i64 - 1022)),
    };
    if words[3][0] < 128 { magnitude } else { -magnitude }
}

/// `JSON.stringify` of each number, a line each. They go to Node as bits, so no parser is trusted.
fn stringify_in_node(numbers: &[f64]) -> String {
    let script = "const bytes = new Uint8Array(require('fs').readFileSync(0));
        console.log(Array.from(new Float64Array(bytes.buffer), (n) => JSON.stringify(n)).join('\\n'))";
    let mut node = Command::new("node")
        .args(["-e", script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("Node is installed");
    let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_ne_bytes()).collect();
    node.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = node.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Node"]
fn a_million_doubles_print_as_node_prints_them() {
    let numbers: Vec<_> = (0..).map(double).filter(|n| n.is_finite()).take(COUNT).collect();
    let printed = stringify_in_node(&numbers);
    assert_eq!(printed.lines().count(), COUNT);

    for (number, expected) in numbers.into_iter().zip(printed.lines()) {
        assert_eq!(json::canonical(&Value::from(number)).unwrap(), expected);
        for spelling in [&format!("{number:e}"), &format!("{number}"), expected] {
            assert_eq!(canonical(spelling).unwrap(), expected, "from {spelling}");
        }
    }
}
