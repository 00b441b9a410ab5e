//! The timeline in Chrome's trace event format: a process for each EU, a track for each of its
//! hardware threads, and counters for the whole device.

use std::ops::Range;

use gen_sim::{Cycles, StallSpan, ThreadSpan};
use serde_json::{Value, json};

use crate::failure::diagnose;
use genlab_report::profile::{Report, name, states};

/// The process of the counters. Those of the EUs follow, since 0 means the idle task to a viewer.
const DEVICE: u32 = 1;

pub fn json(report: &Report) -> serde_json::Result<Vec<u8>> {
    let left_out = report.profile.timeline.spans_left_out;
    if left_out > 0 {
        diagnose(format_args!(
            "note: the trace is full, and lacks {left_out} later threads and stalls"
        ));
    }
    let mut out = br#"{"displayTimeUnit": "ns", "traceEvents": ["#.to_vec();
    for (index, event) in names(report).chain(counters(report)).chain(spans(report)).enumerate() {
        out.extend(if index == 0 { "\n" } else { ",\n" }.bytes());
        serde_json::to_writer(&mut out, &event)?;
    }
    out.extend(b"\n]}\n");
    Ok(out)
}

/// The process and the thread id of a hardware thread. Thread ids must differ across processes too.
fn track(eu: u32, slot: u32) -> (u32, u32) {
    (DEVICE + 1 + eu, 10_000 + 10 * eu + slot)
}

/// A viewer keeps whole nanoseconds. Rounding both ends of a span alike keeps spans nested.
fn nanoseconds(report: &Report, cycle: u64) -> f64 {
    (1e9 * report.device.seconds(cycle)).round()
}

fn names(report: &Report) -> impl Iterator<Item = Value> {
    let naming = |what: &str, (pid, tid): (u32, u32), name: String| json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}});
    let eus = (0..report.device.eus()).flat_map(move |eu| {
        let subslice = eu % report.device.subslices();
        let process =
            naming("process_name", track(eu, 0), format!("EU {eu} (subslice {subslice})"));
        let thread = move |slot| naming("thread_name", track(eu, slot), format!("slot {slot}"));
        (0..report.device.threads_per_eu()).map(thread).chain([process])
    });
    eus.chain([naming("process_name", (DEVICE, DEVICE), report.title())])
}

/// The mean number of threads in each state, for each interval.
fn counters(report: &Report) -> impl Iterator<Item = Value> {
    let (timeline, end) = (&report.profile.timeline, report.profile.timing.cycles);
    (0..).zip(&timeline.activity).map(move |(interval, threads)| {
        let start: u64 = interval * timeline.interval_cycles;
        let length = timeline.interval_cycles.min(end - start) as f64;
        let sum: Cycles = threads.iter().copied().sum();
        let mean = |(state, _)| {
            let cycles = Option::map_or(state, sum.issuing(), |stall| sum.stalled(stall));
            (name(state), cycles as f64 / length)
        };
        let means: Value = states(&report.total).map(mean).collect();
        let time = nanoseconds(report, start) / 1e3;
        json!({"ph": "C", "name": "threads", "pid": DEVICE, "ts": time, "args": means})
    })
}

fn spans(report: &Report) -> impl Iterator<Item = Value> {
    let span = move |(pid, tid): (u32, u32), name: &str, cycles: &Range<u64>, args: Value| {
        let [start, end] = [cycles.start, cycles.end].map(|cycle| nanoseconds(report, cycle));
        let (ts, dur) = (start / 1e3, (end - start) / 1e3);
        json!({"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args})
    };
    let timeline = &report.profile.timeline;
    let threads = timeline.threads.iter().map(move |thread| {
        let ThreadSpan { eu, slot, group, thread, cycles, .. } = thread;
        let args = json!({"thread": thread, "cycles": cycles.end - cycles.start});
        span(track(*eu, *slot), &format!("group {group}"), cycles, args)
    });
    let stalls = timeline.stalls.iter().map(move |stall| {
        let StallSpan { eu, slot, stall, label, cycles, .. } = stall;
        let args = json!({
            "address": report.code.addresses()[label.0 as usize],
            "instruction": report.code.line(*label),
            "cycles": cycles.end - cycles.start,
        });
        span(track(*eu, *slot), stall.name(), cycles, args)
    });
    threads.chain(stalls)
}
