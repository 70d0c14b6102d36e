//! Reads a JSON list of deltas on standard input, and prints the least nanoseconds
//! that jsonmodem took to give its events and values for all of them.

use jsonmodem::{ParserOptions, StreamingParser};
use std::hint::black_box;
use std::time::{Duration, Instant};

fn read(deltas: &[String]) {
    let mut parser = StreamingParser::new(ParserOptions {
        emit_non_scalar_values: true,
        ..Default::default()
    });
    for delta in deltas {
        parser.feed(delta);
        for event in &mut parser {
            black_box(event.expect("valid JSON"));
        }
    }
    for event in parser.finish() {
        black_box(event.expect("valid JSON"));
    }
}

fn main() {
    let deltas: Vec<String> = serde_json::from_reader(std::io::stdin().lock()).expect("a list of strings");
    let (begun, mut least) = (Instant::now(), Duration::MAX);
    while begun.elapsed() < Duration::from_secs(1) {
        let start = Instant::now();
        read(&deltas);
        least = least.min(start.elapsed());
    }
    println!("{}", least.as_nanos());
}
