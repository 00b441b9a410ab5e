//! Thread activity over time, as SVG. The page's style sheet has the colours.

use std::fmt::{self, Formatter};

use gen_sim::{Cycles, Device, Stall};
use indicatif::HumanCount;

use genlab_report::profile::{Report, State, name, states};

/// The plot, and the room for labels on its left and below it.
const WIDTH: f64 = 1200.0;
const LEFT: f64 = 56.0;
const BELOW: f64 = 20.0;

const TOTALS_HEIGHT: f64 = 180.0;
const THREAD_HEIGHT: f64 = 2.0;
/// The least room for an EU, so that its label fits.
const MIN_EU_HEIGHT: f64 = 12.0;
const EU_GAP: f64 = 2.0;
/// A device with more EUs has only its first subslices drawn.
const MAX_EUS: u32 = 48;

pub fn class(state: State) -> String {
    name(state).replace(' ', "-")
}

/// A stack for each interval, whose full height is every thread slot of the device.
pub fn totals(f: &mut Formatter, report: &Report) -> fmt::Result {
    let timeline = &report.profile.timeline;
    let slots = report.device.eus() * report.device.threads_per_eu();
    let plot = Plot::open(f, report, TOTALS_HEIGHT)?;
    writeln!(f, "<rect width={WIDTH} height={TOTALS_HEIGHT} />")?;
    for (interval, threads) in timeline.activity.iter().enumerate() {
        let sum: Cycles = threads.iter().copied().sum();
        let whole = (plot.cycle(interval + 1) - plot.cycle(interval)) as f64 * f64::from(slots);
        let stalls = Stall::ALL.iter().map(|&stall| (Some(stall), sum.stalled(stall)));
        let mut top = TOTALS_HEIGHT;
        for (state, cycles) in [(None, sum.issuing())].into_iter().chain(stalls) {
            let height = TOTALS_HEIGHT * cycles as f64 / whole;
            top -= height;
            if cycles > 0 {
                plot.rectangle(f, state, interval..interval + 1, top, height)?;
            }
        }
    }
    label(f, 10.0, slots)?;
    label(f, TOTALS_HEIGHT, 0)?;
    writeln!(f, "</svg>")
}

/// The EUs whose threads are drawn.
pub fn drawn_eus(device: &Device) -> Vec<u32> {
    let subslices = (MAX_EUS * device.subslices() / device.eus()).max(1);
    (0..device.eus()).filter(|eu| eu % device.subslices() < subslices).collect()
}

/// A row for each hardware thread, which is blank where its slot was mostly empty.
pub fn threads(f: &mut Formatter, report: &Report) -> fmt::Result {
    let timeline = &report.profile.timeline;
    let (eus, per_eu) = (drawn_eus(report.device), report.device.threads_per_eu());
    let eu_height = (THREAD_HEIGHT * f64::from(per_eu)).max(MIN_EU_HEIGHT);
    let row_height = eu_height / f64::from(per_eu);
    let plot = Plot::open(f, report, eus.len() as f64 * (eu_height + EU_GAP))?;
    for (position, eu) in (0u32..).zip(eus) {
        let top = f64::from(position) * (eu_height + EU_GAP);
        writeln!(f, "<rect y={top} width={WIDTH} height={eu_height} />")?;
        label(f, top + eu_height - 2.0, format_args!("EU {eu}"))?;
        for slot in 0..per_eu {
            let main_state = |(interval, threads): (usize, &Vec<Cycles>)| {
                let cycles = &threads[(eu * per_eu + slot) as usize];
                let is_resident =
                    2 * cycles.total() >= plot.cycle(interval + 1) - plot.cycle(interval);
                let most = states(cycles).max_by_key(|&(_, cycles)| cycles);
                most.filter(|_| is_resident).map(|(state, _)| state)
            };
            let row: Vec<_> = timeline.activity.iter().enumerate().map(main_state).collect();
            let mut first = 0;
            for run in row.chunk_by(|a, b| a == b) {
                if let Some(state) = run[0] {
                    let y = top + f64::from(slot) * row_height;
                    plot.rectangle(f, state, first..first + run.len(), y, row_height)?;
                }
                first += run.len();
            }
        }
    }
    writeln!(f, "</svg>")
}

fn label(f: &mut Formatter, y: f64, text: impl fmt::Display) -> fmt::Result {
    writeln!(f, "<text x=-6 y={y} text-anchor=end>{text}</text>")
}

/// The time axis that both pictures share.
struct Plot {
    cycles: u64,
    interval_cycles: u64,
}

impl Plot {
    /// Starts an `svg` element, and draws the axis.
    fn open(f: &mut Formatter, report: &Report, height: f64) -> Result<Self, fmt::Error> {
        let cycles = report.profile.timing.cycles.max(1);
        let plot = Self { cycles, interval_cycles: report.profile.timeline.interval_cycles };
        writeln!(f, "<svg role=img viewBox='-{LEFT} 0 {} {}'>", LEFT + WIDTH, height + BELOW)?;
        let decade = 10u64.pow(cycles.ilog10().saturating_sub(1));
        let step = [1, 2, 5].map(|step| step * decade).into_iter().find(|step| cycles / step < 10);
        let (step, y) = (step.unwrap_or(10 * decade), height + BELOW - 6.0);
        label(f, y, "cycle")?;
        let ticks = (0..).map(|tick| tick * step);
        // The last label would run off the edge.
        for cycle in ticks.take_while(|&cycle| plot.x(cycle) < WIDTH - 80.0) {
            writeln!(f, "<text x={:.1} y={y}>▏{}</text>", plot.x(cycle), HumanCount(cycle))?;
        }
        Ok(plot)
    }

    /// Where an interval starts. The last one ends with the launch.
    fn cycle(&self, interval: usize) -> u64 {
        (interval as u64 * self.interval_cycles).min(self.cycles)
    }

    fn x(&self, cycle: u64) -> f64 {
        WIDTH * cycle as f64 / self.cycles as f64
    }

    fn rectangle(
        &self,
        f: &mut Formatter,
        state: State,
        intervals: std::ops::Range<usize>,
        y: f64,
        height: f64,
    ) -> fmt::Result {
        // Neighbours must agree on their edge to the last digit, or a hairline shows between them.
        let edge = |interval| (4.0 * self.x(self.cycle(interval))).round() / 4.0;
        let [left, right] = [intervals.start, intervals.end].map(edge);
        let (class, width) = (class(state), right - left);
        writeln!(
            f,
            "<rect class={class} x={left:.2} y={y:.2} width={width:.2} height={height:.2} />"
        )
    }
}
