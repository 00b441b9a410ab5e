//! What came of running the source, and how the machine's run stands to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use gen_sim::{Buffer, Claim, Fault, FaultKind, Launch, Memory, NdRange, Space, Unwritten};
use genlab_ir::Scalar;
use genlab_ir::interpret::element::widen;
use genlab_report::{Kind, Report, Reports, Source};
use indexmap::IndexMap;

use crate::flat::{Flat, ObjectId, SiteId};
use crate::memory::{Mark, Objects, Order, PAGE_BYTES, Page, Start, Store, Touch};
use crate::run::{Attempt, Reporter, Run, Who};

/// Machine code is taken for endless by its compiler's fault if the source needs so much less.
const ENDLESS_MARGIN: u64 = 256;

/// A finished run of the source.
pub struct Trial {
    /// What it did wrong, apart from the unset values that it left in buffers.
    pub reports: Reports,
    /// Whether every work-group came to an end.
    pub has_ended: bool,
    is_settled: bool,
    relies_on_placement: bool,
    is_brief: bool,
    /// The first byte of each such value, with its report.
    left: Vec<(Buffer, Claim)>,
    objects: Objects,
    order: Order,
    flat: Arc<Flat>,
    source: Arc<Source>,
    range: NdRange,
    padding: Vec<Vec<bool>>,
}

impl Trial {
    pub(crate) fn of(
        run: Run,
        has_ended: bool,
        (flat, source): (Arc<Flat>, Arc<Source>),
        launch: &Launch,
    ) -> Self {
        let Run { objects, order, reporter, most_steps, is_settled, relies_on_placement, .. } = run;
        let mut reports = Reports::default();
        reports.extend(reporter.reports());
        let mut trial = Self {
            is_settled: is_settled && has_ended && reports.faults.is_empty(),
            is_brief: most_steps < launch.step_budget / ENDLESS_MARGIN,
            reports,
            has_ended,
            relies_on_placement,
            left: Vec::new(),
            objects,
            order,
            flat,
            source,
            range: launch.range,
            padding: launch.padding.clone(),
        };
        trial.left = trial.unset_results(&reporter);
        trial
    }

    /// Whether the source is right, and leaves a compiler no choice but in the bits that it knows of.
    pub fn is_decisive(&self) -> bool {
        self.is_settled
    }

    /// Whether the source would have shown a fault of the machine code, if it were its own.
    pub fn covers(&self, fault: &Fault) -> bool {
        let is_of_buffer =
            |space: &Space| matches!(space, Space::Argument { .. } | Space::Buffer(_));
        match &fault.kind {
            FaultKind::OutOfBounds(_) | FaultKind::IndexOutOfBounds => true,
            FaultKind::DivergentBarrier(_) | FaultKind::DifferentBarriers(_) => true,
            FaultKind::Deadlock { .. } | FaultKind::IllegalInstruction(_) => true,
            FaultKind::Misaligned { .. } => !self.relies_on_placement,
            FaultKind::StepBudget(_) => self.has_ended && self.is_brief,
            FaultKind::Race(_) => !self.order.is_subtle,
            // Only the simulator knows which bytes of a buffer were never written.
            FaultKind::Uninitialized(_, origin) => match &origin.source {
                Unwritten::Register(_) => true,
                Unwritten::Memory { space: Space::Argument { index, .. }, .. } => {
                    self.objects.all[ObjectId::new(*index as usize)].is_array
                }
                Unwritten::Memory { space, .. } => !is_of_buffer(space),
                Unwritten::Inherited { .. } => false,
            },
            _ => false,
        }
    }

    /// Tells the device's memory of the unset values that the source leaves there, for when the host
    /// reads them. [`Self::claimed`] finds them again.
    pub fn claim_unset_results(&self, memory: &mut Memory) {
        self.left.iter().for_each(|(byte, claim)| memory.claim_uninitialized(*byte, claim.clone()));
    }

    /// The reports of the unset values that sources have left in a buffer.
    pub fn claimed(memory: &mut Memory, buffer: Buffer) -> impl Iterator<Item = Report> + use<> {
        memory.claims(buffer).into_iter().filter_map(|claim| claim.downcast_ref().cloned())
    }

    /// Those that have the bytes of the device, each with its position among the stores.
    fn buffers(&self) -> impl Iterator<Item = (usize, Buffer, &Store)> {
        self.objects.stores.iter().enumerate().filter_map(|(index, store)| match store.start {
            Start::Device(buffer) => Some((index, buffer, store)),
            Start::Bytes(_) | Start::Unwritten => None,
        })
    }

    /// A write of a byte of a store, unless that is padding or in no object.
    fn result_at(&self, store: usize, position: usize) -> Option<Attempt> {
        let (object, offset, size) = self.objects.all.iter().find_map(|(id, object)| {
            let offset = position.checked_sub(object.position)? as u64;
            (object.store == store && offset < object.len).then_some((id, offset, object.len))
        })?;
        let padding = self.padding.get(object.index()).filter(|padding| !padding.is_empty());
        let is_padding = padding.is_some_and(|padding| padding[offset as usize % padding.len()]);
        let offset = offset.cast_signed();
        (!is_padding).then_some(Attempt { object, size, offset, bytes: 1, touch: Touch::Write })
    }

