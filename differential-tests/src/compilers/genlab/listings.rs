//! The program on either side of a guilty pass, with the lines marked that show what it did wrong.
//!
//! Every pass carries the place in the source from an instruction to what it makes of it. So with the
//! listing before the pass as the source, each line after it says which line it was made from.

use std::collections::HashMap;

use genlab_compiler::{Error, Intermediate, Listing, Pipeline, Runnable, Spot};

use super::options::options_of;
use super::passed::Passed;
use super::read_back;
use crate::case::{Case, Language};
use crate::compilers::{Listings, Mark, Side};
use crate::oracle::{Failure, FailureKind, Oracle, Parting, Trace, catch_panic};

const PROGRAM: &str = "program.gir";

/// In place of code that the pass never gave is why not.
pub(super) fn listings(pipeline: &Pipeline, case: &Case, failure: &Failure) -> Listings {
    let texts = [(); 2].map(|()| format!("{failure}\n"));
    let mut listings = Listings { texts, ..Listings::default() };
    _ = catch_panic(|| Sides { pipeline, case, failure }.fill(&mut listings));
    listings
}

struct Sides<'a> {
    pipeline: &'a Pipeline,
    case: &'a Case,
    failure: &'a Failure,
}

impl Sides<'_> {
    /// Each step may fail, and leaves what the earlier ones have found.
    fn fill(&self, listings: &mut Listings) -> Option<()> {
        let Self { pipeline, case, failure } = *self;
        let options = options_of(&case.configuration).ok()?;
        let mut before = Intermediate::new(case.kernel.clone()).ok()?;
        before.locate_in(PROGRAM);
        let position = pipeline.position(failure.pass).ok();
        for pass in &pipeline.passes()[..position.unwrap_or(0)] {
            (before, _) = pass.run(before, &options).ok()?;
        }
        let mut old = before.listing();
        listings.texts[0] = old.to_string();
        (!failure.is_endless_pass()).then_some(())?;

        before.locate_in(Side::Before.file());
        let after = match position.map(|it| pipeline.passes()[it].run(before.clone(), &options)) {
            Some(Ok((after, _))) => after,
            Some(Err(error)) => {
                listings.mark(Side::Before, &mut old, error.objections());
                return None;
            }
            None => Intermediate::new(read_back::read_back(pipeline, &case.kernel)?.ok()?).ok()?,
        };
        let mut new = after.listing();
        for line in &mut new.lines {
            let origin = line.source.take().filter(|_| position.is_some());
            let origin = origin.map(|it| it.line as usize - 1).filter(|&it| it < old.lines.len());
            line.source = origin.and_then(|origin| old.lines[origin].source.clone());
            listings.origins.push(origin);
        }
        (listings.texts[1], listings.instructions) = (new.to_string(), new.instruction_count());

        let proof = catch_panic(|| after.prove()).ok().and_then(Result::err);
        let proof = proof.iter().flat_map(Error::objections);
        let named =
            failure.evidence.named.iter().map(|(label, it)| (Spot::Code(*label), it.clone()));
        let oracle = Oracle::new(case, Language::Ir).ok().filter(|_| failure.kind.has_code());
        // Calls run as their inlined bodies, which have no lines of their own.
        let inlined = before.kernel_mut().filter(|kernel| !kernel.functions.is_empty());
        let inlined =
            inlined.and_then(|kernel| Intermediate::new(kernel.inlined().into_owned()).ok());
        let sound = inlined.as_ref().unwrap_or(&before);
        let [right, wrong] = [sound, &after].map(|it| self.trace(oracle.as_ref()?, it));
        let parting = right.zip(wrong.as_ref()).and_then(|(right, wrong)| {
            let origins =
                (position.is_some() && inlined.is_none()).then(|| origins(listings, [&old, &new]));
            match (failure.kind, &wrong.trap) {
                // With no wrong value to go back from, IR that was rightly rewritten would be taken for wrong.
                (FailureKind::Hang, Some(_)) => return Parting::in_loop(wrong),
                (_, Some(_)) => return Parting::at_trap(wrong),
                (FailureKind::WrongResult, None) if failure.evidence.wrong_byte.is_none() => {
                    return Parting::in_print(&right, wrong);
                }
                _ => {}
            }
            let sound = sound.listing();
            let words = [&sound, &new].map(operations);
            (origins.and_then(|origins| Parting::by_origin(&right, wrong, &origins)))
                .or_else(|| {
                    Parting::by_shape(&right, wrong, |a, b| words[0].get(&a) == words[1].get(&b))
                })
                .or_else(|| Parting::in_loop(wrong).filter(|_| failure.kind == FailureKind::Hang))
        });
        let marks = parting.iter().flat_map(Parting::marks);
        listings.mark(Side::After, &mut new, marks.chain(named).chain(proof).collect::<Vec<_>>());
        if let Ok(Some(error)) = catch_panic(|| invalid(&after)) {
            listings.mark(Side::After, &mut new, error.objections());
        }
        let counterpart = parting.and_then(|it| it.counterpart).filter(|_| inlined.is_none());
        listings.mark(
            Side::Before,
            &mut old,
            counterpart.map(|it| (it, "is what that was made from".into())),
        );
        Some(())
    }

    fn trace(&self, oracle: &Oracle, program: &Intermediate) -> Option<Trace> {
        let (evidence, simd) = (&*self.failure.evidence, self.failure.simd?);
        let mut passed = Passed::new(self.case.kernel.clone());
        match program.runnable(simd) {
            Runnable::Ir(kernel) if !kernel.functions.is_empty() => return None,
            Runnable::Ir(kernel) => return oracle.trace_ir(evidence, (kernel, None), simd),
            Runnable::Lockstep(kernel, it) => {
                return oracle.trace_ir(evidence, (kernel, Some(&it)), simd);
            }
            Runnable::Instructions(code) => passed.see_instructions(code).ok()?,
            Runnable::Binary(compiled) => passed.see_binary(compiled).ok()?,
        };
        oracle.trace_code(evidence, passed.code())
    }
}

