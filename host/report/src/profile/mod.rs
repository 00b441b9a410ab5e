//! A profile in words and rows, which the text and the page both show.

#![allow(missing_docs, reason = "only the writers of its forms use it")]

mod text;

use std::collections::HashMap;
use std::path::Path;

use gen_isa::{Code, KernelInfo, Label, SourceLine};
use gen_sim::{Bound, Cycles, Device, Profile, Stall};
use indicatif::{BinaryBytes, HumanCount};

use crate::Source;

/// Shares below this are left out of the summary's lists.
const NEGLIGIBLE: f64 = 0.005;
const HOTTEST_LINES: usize = 5;

pub struct Report<'a> {
    pub kernel: &'a KernelInfo,
    pub code: &'a Code,
    pub device: &'a Device,
    pub profile: &'a Profile,
    /// The cycles of all threads, which shares are shares of.
    pub total: Cycles,
    /// Without a line table, there is one, with no heading.
    pub sections: Vec<Section>,
}

/// Instructions that came from one line of source.
pub struct Section {
    pub heading: Option<Heading>,
    pub cycles: Cycles,
    pub rows: Vec<Row>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Heading {
    /// `FILE:LINE`.
    pub place: String,
    /// The line itself, if the file can be read.
    pub text: String,
}

/// One instruction.
pub struct Row {
    /// In bytes. A branch names it as `L` and this number.
    pub address: u32,
    pub instruction: String,
    /// What a send asks for.
    pub message: Option<String>,
    pub executions: u64,
    /// The mean of its active lanes, over its execution size.
    pub lanes: String,
    pub cycles: Cycles,
}

impl<'a> Report<'a> {
    pub fn new(
        kernel: &'a KernelInfo,
        code: &'a Code,
        device: &'a Device,
        profile: &'a Profile,
    ) -> Self {
        let row = |(label, instruction): (Label, &gen_isa::Instruction)| {
            let counts = profile.instructions[label.0 as usize];
            let message = instruction.message(code.isa());
            let mean = counts.active_lanes as f64 / counts.executions as f64;
            Row {
                address: code.addresses()[label.0 as usize],
                instruction: code.line(label),
                message: message.map(|message| message.to_string()),
                executions: counts.executions,
                lanes: match counts.executions {
                    0 => "-".into(),
                    _ => format!("{mean:.1}/{}", instruction.channels.size),
                },
                cycles: counts.cycles,
            }
        };
        let rows = (0..).map(Label).zip(code.instructions()).map(row).collect();
        let total = profile.thread_cycles();
        let sections = vec![Section { heading: None, cycles: total, rows }];
        Self { kernel, code, device, profile, total, sections }
    }

    /// Gives each source line a section, or with `keeps_order` each run of its instructions.
    pub fn group_by_line(&mut self, source: &Source, program: &Path, keeps_order: bool) {
        let Some(lines) = source.lines(&self.kernel.name) else { return };
        let mut rows: Vec<_> = self.sections.drain(..).flat_map(|section| section.rows).collect();
        if !keeps_order {
            // The program's own lines come first, then those of headers, then code with no line.
            rows.sort_by_key(|row| {
                let line = lines.find(row.address);
                let is_own = line.is_some_and(|line| line.file.file_name() == program.file_name());
                (line.is_none(), !is_own, line)
            });
        }

        let mut current = None;
        for row in rows {
            let line = lines.find(row.address);
            if current.replace(line) != Some(line) {
                let heading = Some(heading(line, source));
                self.sections.push(Section {
                    heading,
                    cycles: Cycles::default(),
                    rows: Vec::new(),
                });
            }
            let section = self.sections.last_mut().expect("the first row starts one");
            section.cycles += row.cycles;
            section.rows.push(row);
        }
    }

    pub fn title(&self) -> String {
        let Self { kernel, device, .. } = self;
        let (lanes, eus, clock) = (kernel.simd.lanes(), device.eus(), device.clock_mhz());
        format!("{} at SIMD{lanes} on {} ({eus} EUs, {clock} MHz)", kernel.name, device.name())
    }