    fn unset_results(&self, reporter: &Reporter) -> Vec<(Buffer, Claim)> {
        let mut mistakes = IndexMap::<(SiteId, SiteId, usize), (Report, Vec<Buffer>)>::new();
        for (index, buffer, store) in self.buffers() {
            let is_there = |at: usize| {
                store.touched(at).is_some_and(|it| it.mark(at % PAGE_BYTES) == Mark::Given)
            };
            let given: BTreeMap<_, _> =
                store.given.iter().filter(|&(&at, _)| is_there(at)).collect();
            let mut latest = None;
            for (&position, &(taint, stamp)) in given {
                let Some(attempt) = self.result_at(index, position) else { continue };
                // A byte of each dword is enough to find the value by.
                let earlier = latest.replace((stamp, position / 4));
                if earlier == latest {
                    continue;
                }
                let describe = || {
                    let mut report =
                        reporter.blank(Kind::Uninitialized, Who::of(stamp, &self.order));
                    reporter.describe(&mut report, attempt, stamp.site());
                    let space = report.access.as_ref().map_or("", |access| &access.space);
                    report.message = format!(
                        "an uninitialised value reaches the results, at offset {} of {space}, which has {} bytes",
                        attempt.offset, attempt.size
                    );
                    (report.origin, report.count) = (Some(reporter.origin(taint.origin)), 0);
                    (report, Vec::new())
                };
                let (report, bytes) =
                    mistakes.entry((stamp.site(), taint.origin, index)).or_insert_with(describe);
                report.count += u64::from(earlier.is_none_or(|(other, _)| other != stamp));
                bytes.extend(buffer.slice(position, 1));
            }
        }
        let unexplained =
            mistakes.into_values().filter(|(report, _)| !self.reports.explain(report));
        let claims = unexplained.flat_map(|(report, bytes)| {
            let claim: Claim = Arc::new(report);
            bytes.into_iter().map(move |byte| (byte, claim.clone()))
        });
        claims.collect()
    }

    /// A report for each buffer in which the device has left what no right code could. `overwritten`
    /// has the bytes that its run wrote over, by their addresses.
    pub fn wrong_results(
        &self,
        memory: &Memory,
        overwritten: &BTreeMap<u64, Vec<u8>>,
    ) -> Vec<Report> {
        let decisive = self.buffers().filter(|_| self.is_settled);
        let wrong = |(index, buffer, store): (usize, Buffer, &Store)| {
            let olds = overwritten.range(buffer.addresses());
            let olds = olds.map(|(&address, bytes)| {
                ((address - buffer.address()) as usize, (&bytes[..], None))
            });
            let written = store.written().map(|(first, page)| {
                (first, (&page.bytes[..PAGE_BYTES.min(buffer.size() - first)], Some(page)))
            });
            let (mut first_wrong, mut dwords) = (None, 0);
            for (first, (expected, page)) in olds.chain(written).collect::<BTreeMap<_, _>>() {
                let mut actual = vec![0; expected.len()];
                memory.read(buffer.address() + first as u64, &mut actual);
                if actual == expected {
                    continue;
                }
                for dword in (0..expected.len()).step_by(4) {
                    let bytes = dword..expected.len().min(dword + 4);
                    let mut wrong =
                        bytes.clone().filter(|&byte| is_wrong(byte, [expected, &actual], page));
                    if let Some(attempt) =
                        wrong.find_map(|byte| self.result_at(index, first + byte))
                    {
                        dwords += 1;
                        let values = [&actual[bytes.clone()], &expected[bytes]].map(hexadecimal);
                        let writer = page.and_then(|page| {
                            page.witnesses.writer(dword + attempt.offset as usize % 4)
                        });
                        first_wrong.get_or_insert((attempt, writer, values));
                    }
                }
            }
            let (attempt, writer, [actual, expected]) = first_wrong?;
            let reporter = Reporter::new(&self.flat, &self.source, self.range);
            let nobody = Who { group: 0, item: 0, site: SiteId::new(self.flat.sites.len()) };
            let who = writer.map_or(nobody, |stamp| Who::of(stamp, &self.order));
            let mut report = reporter.blank(Kind::WrongResult, who);
            let offset = attempt.offset & !3;
            reporter.describe(&mut report, Attempt { offset, bytes: 4, ..attempt }, who.site);
            let space = report.access.as_ref().map_or("", |access| &access.space);
            let source = if writer.is_some() { "gives" } else { "leaves it as" };
            report.message = format!(
                "the code leaves {actual} at offset {offset} of {space}, and the source {source} {expected}"
            );
            report.count = dwords;
            report.actor.operation.take_if(|_| writer.is_none());
            Some(report)
        };
        decisive.filter_map(wrong).collect()
    }
}

/// Whether no right code leaves a byte of a page as it is.
fn is_wrong(byte: usize, [expected, actual]: [&[u8]; 2], page: Option<&Page>) -> bool {
    let ty = match page.map_or(Mark::Fixed, |page| page.mark(byte)) {
        Mark::Fixed => return expected[byte] != actual[byte],
        Mark::HalfNan => Scalar::F16,
        Mark::FloatNan => Scalar::F32,
        Mark::DoubleNan => Scalar::F64,
        Mark::Open | Mark::Pointer | Mark::Unwritten | Mark::Given => return false,
    };
    let size = ty.bytes() as usize;
    // A later store may have changed a part of it.
    let [was_nan, is_nan] = [expected, actual].map(|bytes| {
        bytes
            .get(byte - byte % size..)
            .and_then(|rest| rest.get(..size))
            .is_some_and(|own| widen(ty, number(own)).is_nan())
    });
    let is_whole = page.is_some_and(|page| {
        (0..size).all(|index| page.mark(byte - byte % size + index) == page.mark(byte))
    });
    is_whole && was_nan && !is_nan
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn hexadecimal(bytes: &[u8]) -> String {
    format!("{:#0width$x}", number(bytes), width = 2 + 2 * bytes.len())
}