/// What the verifier has against IR.
fn invalid(program: &Intermediate) -> Option<Error> {
    match program.runnable(gen_isa::SimdWidth::Simd8) {
        Runnable::Ir(kernel) | Runnable::Lockstep(kernel, _) => {
            kernel.verify().err().map(Into::into)
        }
        Runnable::Instructions(_) | Runnable::Binary(_) => None,
    }
}

/// For each instruction that runs after the pass, the one that it was made from.
fn origins(listings: &Listings, [old, new]: [&Listing; 2]) -> Vec<(Spot, Spot)> {
    let runs = |spot: &&Spot| !matches!(spot, Spot::Virtual(_));
    let pairs = new.lines.iter().zip(&listings.origins).filter_map(|(line, origin)| {
        let spots = &old.lines[(*origin)?].spots;
        let own: Vec<_> = line.spots.iter().filter(runs).collect();
        // A send may come with copies, on both sides.
        let theirs: Vec<_> = spots.iter().filter(runs).collect();
        let other =
            |at: usize| theirs.get(at).filter(|_| own.len() == theirs.len()).or(theirs.last());
        Some(
            own.iter()
                .enumerate()
                .filter_map(|(at, &&it)| Some((it, **other(at)?)))
                .collect::<Vec<_>>(),
        )
    });
    pairs.flatten().collect()
}

/// The word that says what each instruction does.
fn operations(listing: &Listing) -> HashMap<Spot, Option<&str>> {
    let spots = listing.lines.iter().flat_map(|line| {
        let text = line.text.split_once(" = ").map_or(&*line.text, |(_, rest)| rest);
        let word = text.split_whitespace().find(|word| !word.starts_with('('));
        line.spots.iter().map(move |&spot| (spot, word))
    });
    spots.collect()
}

impl Listings {
    fn mark(
        &mut self,
        side: Side,
        listing: &mut Listing,
        marks: impl IntoIterator<Item = (Spot, String)>,
    ) {
        for (spot, reason) in marks {
            let Some(at) = listing.lines.iter().position(|line| line.spots.contains(&spot)) else {
                continue;
            };
            let (line, reason) = (&mut listing.lines[at], reason.replace('\n', "; "));
            let words = line.text.split_whitespace().take_while(|&word| word != ";");
            let instruction = words.collect::<Vec<_>>().join(" ");
            line.notes.push(format!("!! {reason}"));
            self.marks.push(Mark { file: side, line: at + 1, instruction, reason });
        }
        self.texts[side as usize] = listing.to_string();
    }
}