    /// The whole launch, as pairs of a topic and a line about it.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let Profile { timing, traffic, utilisation, occupancy, occupancy_limit, .. } = self.profile;
        let microseconds = 1e6 * self.device.seconds(timing.cycles);
        let slots = self.device.eus() * self.device.threads_per_eu();
        let list = |shares: Vec<(&str, f64)>| {
            let shown = shares.into_iter().filter(|&(_, share)| share >= NEGLIGIBLE);
            let shown = shown.map(|(name, share)| format!("{name} {:.0}%", 100.0 * share));
            Some(shown.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
        };
        let busy = utilisation.iter().map(|&(resource, share)| (resource.name(), share));
        let spent = states(&self.total).map(|(state, cycles)| (name(state), self.share(cycles)));
        let spills = (traffic.spill_bytes + traffic.fill_bytes > 0).then(|| {
            let slots =
                BinaryBytes(gen_isa::spill_bytes(self.code.isa(), self.code.instructions()).into());
            let (out, back) = (BinaryBytes(traffic.spill_bytes), BinaryBytes(traffic.fill_bytes));
            format!("{out} spilled and {back} filled, in {slots} a thread")
        });
        let global = (traffic.global_messages > 0).then(|| {
            let levels = [
                self.device.has_l1().then_some(("L1", traffic.l1_bytes)),
                Some(("L3", traffic.l3_bytes)),
                self.device.has_llc().then_some(("LLC", traffic.llc_bytes)),
                Some(("DRAM", traffic.dram_bytes)),
            ];
            let word = |(level, bytes)| format!("{level} {}", BinaryBytes(bytes));
            let levels: Vec<_> = levels.into_iter().flatten().map(word).collect();
            format!("{} messages; {}", HumanCount(traffic.global_messages), levels.join(", "))
        });
        let local = (traffic.local_messages > 0).then(|| {
            let [messages, lost] =
                [traffic.local_messages, traffic.local_conflict_cycles].map(HumanCount);
            format!("{messages} messages; {lost} cycles of bank conflicts")
        });
        let or_none = |line: Option<String>| line.unwrap_or_else(|| "none".into());
        let (occupancy, limit) = (100.0 * occupancy, 100.0 * occupancy_limit);
        let is_large =
            self.device.threads_per_eu_for(self.kernel.isa) < self.device.threads_per_eu();
        let limits = if is_large { "registers and work-groups" } else { "work-groups" };
        vec![
            ("time", format!("{} cycles, {microseconds:.1} us", HumanCount(timing.cycles))),
            ("bound by", self.bound()),
            ("instructions", HumanCount(timing.statistics.instructions).to_string()),
            (
                "occupancy",
                format!("{occupancy:.0}% of {slots} threads; its {limits} allow {limit:.0}%"),
            ),
            ("SIMD efficiency", format!("{:.1}%", 100.0 * self.profile.simd_efficiency)),
            ("spill traffic", or_none(spills)),
            ("global memory", or_none(global)),
            ("local memory", or_none(local)),
            ("busy", or_none(list(busy.collect()))),
            ("thread cycles", or_none(list(spent.collect()))),
        ]
    }

    fn bound(&self) -> String {
        match self.profile.bound() {
            Bound::Throughput(resource) => format!("throughput: {}", resource.name()),
            Bound::Latency(stall) => {
                format!("latency: {} stalls, with too few threads to hide them", stall.name())
            }
            Bound::Parallelism => "parallelism: too few threads to fill the device".into(),
        }
    }

    /// The source lines that took most cycles, each with the position of its first section.
    pub fn hottest_lines(&self) -> Vec<(usize, &Heading, Cycles)> {
        let mut lines = HashMap::new();
        for (index, section) in self.sections.iter().enumerate() {
            if let Some(heading) = section.heading.as_ref().filter(|_| section.cycles.total() > 0) {
                lines.entry(heading).or_insert((index, heading, Cycles::default())).2 +=
                    section.cycles;
            }
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        lines.sort_by_key(|(index, _, cycles)| (std::cmp::Reverse(cycles.total()), *index));
        lines.truncate(HOTTEST_LINES);
        lines
    }

    pub fn share(&self, cycles: u64) -> f64 {
        cycles as f64 / self.total.total().max(1) as f64
    }

    pub fn percent(&self, cycles: &Cycles) -> String {
        format!("{:.1}%", 100.0 * self.share(cycles.total()))
    }
}

/// What a thread can be doing: stalling for a cause, or with `None` issuing.
pub type State = Option<Stall>;

pub fn name(state: State) -> &'static str {
    state.map_or("issuing", Stall::name)
}

/// Issuing, then the stalls that lost any cycles, the costliest first.
pub fn states(cycles: &Cycles) -> impl Iterator<Item = (State, u64)> + use<> {
    let stalls = cycles.stalls().into_iter().map(|(stall, lost)| (Some(stall), lost));
    [(None, cycles.issuing())].into_iter().chain(stalls)
}

/// `register 1,200, send 16`.
pub fn stall_list(cycles: &Cycles) -> String {
    let word = |(stall, lost): (Stall, u64)| format!("{} {}", stall.name(), HumanCount(lost));
    cycles.stalls().into_iter().map(word).collect::<Vec<_>>().join(", ")
}

fn heading(line: Option<&SourceLine>, source: &Source) -> Heading {
    let Some(line) = line else {
        return Heading { place: "(no line)".into(), text: String::new() };
    };
    let text = source.location(line).source.unwrap_or_default();
    Heading {
        place: format!("{}:{}", line.file.file_name().unwrap_or_default().display(), line.line),
        text: text.trim().replace(char::is_control, " "),
    }
}
